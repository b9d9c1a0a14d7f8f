"""Turns sound into a speech probability, prosody and an embedding, without the host's own voice."""
