"""An answer: a nod, a shake or a thumb that is meant for the device. People also nod and shake as they talk."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Seconds, Tuning
from readroom.cues.cue import Cue, SpanCue
from readroom.cues.eye_contact import off_target_deg
from readroom.cues.head_gestures import HeadGestureCue, HeadShakeCue, NodCue
from readroom.cues.thumbs import ThumbsDownCue, ThumbsUpCue
from readroom.measures.score import Score

VALUES = {"nod": "yes", "head_shake": "no", "thumbs_up": "yes", "thumbs_down": "no"}
# Each pair is where the score is 0 and where it is 1.
OFF_TARGET_DEG, ATTENTION_S = (45.0, 15.0), 1.2  # the least, since a shaking head looks away between its strokes
DISTANCE_M = (5.5, 3.5)
STROKE_DEG, STROKE_DEG_PER_S = (1.0, 9.0), (6.0, 30.0)
SILENT_S = (0.9, 0.4)  # over which a talker becomes someone who has finished
WHILE_TALKING = 7.0  # a talker's strokes must be so many times as large


@dataclass(frozen=True, kw_only=True)
class YesNo(Event):
    """Someone who attends to the device has answered it with a gesture."""

    type = "yes_no"
    is_instant = True
    value: Literal["yes", "no"]
    by: Literal["nod", "head_shake", "thumbs_up", "thumbs_down", "speech"]


@dataclass(frozen=True, kw_only=True)
class YesNoTuning(Tuning):
    off_after_s: Seconds = 0.4
    """How long after a gesture has ended the same answer may be given again."""


class YesNoCue(Cue[YesNoTuning]):
    event = YesNo
    needs = frozenset({"face"})
    uses = (NodCue, HeadShakeCue, ThumbsUpCue, ThumbsDownCue)
    tuning = YesNoTuning()

    def reset(self) -> None:
        self._looks: deque[tuple[float, float]] = deque()
        self._answering: dict[str, float] = {}  # for "yes" and "no": when its gesture was last going on

    def update(self, person: Person) -> None:
        t, attention = self.now.t, self._attention(person)
        best: Score = (0.0, "no nod, shake or thumb")
        for name, value in VALUES.items():
            cue = self.peers[name]
            assert isinstance(cue, SpanCue)
            if not cue.open:
                continue
            score = min(attention, self._deliberate(cue))
            best = max(best, score)
            if t - self._answering.get(value, -math.inf) <= self.tuning.off_after_s:
                self._answering[value] = t
            elif self.show(score):
                self._answering[value] = t
                onset = cue.onset if isinstance(cue, HeadGestureCue) else max(each.onset for each in cue.open.values())
                self.instant(onset, score[0], value=value, by=name)
        self.show(best)

    def _attention(self, person: Person) -> Score:
        t, looks = self.now.t, self._looks
        if (off_deg := off_target_deg(person, self.options.target_m)) is not None:
            looks.append((t, off_deg))
        while looks and t - looks[0][0] > ATTENTION_S:
            looks.popleft()
        if not looks or person.distance_m is None:
            return 0.0, "face not seen"
        nearest = sorted(off for _, off in looks)[len(looks) // 3]
        return min(
            (ramp(nearest, *OFF_TARGET_DEG), "they look elsewhere"),
            (ramp(person.distance_m, *DISTANCE_M), "they are too far away"),
        )

    def _deliberate(self, cue: SpanCue) -> Score:
        if not isinstance(cue, HeadGestureCue):
            return max(each.peak for each in cue.open.values()), "the thumb is not clear"
        size = min((abs(each.size) for each in cue.strokes), default=0.0)
        speed = min((abs(each.size) / max(each.duration, 0.05) for each in cue.strokes), default=0.0)
        silent_s = self.now.t - self.now.spoke_t  # only its end shows that a word was a short one
        talking = self.now.talking * ramp(silent_s, *SILENT_S) if silent_s else 1.0
        return min(
            (ramp(size, *STROKE_DEG), "the movement is slight"),
            (ramp(speed, *STROKE_DEG_PER_S), "the movement is slow"),
            (ramp(size / (1 + (WHILE_TALKING - 1) * talking), *STROKE_DEG), "they are talking"),
        )
