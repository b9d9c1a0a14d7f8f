from readroom.datasets.text import as_spoken

__all__ = ["as_spoken"]
