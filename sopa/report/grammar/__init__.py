"""Views of glosses and of the exponent table."""
