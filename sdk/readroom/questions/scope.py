"""Whom and what a query picks out of a stream's facts, and how much of it there is."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple, TypeVar

from readroom.questions.facts import STROKED, Happening, NoEvidence, Span
from readroom.questions.feelings import Feelings
from readroom.questions.findings import Somebody
from readroom.questions.people import PersonResolver
from readroom.questions.query import Query
from readroom.questions.selection import (
    EDGE_S,
    EXPRESSIONS,
    GROUPS,
    HEARD,
    crowded,
    forgotten,
    select,
    widened,
    window,
)

SUBTLE = (*EXPRESSIONS, "speech", "eye_contact", "presence")  # these go with other doings, and are told after them
SUFFIXES = {"seconds": " s", "delay": " s", "percent": "%", "per minute": " a minute", "metres": " m"}
ANCHORS, RANKS = ("while", "before", "after"), ("most", "longest", "least", "shortest")
CROWDED = "more people were there than max_people"
S = TypeVar("S", bound="Scope")


class LowerBound(NamedTuple):
    """The least that an amount can be, and why it may be more."""

    least: float
    reason: str


def weight(happening: Happening) -> float:
    return (length(happening) + 0.1) * (0.2 if happening.type in SUBTLE else 1)


class Scope:
    """`meant` settles whom a word such as "main" or "left" means, where it could mean several."""

    def __init__(self, query: Query, cast: PersonResolver, meant: list[int] | None = None) -> None:
        self.query, self.cast, self.facts, self._meant = query, cast, cast.facts, meant
        self.window, self.label = window(query, cast.facts.whole), (query.having or {}).get("label")
        self.is_bounded = (query.at_least, query.at_most) != (None, None)
        self.people = self._whom() if meant is None else meant
        self.during = self._stretches()
        kept_t, asked_t = cast.facts.whole.start, math.inf if query.start_s is None else query.start_s
        self.is_partly_forgotten = cast.facts.trace.forgotten_s > 0 and asked_t < kept_t - 1

    def of(self: S, query: Query) -> S:
        """Another query, in which the same word means the same person."""
        if query.who == self.query.who:
            return type(self)(query, self.cast, self.people if query.who == "other" else self._meant)
        rest = [each for each in self.cast.everyone if each not in (self.people or ())]
        return type(self)(query, self.cast, rest if query.who == "other" else None)

    def found(self) -> list[Happening]:
        query = self.query
        found = select(query, self.cast, self.people, self.during)
        if self.people is None and query.other and query.other.who == "other" and query.relation == "while":
            each_alone = (self.of(replace(query, who=each, pick=None)).found() for each in self.cast.everyone)
            found = sorted((one for each in each_alone for one in each), key=lambda each: each.span.start)
        if query.what in GROUPS and query.other:
            found = [each for each in found if each.type != query.other.what]
        if query.ask == "who":  # each person's first, where they are counted
            firsts = {each.person: each for each in reversed(found)}
            found = [each for each in found if not isinstance(query.pick, int) or firsts[each.person] is each]
        elif query.pick in ("longest", "shortest"):
            return sorted(found, key=length, reverse=query.pick == "longest")[:1]
        elif isinstance(query.pick, int) and query.unit != "spans" and query.what in STROKED:
            found = [stroke for each in found for stroke in _strokes(each)]
        index = query.pick - 1 if isinstance(query.pick, int) else {"first": 0, "last": -1}.get(query.pick or "")
        return found if index is None else found[index:][:1]

    def amount(self, found: list[Happening]) -> float:
        query, unit, times = self.query, self.query.unit, sum(each.repeats for each in found)
        seconds = sum(each.end - each.start for each in crowded(found, 1))
        if unit in ("percent", "per minute"):
            stays = [
                each.span for each in self.cast.stays if query.what != "presence" and each.person in (self.people or ())
            ]
            total = sum(max(0, each.overlap(one)) for each in stays or [self.facts.whole] for one in self.during)
            return (100 * seconds if unit == "percent" else 60 * times) / (total or math.inf)
        if unit == "at once":
            return next(count for count in range(len(found) + 1) if not crowded(found, count + 1))
        if unit == "people":
            people = {each.person for each in found}
            is_of_rest = query.never and query.ask == "count"
            return len(self.others(people)) if is_of_rest else len(people - {None}) or len(people)
        if unit == "delay" or query.what == "distance":
            if not found:
                raise NoEvidence("it did not happen" if unit == "delay" else "nobody's distance was measured")
            waited = found[0].span.start - max(self.during[0].start, self.facts.whole.start)
            return waited if unit == "delay" else median(each.details["distance_m"] for each in found)
        if unit == "seconds":
            return fmean(map(length, found)) if query.pick == "mean" and found else seconds
        return len(found) if unit == "spans" else times

    def floor(self, amount: float, found: list[Happening]) -> LowerBound | None:
        """None if nothing can have been missed."""
        query = self.query
        if self.is_partly_forgotten:
            return LowerBound(amount, forgotten(self.facts.whole))
        if query.what == "clap" and query.unit == "times" and found and not (query.negated or query.edge):
            return LowerBound(amount, "claps are not counted one by one")
        crowds = [count for t, count in self.facts.trace.crowds if any(a <= t <= b for a, b in self.during)]
        if not crowds or self.people or query.what in ("speech", "words", "clip") or query.unit in SUFFIXES:
            return None
        is_of_some = query.edge or query.negated or query.between or query.min_s or query.max_s
        if query.what in ("presence", "face") and not (is_of_some or (query.ask == "count" and query.never)):
            amount = max(amount, *crowds) if not query.at_once else max(amount, max(crowds) >= query.at_once)
        return LowerBound(amount, CROWDED)

    def who(self) -> Somebody:
        query, found, is_least = self.query, self.found(), self.query.pick in ("least", "shortest")
        theirs = {each.person: [one for one in found if one.person == each.person] for each in found}
        shares: dict[int | None, float]
        if query.what in GROUPS and query.pick in RANKS and not found:
            raise NoEvidence("nobody did anything of the kind that readroom can tell")
        if query.what == "emotion" and query.pick in ("most", "least"):
            strengths = {each: self.feelings(each).strength(self.label) for each in self.others(set())}
            shares = {person: math.exp(-each if is_least else each) for person, each in strengths.items()}
        elif is_least:
            shares = {each: 1 / (1 + self.amount(theirs.get(each, []))) for each in self.others(set())}
        elif query.pick in RANKS:
            shares = {person: self.amount(each) + 0.01 for person, each in theirs.items()}
        else:
            shares = {
                person: sum(map(weight, each))
                for person, each in theirs.items()
                if not self.is_bounded or self.is_within(self.amount(each))
            }
            shares = dict.fromkeys(self.others(set(shares)), 1.0) if query.never else shares
        shares = {person: each / max(shares.values()) for person, each in shares.items()}
        least = 1 if query.pick else 0.25 if query.what == "speech" and self.window != Span() else 0
        return self.named([person for person, share in shares.items() if share >= least], found, shares)

    def named(self, people: Sequence[int | None], found: list[Happening], shares: dict[int | None, float]) -> Somebody:
        text = " and ".join(map(self.facts.name, people)) or "nobody"
        return Somebody(text, found, shares, list(people), not self.query.pick)

    def others(self, people: set[int | None]) -> list[int]:
        here = (each.person for each in self.cast.stays if any(each.span.overlap(one) >= 0 for one in self.during))
        return [each for each in dict.fromkeys(here) if each and each not in people]

    def is_within(self, amount: float) -> bool:
        low, high = self.query.at_least or 0, math.inf if self.query.at_most is None else self.query.at_most
        return low <= amount <= high if self.is_bounded else amount > 0

    def feelings(self, person: int | None = None) -> Feelings:
        during, whole = (
            max(self.during, key=lambda each: each.end - each.start, default=self.window),
            self.facts.whole,
        )
        span = None if during == Span() else Span(max(during.start, whole.start), min(during.end, whole.end))
        person = person or (self.people[0] if self.people else self.facts.trace.main_person(*during))
        return Feelings(self.facts, person, span)

    def _whom(self) -> list[int] | None:
        query, who = self.query, self.query.who
        if who is None or (not self.cast.everyone and who in ("main", "speaker", "everyone")):
            return None
        if isinstance(who, Query):
            people = [each for each in Scope(replace(who, ask="who"), self.cast).who().people if each]
        else:
            people = self.cast.find(who, self.window)
        if who == "other" and query.other and query.other.who != "other":
            people = [each for each in people if each not in (Scope(query.other, self.cast).people or ())]
        elif who == "other":
            return self._all_but_main(people)
        if not people and (query.ask, query.what) != ("whether", "presence"):
            raise NoEvidence("nobody like that was seen")
        return people

    def _all_but_main(self, people: list[int]) -> list[int]:
        query, main = self.query, self.cast.find("main", self.window)
        if (query.ask, query.what) != ("count", "presence"):
            if len(main) > 1:
                raise NoEvidence("it is not clear who the other one is")
            if query.what in HEARD and any(each.person is None for each in self.facts.of("speech", None, self.window)):
                raise NoEvidence("it is not clear whether a voice off screen is meant")
            if len(people) < 2 and query.ask != "whether":
                raise NoEvidence("nobody else was seen")
        return [each for each in people if each not in main[:1]]

    def _stretches(self) -> list[Span]:
        """What comes after something that goes on, such as a stay, comes after its start."""
        query, own = self.query, self.window
        if not query.other or query.relation not in ANCHORS:
            return [own]
        if not (spans := crowded(self.of(query.other).found(), 1)) and (
            query.relation != "while" or query.ask == "what"
        ):
            raise NoEvidence(f"what it refers to did not happen ({query.other})")
        if query.relation == "before":
            spans = [Span(-math.inf, spans[0].start - 0.01)]
        elif query.relation == "after":
            goes_on = spans[0].end > self.facts.whole.end - EDGE_S or query.other.what == "presence" != query.what
            spans = [Span((spans[0].start if goes_on else spans[0].end) + 0.01, math.inf)]
        return [Span(max(a.start, own.start), min(a.end, own.end)) for a in map(widened, spans) if a.overlap(own) > 0]


def _strokes(spell: Happening) -> list[Happening]:
    parts = (spell.span.part(index / spell.repeats, (index + 1) / spell.repeats) for index in range(spell.repeats))
    return [replace(spell, span=part, repeats=1) for part in parts]


def length(happening: Happening) -> float:
    return happening.span.end - happening.span.start
