"""The lemma of a token with a given tag."""
