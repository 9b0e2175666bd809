"""Layers, encoders, the attention decoder and search."""
