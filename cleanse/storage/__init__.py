"""The model file, and the ledger of heats and reviews."""
