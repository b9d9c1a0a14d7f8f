"""Measurements that several cues share: of arms, fingers and strokes, and of whether someone talks or walks."""
