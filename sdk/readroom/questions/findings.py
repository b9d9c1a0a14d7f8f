"""What a measurement found. Each kind can tell itself in words, and score an option against itself."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readroom.behavior.model import probabilities
from readroom.core.arrays import Floats
from readroom.questions import literals
from readroom.questions.facts import Facts, Happening, Span
from readroom.questions.meaning import Meaning, best, words_of
from readroom.questions.query import LIKELY, SURE
from readroom.questions.vocabulary import DOINGS, PLAIN_NAMES, REPLIES

NEGATION = re.compile(
    r"\b(no|not|never|nope|neither|none|nobody|nothing|false|without|"
    r"out of|off|mis\w+|lag\w*|delay\w*|behind|ahead)\b|n['\u2019]t\b"
)
PLAIN_WORD_SHARE = 0.1  # of two options for one label, the one nearer to the label's own name wins


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: Sequence[Happening]

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        """Higher is better. None for an option that is no such thing, or that is ruled out."""
        similarity = meaning.similarity(self.text, option)
        return similarity if similarity >= LIKELY - 0.2 else None


@dataclass(frozen=True)
class Amount(Finding):
    value: float
    tolerance: float = 0.0

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        return self.matches(option.lower())

    def matches(self, option: str) -> float | None:
        written = re.search(r"\d+\.\d+", option)
        if (number := float(written[0]) if written else literals.number_in(option)) is None:
            return None
        if re.search(r"\b(more than|over)\b|\b(or more|at least)\b|\+", option):
            return -0.1 if self.value > number - ("than" not in option and "over" not in option) else None
        if re.search(r"\b(fewer than|less than|under)\b", option):
            return -0.1 if self.value < number else None
        return -abs(self.value - number) if abs(self.value - number) <= self.tolerance else None


@dataclass(frozen=True)
class Verdict(Finding):
    is_true: bool

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        first, near = words_of(option)[:1], meaning.whole(option, REPLIES)
        if first in (["yes"], ["no"]):
            return float((first == ["yes"]) == self.is_true) or None
        agrees = near["yes"] - near["no"] + (-1 if NEGATION.search(option.lower()) else 0.5)
        return abs(agrees) / 2 if (agrees > 0) == self.is_true else None


@dataclass(frozen=True)
class Somebody(Finding):
    shares: dict[int | None, float]
    """How much each did, the most being 1. None is a voice off screen."""

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        seen = sorted((share for person, share in self.shares.items() if person is not None), reverse=True)
        reply = best(meaning.within(option, {name: REPLIES[name] for name in ("nobody", "everybody")}), SURE)
        if reply == "everybody":
            return 1.01 if len(seen) > 1 and seen[1] > 0.6 else None
        if reply == "nobody":
            return 0.99 if not seen else self.shares.get(None)
        return max((self.shares.get(each, 0) for each in literals.people_in(option, facts) or ()), default=0) or None


@dataclass(frozen=True)
class Times(Finding):
    spans: Sequence[Span]

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        stated = literals.time_in(option, facts.whole, bare=True) or literals.part_in(option, facts.whole)
        if stated is None:
            return 0.0 if not self.spans and best(meaning.whole(option, REPLIES), LIKELY) in ("nothing", "no") else None
        if not self.spans:
            return None
        nearness = -min(abs(stated.start - each.start) + abs(stated.end - each.end) for each in self.spans) / 1000
        if any(stated.overlap(each) == 0 for each in self.spans) and stated.start == stated.end:
            return 1 / (2 + min(abs(stated.start - each.start) for each in self.spans))
        inside = sum(max(0.0, stated.overlap(each)) for each in self.spans)
        if inside:
            return inside / (stated.end - stated.start + sum(each.end - each.start for each in self.spans) - inside)
        return min(0.0, max(stated.overlap(each) for each in self.spans)) + nearness


@dataclass(frozen=True)
class Peak(Finding):
    """Where something is strongest."""

    times: Floats
    strengths: Floats

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        stated = literals.time_in(option, facts.whole, bare=True) or literals.part_in(option, facts.whole)
        if stated is None:
            is_same = best(meaning.within(option, REPLIES), LIKELY) in ("same", "everybody")
            return float(self.strengths.mean()) + 0.1 if is_same else None
        return float(np.interp(np.linspace(*stated, 20), self.times, self.strengths).mean())


@dataclass(frozen=True)
class Feeling(Finding):
    logits: Floats

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        labels = facts.trace.labels
        shares, nearness = meaning.feeling(option, labels)
        shares = shares * (shares >= 0.2 * shares.max())  # or a trace of the likeliest label outweighs its meaning
        label = labels[int(shares.argmax())]
        plainness = meaning.whole(option, {label: [label, *PLAIN_NAMES.get(label, ())]})[label]
        weight = 1 - PLAIN_WORD_SHARE * (1 - plainness)
        return (
            float(shares @ probabilities(self.logits)) * weight * min(1, nearness / LIKELY) if nearness > 0.35 else None
        )


@dataclass(frozen=True)
class Course(Finding):
    """How an emotion went."""

    stages: dict[int, list[Floats]]
    """The logits when it is cut into one, two or three."""

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        named = meaning.feelings(option, facts.trace.labels, LIKELY)
        if len(named) == 2 and re.search(r"\b(after|having been|replaces|gives way from)\b", option.lower()):
            named.reverse()
        first, last = (probabilities(each) for each in self.stages[2])
        if not named:
            return float(np.log(first @ last) / 2) if best(meaning.within(option, REPLIES), LIKELY) == "same" else None
        stages = self.stages.get(len(named) if len(named) > 1 else 2, self.stages[2])
        named = named if len(named) == len(stages) else [named[0], named[-1]]
        return float(np.mean([np.log(shares @ probabilities(logits) + 1e-6) for shares, logits in zip(named, stages)]))


@dataclass(frozen=True)
class Doings(Finding):
    strengths: dict[str, float]

    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        near = meaning.within(option, DOINGS | {"nothing": REPLIES["nothing"]})
        whole = meaning.whole(option, DOINGS | {"nothing": REPLIES["nothing"]})
        kind = best({name: score + whole[name] for name, score in near.items() if name != "presence"}, 2 * LIKELY - 0.2)
        return 0.01 if kind == "nothing" else self.strengths.get(kind or "")


@dataclass(frozen=True)
class Quote(Finding):
    def fit(self, option: str, facts: Facts, meaning: Meaning) -> float | None:
        """A misheard word still looks like the right one, and a paraphrase means the same."""
        heard, offered = (" ".join(_spelled(text)) for text in (self.text, option))
        likeness = difflib.SequenceMatcher(None, heard[:2000], offered, autojunk=False).ratio()
        score = max(likeness, float(f" {offered} " in f" {heard} ")) + meaning.similarity(self.text, option) / 2
        return score if score >= 0.5 else None


def _spelled(text: str) -> list[str]:
    pieces = re.findall(r"\d+|[^\W\d_]+", text.lower())
    return [
        literals.NUMBERS[int(each)] if each.isdecimal() and int(each) < len(literals.NUMBERS) else each
        for each in pieces
    ]
