"""Tagging words in running text, and combining taggers."""
