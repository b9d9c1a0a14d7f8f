"""The checks of `readroom doctor`. None of them fetches or changes anything."""
