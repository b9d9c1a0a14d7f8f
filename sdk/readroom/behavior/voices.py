"""Moved to `readroom.behavior.voice_baseline`."""

from readroom.behavior.voice_baseline import Voices

__all__ = ["Voices"]
