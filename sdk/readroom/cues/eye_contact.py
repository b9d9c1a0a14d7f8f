"""Finds eye contact, and measures how far from the device someone looks."""

import math

from readroom.core.events import Event
from readroom.core.numeric import Ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.score import NO_FACE

OFF_TARGET_DEG = Ramp(zero=24.0, one=0.0)  # by default, contact so begins within 12 degrees and ends beyond 16
PITCH_WEIGHT = 0.6  # pitch is measured less well than yaw
MIN_EYE_ASPECT = 0.13


class EyeContact(Event):
    """The person looks at the camera, or at the point that the option `target_m` names."""

    type = "eye_contact"


def off_target_deg(person: Person, target_m: tuple[float, float]) -> float | None:
    """Returns how far the person looks from the target: by their eyes if those can be seen, else by their head."""
    look = (person.face and person.face.gaze) or person.head
    if look is None or person.distance_m is None:
        return None
    yaw, pitch = (math.degrees(math.atan2(offset, person.distance_m)) for offset in target_m)
    return math.hypot(look.yaw - yaw, PITCH_WEIGHT * (look.pitch - pitch))


class EyeContactCue(SpanCue):
    """Fires while open eyes look at the target."""

    event = EyeContact
    wordings = "looks at the camera, eye contact, looks at me, gazes at the viewer, looking into the lens"
    needs = frozenset({"face", "eyes"})
    tuning = Hold(on_after_s=0.3, off_after_s=0.5)  # a blink does not break it

    def update(self, person: Person) -> None:
        if person.face and person.face.eye_aspect < MIN_EYE_ASPECT:
            return self.report((0.0, "the eyes are shut"))
        off_deg = off_target_deg(person, self.options.target_m)
        self.report(NO_FACE if off_deg is None else (OFF_TARGET_DEG.score(off_deg), "they look elsewhere"))
