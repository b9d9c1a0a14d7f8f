"""Makes a cue of a gesture that a user has taught."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import ClassVar, NamedTuple

import numpy as np

from readroom.core.errors import InputError
from readroom.core.events import Event, OneHanded, custom_class
from readroom.core.numeric import Floats, Ramp
from readroom.core.state import Person, Side
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.gestures.gesture import Gesture
from readroom.gestures.posture import ACTIVITY_TICKS, TICK_S, Postures, mirrored
from readroom.gestures.template import STRIDE
from readroom.measures.score import CAMERA_MOVES, NO_BODY, Score

HOLDS = {"pose": Hold(on_after_s=0.5, off_after_s=0.3), "movement": Hold(on_after_s=0.0, off_after_s=0.6)}
DISTANCE_RATIO = Ramp(zero=1.4, one=0.6)  # see `Matches`
RIVALRY_RATIO = Ramp(zero=1.2, one=0.8)
OVER_AFTER_S = 0.7  # a movement that has stopped for so long is no longer looked for
TALKER_STRICTNESS = {"pose": 0.4, "movement": 0.15}  # the share by which a talker's gesture must fit better to begin


class GestureMatch(NamedTuple):
    """Says how well the latest postures match a gesture, with which side, and when."""

    score: Score
    side: Side | None
    began_s: float = 0.0
    """How long ago the movement began."""
    ended_s: float = 0.0
    """How long ago it ended."""


def best_match(gesture: Gesture, rows: Floats, strictness: float = 0.0) -> GestureMatch:
    """Returns the best match that ends at the last row, with either side that may lead."""
    rows = rows[-gesture.template.ticks :]
    found = (_match(gesture, rows if side == "right" else mirrored(rows), side, strictness) for side in gesture.leading)
    best = max(found, key=lambda each: each.score[0])
    return best._replace(side=None) if gesture.sides == "both" else best


def _match(gesture: Gesture, rows: Floats, side: Side, strictness: float) -> GestureMatch:
    template = gesture.template
    last = moved = len(rows) - 1
    if gesture.kind == "movement":
        moving = template.moving(rows)
        if len(moving) < template.frames / 2 or (last - moving[-1]) * TICK_S > OVER_AFTER_S:
            return GestureMatch((0.0, "there is too little movement"), side)
        moved = int(moving[-1])
    distance, rivalry, paths = template.match(rows, np.array([last]))
    score = min(
        (DISTANCE_RATIO.score(float(distance[0]) / (1 - strictness)), "it is not like the examples"),
        (RIVALRY_RATIO.score(float(rivalry[0])), "it is too like something else"),
    )
    return GestureMatch(score, side, (last - int(paths[0, 0])) * TICK_S, (last - moved) * TICK_S)


def event_class(gesture: Gesture) -> type[Event]:
    """Returns the class of the gesture's events, which have a side unless both sides make it."""
    return custom_class(gesture.name, Event if gesture.sides == "both" else OneHanded)


class Taught(SpanCue):
    """Watches for one taught gesture. `taught_cue` makes a subclass for each."""

    gesture: ClassVar[Gesture]
    reads_motion = True

    def reset(self) -> None:
        self.postures = Postures(keep=self.gesture.template.ticks + ACTIVITY_TICKS)
        self._judged_t = -math.inf
        self._side: Side | None = None

    def update(self, person: Person) -> None:
        gesture, t = self.gesture, self.now.t
        self.postures.add(person.body, person.hands, t)
        if self.postures.t - self._judged_t < (STRIDE - 0.5) * TICK_S:
            return
        self._judged_t, span = self.postures.t, None
        if not person.body:
            score = NO_BODY
        elif gesture.needs_hand and not person.hands:
            score = 0.0, "no lifted hand is seen"
        elif gesture.kind == "movement" and self.now.moving:
            score = CAMERA_MOVES
        elif gesture.kind == "movement" and self.now.still:
            score = 0.0, "one picture shows no movement"
        else:
            strictness = 0 if self.open else TALKER_STRICTNESS[gesture.kind] * self.now.talking
            score, side, began_s, ended_s = best_match(gesture, self.postures.rows, strictness)
            span = (t - began_s, t - ended_s) if gesture.kind == "movement" else None
            self._side = self._side if self.open else side
        self.report(score, None, span)

    def begin(self, onset: float, confidence: float, payload: dict[str, object]) -> int:
        """Writes the start with the side that leads. Both sides share one event, so that only one is open."""
        return super().begin(onset, confidence, {"side": self._side} if self._side else {})


def taught_cue(taught: Gesture) -> type[Taught]:
    """Returns the cue class that watches for a gesture."""

    class OfGesture(Taught):
        gesture = taught
        event = event_class(taught)
        tuning = HOLDS[taught.kind]
        needs = frozenset({"body", "hands"} if taught.reads_hands else {"body"})

    return OfGesture


def share_postures(cues: Sequence[Taught]) -> None:
    """Makes one person's cues share their postures, so that these are worked out once for all gestures."""
    for cue in cues:
        cue.postures = max(cues, key=lambda each: each.gesture.template.ticks).postures


def load_gestures(paths: Iterable[str | PathLike[str]]) -> tuple[Gesture, ...]:
    """Reads the gestures' files, and raises `InputError` if two have the same name."""
    gestures: dict[str, Gesture] = {}
    for path in paths:
        gesture = Gesture.load(path)
        if gestures.setdefault(gesture.name, gesture) is not gesture:
            raise InputError(f"{path}: there is already a gesture named {gesture.name!r}; give each once")
    return tuple(gestures.values())
