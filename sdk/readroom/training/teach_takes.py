"""Watches the photos and clips that a gesture is taught from, as a room would."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from readroom.core.emitter import Emitter
from readroom.core.events import Event
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.core.state import Person
from readroom.cues.catalog import CUES
from readroom.cues.cue import Moment
from readroom.drivers.replay import replay_pieces
from readroom.engine.cue_set import CueSet
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.gestures.close_ups import close_up_hand, rows_with
from readroom.gestures.gesture import Gesture
from readroom.gestures.posture import Postures
from readroom.gestures.taught import HOLDS, best_match, taught_cue

CONFUSABLE_CUES = sorted(
    {cue.event.type for cue in CUES if "body" in cue.needs} - {"engagement"} | {"nod", "head_shake"}
)
"""The cues that a taught gesture may be confused with."""
Track = list[tuple[float, Person]]


@dataclass(frozen=True)
class Take:
    """Holds what was seen in one photo or clip."""

    name: str
    tracks: list[Track]
    """Everyone with a body, the nearest and longest in view first."""
    cues: frozenset[str]
    """The shipped cues that the first of them set off."""
    is_photo: bool
    close_up: Floats | None = None
    """The posture row of a hand that a photo shows without its body."""

    @cached_property
    def rows(self) -> list[Floats]:
        """Each person's postures, a row for each tick."""
        return [_rows(track) for track in self.tracks] if self.close_up is None else [self.close_up]

    def sets_off(self, gesture: Gesture) -> bool:
        """Returns whether a room that knew the gesture would report it in this take."""
        if self.close_up is not None and gesture.kind == "pose" and gesture.needs_hand:
            return best_match(gesture, self.close_up).score[0] >= HOLDS["pose"].threshold
        emitter = Emitter(frozenset({gesture.name}))
        for track in self.tracks:
            cues = CueSet([taught_cue(gesture)], emitter, track[0][1].id, Options())
            for t, person in track:
                cues.step(person, Moment(t, self.is_photo))
        return bool(emitter.take())


def _rows(track: Track) -> Floats:
    """Returns a person's postures, from the frames in which their body or a hand was really measured."""
    postures = Postures()
    for t, person in track:
        if not person.body or person.body.t == t or any(hand.t == t for hand in person.hands):
            postures.add(person.body, person.hands, t)
    return postures.rows


class Watcher:
    """Turns photos and clips into takes. It keeps its networks loaded between them."""

    def __init__(self, options: Options) -> None:
        self._plan = Plan.of(replace(options, cues=CONFUSABLE_CUES, cues_only=True))
        self._models = Models(self._plan)
        self._models.prepare(self._plan)

    def watch(self, name: str, pieces: Iterable[Frame | Sound]) -> Take:
        frames = (piece for piece in pieces if isinstance(piece, Frame))
        tracks: dict[int, Track] = defaultdict(list)
        events: list[Event] = []
        is_photo, close_up = False, None
        for step in replay_pieces(self._plan, frames, self._models):
            events += step.events
            if not isinstance(frame := step.item, Frame) or step.is_skipped:
                continue
            is_photo = frame.still
            for person in step.people:
                tracks[person.id].append((frame.t, person))
            if hand := close_up_hand(self._models.networks, frame, step.people, self._plan.options):
                close_up = rows_with(hand, step.people)
        seen = sorted(filter(_prominence, tracks.values()), key=_prominence, reverse=True)
        main = seen[0][0][1].id if seen else None
        cues = frozenset(event.type for event in events if event.person == main and event.type in CONFUSABLE_CUES)
        return Take(name, seen, cues, is_photo, close_up)


def _prominence(track: Track) -> float:
    """Returns a measure that grows with how near someone is, and how long they are in view."""
    return sum(person.body.shoulder_px for _, person in track if person.body)
