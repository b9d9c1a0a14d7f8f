"""Moved to `readroom.behavior.model`."""

from readroom.behavior.model import LiveRules

__all__ = ["LiveRules"]
