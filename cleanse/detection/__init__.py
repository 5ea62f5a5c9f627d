"""The model, as plain arrays, and how it judges: heats -> verdicts."""
