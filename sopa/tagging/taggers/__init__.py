"""The base taggers and their common interface."""
