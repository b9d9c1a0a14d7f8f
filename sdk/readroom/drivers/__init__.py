"""Feeds the engine from a file, from a host that pushes, or from live devices."""
