from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.score import NO_FACE, TURNED_AWAY

MAX_YAW_DEG = 35
SMILING = (0.9, 0.5)  # a smile narrows the eyes and draws the brows down too: where the score is 0 and where it is 1


class BrowRaise(Event):
    """The brows are higher than this person's baseline."""

    type = "brow_raise"


class Frown(Event):
    """The brows are lower than this person's baseline."""

    type = "frown"


class BrowRaiseCue(SpanCue):
    event = BrowRaise
    needs = frozenset({"face"})
    tuning = Hold(on_after_s=0.15, off_after_s=0.3)
    wordings = "raises the eyebrows, lifts the brows, eyebrows go up"

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            return self.level(TURNED_AWAY if face else NO_FACE)
        self.level((face.movements["brow_raise"], "the brows are not above their baseline"))


class FrownCue(SpanCue):
    event = Frown
    needs = frozenset({"face"})
    tuning = Hold(on_after_s=0.45, off_after_s=0.3)  # a blink pulls the brows down too
    wordings = "frowns, frowning, furrows the brow, scowls, lowers the eyebrows"

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            return self.level(TURNED_AWAY if face else NO_FACE)
        lowered = face.movements["brow_lower"], "the brows are not below their baseline"
        self.level(min(lowered, (ramp(face.movements["smile"], *SMILING), "they are smiling")))
