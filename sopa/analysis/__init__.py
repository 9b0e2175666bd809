"""Accuracy, similarity and subword statistics of a sweep's runs."""
