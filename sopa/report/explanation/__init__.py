"""Views of explanations and patterns, for the terminal and as HTML."""
