"""`Room`, the public face of the engine. Its methods are in three files, by job: results, controls and input."""

from readroom.room.room import Room, replay

__all__ = ["Room", "replay"]
