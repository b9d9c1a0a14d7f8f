"""Holds the measurements of `readroom bench` and the checks of `readroom doctor`."""
