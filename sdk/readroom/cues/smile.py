from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.state import Person
from readroom.cues.cue import Cue

MAX_YAW_DEG = 55  # beyond this, the far corner of the mouth is a guess


class Smile(Event):
    """The mouth is wide and its corners are raised."""

    type = "smile"


class SmileCue(Cue):
    event = Smile
    wordings = "smiles, smiling, grins, beams, cracks a smile, smirk, corners of the mouth, flashes teeth"
    needs = frozenset({"face"})
    hysteresis = Hysteresis(on_after_s=0.3, off_after_s=0.3, on=0.5, off=0.35)  # an "ee" is over sooner

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        self.level(face.movements["smile"] if face and head and abs(head.yaw) < MAX_YAW_DEG else 0)
