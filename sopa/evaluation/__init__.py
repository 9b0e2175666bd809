"""Scoring predictions, and significance tests."""
