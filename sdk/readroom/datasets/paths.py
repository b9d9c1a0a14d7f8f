from readroom.datasets.tables import locate

__all__ = ["locate"]
