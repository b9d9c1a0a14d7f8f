"""What a back end, or a host with its own networks, hands over for each person in a frame."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from readroom._core import Means
from readroom.core.errors import InputError
from readroom.core.numeric import Floats
from readroom.vision.body_shape import head_of
from readroom.vision.region import Region

Part = Literal["face", "eyes", "body", "hands"]
HEAD_PER_EYES = 1.65  # a head's size over the distance between the outer eye corners
FACE_CENTRE = [1, 33, 263, 234, 454]  # the nose, the outer eye corners and the cheeks
_CENTRE_AND_EYES = Means(FACE_CENTRE, [33], [263])
MAX_FRACTION = 4.0
SHAPES = {
    "face": [(468, 3), (478, 3)],
    "irises": [(2, 2)],
    "body": [(33, 4)],
    "left_hand": [(21, 3)],
    "right_hand": [(21, 3)],
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Landmarks:
    """One person's points in pixels, in MediaPipe's order. Leave out what was not measured in this frame.

    z is depth at the scale of x. Left and right are as a network would name them in this picture.

    Raises:
        InputError: There is neither a face nor a body, or a part has the wrong shape or holds NaN.

    Example:
        >>> seen = readroom.Landmarks(face=mesh * (width, height, width))  # from MediaPipe's fractions
        >>> room.push_landmarks([seen], t, width=width, height=height)
    """

    face: Floats | None = None
    """468 x 3, or 478 x 3 with irises."""
    irises: Floats | None = None
    """2 x 2: their centres."""
    eye_aspect: float | None = None
    """The eyes' height over their width, if it is known better than `face` shows it."""
    body: Floats | None = None
    """33 x 4: x, y, z and visibility."""
    left_hand: Floats | None = None
    """21 x 3: the wrist, then four points for each finger, thumb first."""
    right_hand: Floats | None = None
    """21 x 3, as `left_hand`."""
    is_face_carried: bool = field(default=False, init=False)
    are_eyes_covered: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.face is None and self.body is None:
            raise InputError("Landmarks need a face or a body")
        if self.eye_aspect is not None and not (isinstance(self.eye_aspect, Real) and 0 <= self.eye_aspect <= 1):
            raise InputError(f"eye_aspect must be a number from 0 to 1, not {self.eye_aspect!r}")
        for name, shapes in SHAPES.items():
            if (value := getattr(self, name)) is None:
                continue
            expected = f"{name} must be {' or '.join(map(str, shapes))} finite numbers"
            try:
                points = np.array(value, np.float32)
            except (TypeError, ValueError):
                raise InputError(f"{expected}, not {type(value).__name__}") from None
            if points.shape not in shapes or not np.isfinite(points).all():
                raise InputError(f"{expected}; this has shape {points.shape}, or holds NaN")
            object.__setattr__(self, name, points)
        if self.face is not None and len(self.face) > 468:
            object.__setattr__(self, "irises", self.face[[468, 473], :2])
            object.__setattr__(self, "face", self.face[:468])

    @classmethod
    def unchecked(cls, **parts: Any) -> "Landmarks":
        """Makes landmarks of our own networks' results, which need no checking or copying."""
        self = object.__new__(cls)
        vars(self).update(parts)
        return self

    @cached_property
    def head(self) -> Region:
        """The head's centre and width, from the face if there is one."""
        if self.face is not None:
            return head_of_face(self.face)
        assert self.body is not None
        return head_of(self.body)


def head_of_face(mesh: Floats) -> Region:
    """Returns the head's centre and width, from its mesh."""
    (x, y, _), *eyes = _CENTRE_AND_EYES(mesh)
    return Region(x, y, max(HEAD_PER_EYES * math.dist(*eyes), 1e-3))


def check_pixels(people: Sequence[Landmarks], width: int, height: int) -> None:
    """Refuses landmarks that can't be in pixels of a picture of this size.

    Raises:
        InputError: The points of a part are all in one place, or are fractions of the picture.
    """
    for landmarks, name in itertools.product(people, SHAPES):
        if (points := getattr(landmarks, name)) is None or name == "irises":
            continue
        places = points[:, :2]
        if not np.ptp(places, axis=0).any():
            raise InputError(f"the points of {name} are all in one place; leave out a part that was not found")
        # MediaPipe's fractions run past 0 and 1 for the joints that are outside the picture.
        if np.abs(np.median(places, axis=0)).max() < MAX_FRACTION and np.ptp(places, axis=0).max() < 2 * MAX_FRACTION:
            raise InputError(
                f"the points of {name} are fractions of the picture, as MediaPipe gives them, and must be in pixels: "
                f"multiply x and z by the width ({width}), and y by the height ({height})"
            )
