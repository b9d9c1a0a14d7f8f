"""Reads label tables, and finds the clips of corpora."""
