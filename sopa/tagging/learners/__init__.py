"""Interpretable classifiers for nominal features."""
