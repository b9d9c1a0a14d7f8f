"""Delivers events to callbacks, iterators, tables and video."""
