"""A room's options."""

from readroom.core.options import *  # noqa: F403
