"""The commands of sopa-morph."""
