"""The possible tags of known and unknown words."""
