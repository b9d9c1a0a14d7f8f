"""What readroom raises."""

from readroom.core.errors import *  # noqa: F403
