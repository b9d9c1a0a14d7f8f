"""Gestures that users teach: their file, their postures, and how they are found."""
