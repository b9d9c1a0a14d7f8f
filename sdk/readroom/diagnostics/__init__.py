"""`readroom bench` and `readroom doctor`."""
