"""An upright rectangle of the picture, in pixels: a person's box, or a detector's view."""

import math
from typing import NamedTuple


class Rect(NamedTuple):
    """The left, top, right and bottom edges."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Rect":
        """Returns the rectangle of this size with its centre at x, y."""
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.width * self.height)

    def scaled(self, across: float, down: float) -> "Rect":
        """Returns it made wider and higher by these factors, about its centre."""
        return Rect.around(*self.centre, self.width * across, self.height * down)

    def share_in(self, other: "Rect") -> float:
        """Returns the share of this rectangle's area that lies in the other."""
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        return width * height / (self.width * self.height) if width > 0 and height > 0 else 0.0
