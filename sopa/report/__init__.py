"""Render result records as figures, HTML and terminal output."""
