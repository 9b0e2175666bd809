"""Reproduce the paper's study: `make reproduce`."""
