"""Fixtures and reference implementations shared by tests and benchmarks."""
