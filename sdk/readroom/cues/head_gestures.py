"""Nods and shakes. They come from the head's angles and not its place, so a camera that pans makes none."""

import statistics
from dataclasses import dataclass
from typing import Any, ClassVar

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.score import CAMERA_MOVES, NO_FACE, Score
from readroom.measures.strokes import Stroke, StrokeDetector, dominance, endings, evenness

MIN_STROKE_DEG = 2.4
# Each pair is where the score is 0 and where it is 1. By the number of strokes: the fewer, the larger they must be.
STROKE_DEG = {2: (2.0, 14.0), 3: (2.0, 14.0), 4: (-4.0, 9.6)}
DOMINANCE, SINGLE_NOD_DOMINANCE = (0.6, 2.6), (1.0, 3.0)  # over the other axis
DEEP_NOD_DEG, DEEP_NOD_CREDIT = (6.0, 12.0), 0.15  # deep, repeated nods may turn a little; with more, a circle counts
STEADY_FACE_PX = 36  # the angles of a smaller face are noisier, so its strokes must be larger
LONGEST_STROKE_S = 0.9  # down to 0.5 Hz
SINGLE_NOD_S = (1.3, 0.5)
GOES_ON_DEG, GOES_ON_DOMINANCE = 6.0, 1.5
WOBBLE, KEPT_STROKES = 0.35, 12  # as a share of the median stroke


@dataclass(frozen=True, kw_only=True)
class _Counted(Event):
    count: int | None = None
    """On the end: how many times the head went there and back."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. Only an end has `count`."""
        return {name: value for name, value in super().to_dict().items() if name != "count" or value is not None}


class Nod(_Counted):
    """The head goes up and down."""

    type = "nod"


class HeadShake(_Counted):
    """The head goes from side to side."""

    type = "head_shake"


def _goes_on(strokes: list[Stroke]) -> bool:
    return max(abs(each.size) for each in strokes) > GOES_ON_DEG and dominance(strokes) > GOES_ON_DOMINANCE


class HeadGestureCue(SpanCue):
    needs = frozenset({"face"})
    reads_motion = True
    tuning = Hold(on_after_s=0, off_after_s=0.45)
    axes: ClassVar[tuple[str, str]]
    counts: ClassVar[tuple[int, ...]]
    """How many strokes can make one."""
    rival: "HeadGestureCue | None" = None
    """A head does one of the two at a time."""

    def reset(self) -> None:
        self.strokes: list[Stroke] = []
        """Those that make the gesture, while it is being made."""
        self.onset = 0.0
        """When the swinging began that they are part of."""
        self._detector = StrokeDetector(MIN_STROKE_DEG)
        self._sizes: dict[int, float] = {}  # of the last strokes of the open event, by their number
        self._counted = 0
        self._skipped: list[float] = []

    def update(self, person: Person) -> None:
        t, amiss = self.now.t, self._measure(person)
        run = self._detector.run(t, LONGEST_STROKE_S, LONGEST_STROKE_S)
        found = [(self._score(each), each) for each in endings(run, t, self.counts)]
        if goes_on := self.goes_on():
            found += [(goes_on, each) for each in endings(run, t, [2]) if _goes_on(each)]
        score, strokes = max(found, default=(amiss, []))
        is_made = self.show(score)
        self.strokes = strokes if is_made else []
        swing = self._detector.swing(strokes) if strokes else []
        span = (swing[0].start, swing[-1].end) if swing else None
        if is_made and not self.open and span and (rival := self.rival):
            if rival.open and rival.strokes and rival.strokes[-1].end > strokes[0].start:
                score, span, self.strokes = (0.0, "the head is making the other gesture"), None, []
            else:
                span = max(span[0], rival.give_way()), span[1]
        if not self.open:
            self._sizes, self._counted = {}, 0
        self.level(score, span=span)
        if self.strokes and (going := self.open.get(None)):
            self.onset = max(swing[0].start, going.onset)
            # The gesture before it may have lasted until this very stroke.
            self.amend(count=self._count([each for each in swing if each.end > going.onset] or swing[-1:]))

    def _count(self, strokes: list[Stroke]) -> int:
        """A wobble between two large strokes is no nod of its own."""
        self._sizes |= {each.number: abs(each.size) for each in strokes}
        least = WOBBLE * statistics.median_high(self._sizes.values())
        while len(self._sizes) > KEPT_STROKES:
            self._counted += self._sizes.pop(min(self._sizes)) >= least
        return max(1, (self._counted + sum(size >= least for size in self._sizes.values())) // 2)

    def give_way(self) -> float:
        """Ends its event without waiting, and returns when the gesture ended."""
        if self.open:
            self.end(None)
        return self.ended(None)

    def _measure(self, person: Person) -> Score:
        if self.now.moving:
            self._detector.clear()
            return CAMERA_MOVES
        if not person.face or not person.head:
            return NO_FACE
        if person.face.is_carried:  # its steps would look like sharp strokes
            self._skipped.append(self.now.t)
        else:
            trust = min(1.0, person.face.width_px / STEADY_FACE_PX)
            along, across = (trust * getattr(person.head, axis) for axis in self.axes)
            self._detector.add(self.now.t, along, across, skipped=self._skipped)
            self._skipped = []
        return 0.0, "the head is not swinging"

    def _score(self, strokes: list[Stroke], credit: float = 0.0) -> Score:
        """`credit` is added to their dominance over the other axis."""
        return min(
            (ramp(min(abs(each.size) for each in strokes), *STROKE_DEG[len(strokes)]), "the strokes are too small"),
            (evenness(strokes), "the strokes are uneven"),
            (ramp(dominance(strokes) + credit, *DOMINANCE), "the head also moves the other way"),
        )


class NodCue(HeadGestureCue):
    event = Nod
    axes, counts = ("pitch", "yaw"), (2, 3, 4)
    wordings = (
        "nods, nodding, nods the head, head up and down, bobs the head, signals yes, agrees, dips the head, gestures "
        "agreement, head vertically, vertical head movement, indicates yes, yes with the head, yes gesture, "
        "affirmative, agreement, approval, chin up and down, head dips, head bob, assent, says yes with the head, "
        "head tilts forward and back"
    )

    def _score(self, strokes: list[Stroke], credit: float = 0.0) -> Score:
        if len(strokes) > 2:
            depth = ramp(min(abs(each.size) for each in strokes), *DEEP_NOD_DEG)
            return super()._score(strokes, credit + DEEP_NOD_CREDIT * depth)
        return min(
            super()._score(strokes),
            (float(strokes[0].size < 0), "a single nod begins downward"),
            (ramp(strokes[1].end - strokes[0].start, *SINGLE_NOD_S), "the strokes are too slow"),
            (ramp(min(dominance([each]) for each in strokes), *SINGLE_NOD_DOMINANCE), "the head also turns"),
        )


class HeadShakeCue(HeadGestureCue):
    event = HeadShake
    uses = (NodCue,)
    axes, counts = ("yaw", "pitch"), (3, 4)  # a look to the side and back is two
    wordings = (
        "shakes the head, head shake, shaking their head, head from side to side, head left and right, signals no, "
        "disagrees, gestures disagreement, head back and forth, shook his head, refusal, head horizontally, "
        "horizontal head movement, indicates no, no with the head, no gesture, negative head gesture, disagreement, "
        "denial, headshake, head swivel, says no with the head, head turning repeatedly, head left to right, wags the"
        " head"
    )

    def reset(self) -> None:
        super().reset()
        nod = self.peers["nod"]
        assert isinstance(nod, NodCue)
        self.rival, nod.rival = nod, self
