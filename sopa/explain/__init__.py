"""Explanations: which subwords produced an output."""
