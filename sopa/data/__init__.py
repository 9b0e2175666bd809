"""Table readers, text normalization, UniMorph sources and splits."""
