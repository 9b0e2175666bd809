"""Inference on user-supplied words with a trained network."""
