"""Answers about emotion: which, how it changes, and where it is strongest."""

from dataclasses import replace

import numpy as np

from readroom.behavior.model import probabilities
from readroom.behavior.overall import overall_logits
from readroom.core.numeric import Floats
from readroom.questions.facts import Facts, Happening, NoEvidence, Span
from readroom.questions.findings import Course, Feeling, Peak

MOMENT_S = 1.5  # a moment is judged from this much around it
PEAK_STEPS = 12


class Feelings:
    def __init__(self, facts: Facts, person: int | None, during: Span | None) -> None:
        if not facts.trace.labels:
            raise NoEvidence("emotion is off")
        self._facts, self._labels, self._person = facts, facts.trace.labels, person
        stays = [] if person is None else facts.of("presence", person)
        stay = Span(stays[0].span.start, stays[-1].span.end) if stays else facts.whole
        span = during or stay
        margin = max(0.0, MOMENT_S - (span.end - span.start)) / 2
        self._span = Span(span.start - margin, span.end + margin)
        # Evidence is stamped when it is ready, a little after the stay that it belongs to.
        self._all = self._span if during else Span()

    def which(self) -> Feeling:
        reading = self._reading(self._all)
        return Feeling(reading.details["label"], [reading], self._logits(self._all))

    def course(self) -> Course:
        def contrast(cut: float) -> float:
            before, after = (self._maybe(each) for each in (self._span.part(0, cut), self._span.part(cut, 1)))
            return (
                -1.0
                if before is None or after is None
                else float(np.linalg.norm(before - after) * (cut * (1 - cut)) ** 0.5)
            )

        cut = max(np.linspace(0.2, 0.8, 7).tolist(), key=contrast)
        halves = [self._span.part(0, cut), self._span.part(cut, 1)]
        thirds = [self._maybe(self._span.part(index / 3, (index + 1) / 3)) for index in range(3)]
        stages = {2: [self._logits(each) for each in halves]}
        if all(each is not None for each in thirds):
            stages[3] = [each for each in thirds if each is not None]
        readings = [self._reading(each) for each in halves]
        first, last = (each.details["label"] for each in readings)
        return Course(f"stays {first}" if first == last else f"from {first} to {last}", readings, stages)

    def peak(self, label: str | None, weakest: bool) -> Peak:
        """Strength is how far a label, or else any but neutral, leads neutral."""
        width = max(1 / PEAK_STEPS, MOMENT_S / 2 / (self._span.end - self._span.start))
        windows = [
            self._span.part(each - width, each + width) for each in np.linspace(0, 1, 2 * PEAK_STEPS + 1).tolist()
        ]
        known = [(each, logits) for each in windows if (logits := self._maybe(each)) is not None]
        if not known:
            raise NoEvidence("no face or voice was clear enough to read")
        strengths = np.array([self._strength(logits, label) for _, logits in known]) * (-1 if weakest else 1)
        reading = self._reading(known[int(strengths.argmax())][0])
        return Peak(str(reading.span), [reading], np.array([sum(each) / 2 for each, _ in known]), strengths)

    def strength(self, label: str | None) -> float:
        return self._strength(self._logits(self._all), label)

    def _strength(self, logits: Floats, label: str | None) -> float:
        if label in self._labels:
            return float(logits[self._labels.index(label)])
        by_label = dict(zip(self._labels, logits.tolist()))
        rest = by_label.pop("neutral", 0.0)
        return max(by_label.values()) - rest

    def _maybe(self, span: Span) -> Floats | None:
        return overall_logits(self._facts.trace, self._person, *span)

    def _logits(self, span: Span) -> Floats:
        if (logits := self._maybe(span)) is None:
            raise NoEvidence("no face or voice was clear enough to read")
        return logits

    def _reading(self, span: Span) -> Happening:
        scores = dict(zip(self._labels, probabilities(self._logits(span)).round(3).tolist()))
        reading = Happening(
            "emotion", self._person, span, {"label": max(scores, key=scores.__getitem__), "scores": scores}
        )
        return replace(reading, span=Span(*np.clip(span, *self._facts.whole).tolist()))
