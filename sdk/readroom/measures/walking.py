"""Measures how fast someone travels. A walker's head bobs and their arms swing, and none of that is a gesture."""

import math
from collections import deque

from readroom.core.numeric import Ramp
from readroom.core.state import Person

WINDOW_S = 1.0
MIN_WINDOW_S = 0.5  # so that the jitter of a newcomer's first frames is no speed
SIZE_ERROR_SHARE = 0.08  # of the distance: a body seems to grow or shrink by this much as its shoulders move
WALKING_M_PER_S = Ramp(zero=0.3, one=0.6)  # a lean or a sway stays under the first, and a stroll is over the second


class Walking:
    """Follows one person's path over the floor, as the camera sees it. So the camera's own travel counts too."""

    def __init__(self) -> None:
        self._path: deque[tuple[float, complex]] = deque()  # the time, and the metres travelled: rightward and away
        self._place: complex | None = None
        self._is_measured = False

    def update(self, person: Person, t: float) -> float:
        """Returns 0 for someone who has stayed in their place for the last second, and 1 for someone who walks."""
        travelled = self._path[-1][1] if self._path else 0j
        place, is_measured = None, bool(person.face or person.body)
        if person.distance_m is not None and person.bearing_deg is not None:
            bearing = math.radians(person.bearing_deg)
            place = person.distance_m * complex(math.sin(bearing), math.cos(bearing))
        # A box gives another distance than a face or a body does, and the jump between the two is no step.
        if place is not None and self._place is not None and is_measured == self._is_measured:
            travelled += place - self._place
        self._place, self._is_measured = place, is_measured
        self._path.append((t, travelled))
        while len(self._path) > 1 and t - self._path[1][0] >= WINDOW_S:
            self._path.popleft()
        first_t, first = self._path[0]
        moved = travelled - first
        error_m = SIZE_ERROR_SHARE * abs(place) if place and not person.face else 0.0
        moved_m = math.hypot(moved.real, max(0.0, abs(moved.imag) - error_m))
        return WALKING_M_PER_S.score(moved_m / max(t - first_t, MIN_WINDOW_S))
