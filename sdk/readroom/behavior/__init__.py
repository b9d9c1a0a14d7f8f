"""Infers emotion and laughter from measurements: the features, the trained heads, and their events."""
