import math

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.score import NO_FACE

CONTACT_DEG = 12.0  # off the target; the event ends at 1.35 times this
PITCH_WEIGHT = 0.6  # pitch is measured less well than yaw
MIN_EYE_ASPECT = 0.13


class EyeContact(Event):
    """They look at the camera, or at `target_m`."""

    type = "eye_contact"


def off_target_deg(person: Person, target_m: tuple[float, float]) -> float | None:
    """How far they look from the target: by their eyes if those can be seen, else by their head."""
    look = (person.face and person.face.gaze) or person.head
    if look is None or person.distance_m is None:
        return None
    yaw, pitch = (math.degrees(math.atan2(offset, person.distance_m)) for offset in target_m)
    return math.hypot(look.yaw - yaw, PITCH_WEIGHT * (look.pitch - pitch))


class EyeContactCue(SpanCue):
    event = EyeContact
    wordings = "looks at the camera, eye contact, looks at me, gazes at the viewer, looking into the lens"
    needs = frozenset({"face", "eyes"})
    tuning = Hold(on_after_s=0.3, off_after_s=0.5)  # a blink does not break it

    def update(self, person: Person) -> None:
        off_deg = off_target_deg(person, self.options.target_m)
        shut = person.face and person.face.eye_aspect < MIN_EYE_ASPECT
        if off_deg is None or shut:
            return self.level((0.0, "the eyes are shut") if shut else NO_FACE)
        self.level((ramp(off_deg, 2 * CONTACT_DEG, 0), "they look elsewhere"))
