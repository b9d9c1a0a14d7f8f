"""Measurements that several cues share: of arms, fingers and strokes, and of how much someone talks."""
