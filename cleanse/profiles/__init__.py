"""What columns mean: tables -> heats."""
