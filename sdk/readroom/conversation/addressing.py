"""Where people have been looking, and so whether what they said was meant for the device."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.cues.eye_contact import off_target_deg

EVERY_S, KEPT_S = 0.09, 60.0
AT_DEVICE_DEG = (32.0, 14.0)  # off the target: where a look counts for nothing, and where it counts in full
AT_OTHER_DEG = (12.0, 28.0)  # of yaw to the side on which someone else is
START_S, END_S = (-0.3, 0.9), (-0.9, 0.3)  # around the onset and the end. In between, speakers look away to think.
ANSWER_S = (8.0, 3.0)  # after the host spoke: when it no longer matters, and until when it does in full
# In log odds. Someone alone who looks elsewhere may well mean the device, having nobody else to mean.
ALONE, IN_COMPANY, OFF_SCREEN, BLIND = -0.8, -2.2, -1.5, 0.0
LOOK_AT_START, LOOK_AT_END, LOOK_AT_OTHER, ANSWER = 1.6, 2.4, -2.0, 1.6


class Look(NamedTuple):
    t: float
    at_device: float
    at_other: float
    others: int


class Attention(NamedTuple):
    """Of the speaker, over a turn. The looks run from 0 to 1."""

    at_start: float
    at_end: float
    at_other: float
    others: int


class Looks:
    def __init__(self, target_m: tuple[float, float]) -> None:
        self._target_m = target_m
        self._looks: dict[int, deque[Look]] = {}

    def see(self, people: Sequence[Person], t: float) -> None:
        for person in people:
            looks = self._looks.setdefault(person.id, deque(maxlen=round(KEPT_S / EVERY_S)))
            if not looks or t - looks[-1].t >= EVERY_S:
                others = [each for each in people if each is not person]
                off_deg = off_target_deg(person, self._target_m)
                at_device = 0.0 if off_deg is None else ramp(off_deg, *AT_DEVICE_DEG)
                looks.append(Look(t, at_device, min(1 - at_device, _at_other(person, others)), len(others)))

    def forget(self, person: int) -> None:
        self._looks.pop(person, None)

    def now(self, person: int | None) -> float:
        """How squarely they look at the device."""
        return self._looks[person][-1].at_device if person is not None and person in self._looks else 0.0

    def over(self, person: int | None, onset: float, end_t: float) -> Attention | None:
        seen = () if person is None else self._looks.get(person, ())
        looks = [each for each in seen if onset + START_S[0] <= each.t <= end_t + END_S[1]]
        if not looks:
            return None
        first = [each for each in looks if each.t <= max(onset, looks[0].t) + START_S[1]]
        last = [each for each in looks if each.t >= min(end_t, looks[-1].t) + END_S[0]]
        at_start, at_end = (sum(each.at_device for each in part) / len(part) for part in (first, last))
        at_other = sum(each.at_other for each in first + last) / len(first + last)
        return Attention(at_start, at_end, at_other, sorted(each.others for each in looks)[len(looks) // 2])


def addressed(attention: Attention | None, has_picture: bool, since_host_s: float) -> float:
    odds = ANSWER * ramp(since_host_s, *ANSWER_S)
    if attention is None:
        odds += OFF_SCREEN if has_picture else BLIND
    else:
        odds += IN_COMPANY if attention.others else ALONE
        odds += LOOK_AT_START * attention.at_start + LOOK_AT_END * attention.at_end + LOOK_AT_OTHER * attention.at_other
    return 1 / (1 + math.exp(-odds))


def _at_other(person: Person, others: Sequence[Person]) -> float:
    look = (person.face and person.face.gaze) or person.head
    if look is None:
        return 0.0
    sides = (each.box.x0 + each.box.x1 - person.box.x0 - person.box.x1 for each in others)
    return max((ramp(math.copysign(1, side) * look.yaw, *AT_OTHER_DEG) for side in sides), default=0.0)
