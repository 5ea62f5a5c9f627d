"""Heats -> model: scaling, screening, fitting each check, calibration."""
