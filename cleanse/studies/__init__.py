"""Evaluate, tune and simulate."""
