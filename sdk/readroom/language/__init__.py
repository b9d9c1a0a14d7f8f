"""Writes transcripts, runs the language model, and reads what the words say about behavior."""
