"""Hydra composition, settings schemas and run identity."""
