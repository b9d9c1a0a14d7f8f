"""What readroom knows about the people in view."""

from readroom.core.state import *  # noqa: F403
