"""Plant profiles shipped with cleanse."""
