"""The slides' experiment, and its tables and charts."""
