"""The exponent model, glosses, and the table of exponents."""
