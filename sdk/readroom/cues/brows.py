"""Finds raised and lowered brows."""

from readroom.core.events import Event
from readroom.core.numeric import Ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.facing import face_not_read

MAX_YAW_DEG = 35
SMILE_IN_A_FROWN = Ramp(zero=0.9, one=0.5)  # a smile narrows the eyes and draws the brows down too


class BrowRaise(Event):
    """The brows are higher than this person's baseline."""

    type = "brow_raise"


class Frown(Event):
    """The brows are lower than this person's baseline."""

    type = "frown"


class BrowRaiseCue(SpanCue):
    """Fires on the face's `brow_raise` movement."""

    event = BrowRaise
    needs = frozenset({"face"})
    tuning = Hold(on_after_s=0.15, off_after_s=0.3)
    wordings = "raises the eyebrows, lifts the brows, eyebrows go up"

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            return self.report(face_not_read(person, self.options.mirrored))
        self.report((face.movements["brow_raise"], "the brows are not above their baseline"))


class FrownCue(SpanCue):
    """Fires on the face's `brow_lower` movement, unless the person is smiling."""

    event = Frown
    needs = frozenset({"face"})
    tuning = Hold(on_after_s=0.45, off_after_s=0.3)  # a blink pulls the brows down too
    wordings = "frowns, frowning, furrows the brow, scowls, lowers the eyebrows"

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            return self.report(face_not_read(person, self.options.mirrored))
        lowered = face.movements["brow_lower"], "the brows are not below their baseline"
        unsmiling = SMILE_IN_A_FROWN.score(face.movements["smile"]), "they are smiling"
        self.report(min(lowered, unsmiling))
