"""The tagging targets: `python -m benchmarks.tagging {peers,study,system} CORPUS`."""
