"""Moved to `readroom.behavior.model`."""

from readroom.behavior.model import CIRCUMPLEX

__all__ = ["CIRCUMPLEX"]
