"""Chooses the reader for a path, and replays it into a timeline or into tables of features."""
