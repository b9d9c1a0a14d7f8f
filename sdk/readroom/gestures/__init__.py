"""Stores and finds the gestures that users teach from examples."""
