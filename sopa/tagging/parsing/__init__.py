"""From bytes to sentences: lines, input formats, and tokenization."""
