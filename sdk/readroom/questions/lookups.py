"""Looks up what a question asks for, among the events of the people and the time that it names."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from readroom.questions.facts import Facts, Happening, NoEvidence, Span, bouts
from readroom.questions.findings import Amount, Doings, Finding, Quote, Somebody, Times, Verdict
from readroom.questions.meaning import words_of
from readroom.questions.query import SURE, Query
from readroom.questions.summary import phrase
from readroom.questions.vocabulary import DOINGS

NEARBY_S = 0.3  # of a moment that is asked about
MAX_LIP_OFFSET_S = 0.2
GLIMPSE_S = 0.7  # someone seen for less, in a longer stream, is not counted
SUBTLE = ("speech", "smile", "frown", "brow_raise", "eye_contact", "blink", "engagement", "eyes_closed")
HEARD = ("speech", "laughter", "interruption", "sarcasm")
BEGINS = r"starts?|started|begins?|began|first"
ENDS = r"stops?|stopped|ends?|ended|finish\w*|done|ceases?"


class Lookups:
    def __init__(self, query: Query, facts: Facts) -> None:
        self._query, self._facts = query, facts
        during = query.during or Span()
        self._during = Span(during.start - NEARBY_S, during.end + NEARBY_S) if during.start == during.end else during

    @property
    def person(self) -> int | None:
        """The one person meant, where the question needs one."""
        facts, people = self._facts, self._query.people
        if not people and self._query.mentions("speech", SURE):
            people = [each.person for each in facts.of("speech", None, self._during) if each.person]
        if not people and self._query.during:
            people = [each.person for each in facts.of("presence", None, self._during) if each.person]
            people = [main] if (main := facts.trace.main_person()) in people else people
        return Counter(people).most_common(1)[0][0] if people else facts.trace.main_person()

    def found(self, kind: str) -> list[Happening]:
        trace, query = self._facts.trace, self._query
        if kind not in trace.types:
            raise NoEvidence(f"{kind} events were off")
        if not (trace.has_sound if kind in (*HEARD, "sentiment") else trace.has_picture or kind == "emotion"):
            raise NoEvidence(f"there is no {'sound' if kind in (*HEARD, 'sentiment') else 'picture'}")
        found = [
            each for each in self._facts.of(kind, None, self._during) if not query.people or each.person in query.people
        ]
        wanted = {"label": query.feeling} if kind == "emotion" else {"level": "engaged"} if kind == "engagement" else {}
        if side := re.search(r"\b(left|right) (hand|arm|thumb)\b", query.text):
            found = [each for each in found if each.details.get("side", side[1]) == side[1]]
        if kind == "presence" and self._facts.whole.end - self._facts.whole.start > 3 * GLIMPSE_S:
            found = [each for each in found if each.span.end - each.span.start >= GLIMPSE_S] or found
        return bouts([each for each in found if wanted.items() <= each.details.items()])

    def count(self, kind: str) -> Amount:
        found, query = self.found(kind), self._query
        if query.says("times|often") or (
            kind != "presence" and not query.mentions("people", SURE) and not query.says("speakers|voices")
        ):
            return Amount(str(len(found)), found, len(found))
        if kind == "presence" and query.mentions("leaving", SURE):
            found = [each for each in found if each.span.end < self._facts.whole.end - 1]
        count = len({each.person for each in found})
        if query.says("at once|at the same time|simultaneously|together"):
            count = max(
                (sum(other.span.start <= each.span.start <= other.span.end for other in found) for each in found),
                default=0,
            )
        return Amount(str(count), found, count, tolerance=count // 3)

    def duration(self, kind: str) -> Amount:
        found = self.found(kind)
        seconds = sum(each.span.overlap(self._during) for each in found)
        return Amount(f"{seconds:.1f} s", found, seconds, tolerance=1 + seconds / 2)

    def when(self, kind: str) -> Times:
        found, query = self.found(kind), self._query
        spans = [each.span for each in found]
        is_beginning = query.says(BEGINS) or (
            kind == "presence" and not query.says("visible|present|in view|on screen")
        )
        if query.mentions("leaving", SURE) if kind == "presence" else query.says(ENDS):
            spans = [Span(each.end, each.end) for each in spans]
        elif is_beginning and not query.says("interval|period|span|during|stretch|range"):
            later = [each for each in spans if each.start > self._facts.whole.start + 0.5]
            spans = [
                Span(each.start, each.start)
                for each in (later if kind == "presence" and later and not query.says("first") else spans)
            ]
        spans = spans[:1] if query.says("first") else spans[-1:] if query.says("last") else spans
        return Times(", ".join(map(str, spans)) or "never", found, spans)

    def who(self, kind: str) -> Somebody:
        found, query = self.found(kind), self._query
        is_leaving = kind == "presence" and query.mentions("leaving", SURE)
        if is_leaving:
            found = sorted(
                (each for each in found if each.span.end < self._facts.whole.end - 1), key=lambda each: each.span.end
            )
        if not query.during:
            found = (
                found[:1]
                if query.says("first")
                else found[-1:]
                if query.says("last")
                else found[1:2]
                if query.says("second|next")
                else found
            )
        seconds: Counter[int | None] = Counter()
        for each in found:
            seconds[each.person] += each.span.overlap(self._during) + 0.1  # type: ignore[assignment]
        if query.is_negated:
            here = dict.fromkeys(each.person for each in self._facts.of("presence", None, self._during))
            seconds = Counter(person for person in here if person not in seconds)
        shares = {person: each / max(seconds.values()) for person, each in seconds.most_common()}
        least = 1 if query.says("most|more|longest|main") else 0.25
        text = " and ".join(self._facts.name(person) for person, share in shares.items() if share >= least)
        return Somebody(text or "nobody", found, shares)

    def whether(self, kind: str) -> Verdict:
        found = self.found(kind)
        if kind == "presence" and self._query.mentions("leaving", SURE):
            found = [each for each in found if each.span.end < self._facts.whole.end - 1]
        is_true = bool(found) != self._query.is_negated
        return Verdict("yes" if is_true else "no", found or self._facts.of("presence", None, self._during), is_true)

    def actions(self) -> Doings:
        if not self._facts.trace.has_picture and not self._facts.trace.has_sound:
            raise NoEvidence("nothing was seen or heard")
        people, strengths = self._query.people, dict[str, float]()
        found = [each for kind in DOINGS if kind != "presence" for each in self._facts.of(kind, None, self._during)]
        found = [
            each
            for each in bouts(found)
            if each.type != "blink" and phrase(each) and (not people or each.person in people)
        ]
        for each in found:
            weight = 0.2 if each.type in SUBTLE else 1.0
            strengths[each.type] = strengths.get(each.type, 0) + weight * (each.span.overlap(self._during) + 0.1)
        found.sort(key=lambda each: -strengths[each.type])
        told = list(dict.fromkeys(str(phrase(each)) for each in found))
        return Doings(", ".join(told) or "nothing that readroom can tell", found, strengths)

    def sync(self) -> Verdict:
        """By the mouth that matches best, as each stretch of speech ends."""
        measured = []
        for speech in self.found("speech"):
            near = [
                each for each in self._facts.trace.observations if speech.span.start <= each.t <= speech.span.end + 0.5
            ]
            latest = {each.person: each.lip_sync for each in near if each.lip_sync}
            if latest:
                person = speech.person if speech.person in latest else max(latest, key=lambda each: latest[each].match)
                measured.append(
                    replace(speech, type="lip_sync", person=person, details=vars(latest[person]), event=None)
                )
        if not measured:
            raise NoEvidence("no mouth was seen while there was speech")
        offset_s = float(np.median([abs(each.details["offset_s"]) for each in measured]))
        in_sync, asks_opposite = (
            offset_s <= MAX_LIP_OFFSET_S,
            self._query.says(r"out of|off|offset|lag\w*|delay\w*|mis\w+|dubbed|desync\w*|behind|ahead"),
        )
        is_true = in_sync != (asks_opposite and self._query.form == "whether" and not self._query.says("or"))
        told = "sound and lips are in sync" if in_sync else f"sound and lips are {offset_s:.1f} s out of sync"
        return Verdict(
            f"{'yes' if is_true else 'no'}, {told}" if self._query.form == "whether" else told, measured, is_true
        )

    def distance(self) -> Amount:
        person, during = self.person, self._during
        seen = [
            each
            for each in self._facts.observations.get(person or 0, ())
            if each.distance_m and during.start <= each.t <= during.end
        ]
        if not seen:
            raise NoEvidence("nobody's distance was measured")
        metres = round(float(np.median([each.distance_m or 0 for each in seen])), 1)
        return Amount(
            f"{metres} m",
            [Happening("distance", person, Span(seen[0].t, seen[-1].t), {"distance_m": metres})],
            metres,
            metres,
        )

    def said(self) -> list[Happening]:
        if not self._facts.trace.has_sound:
            raise NoEvidence("there is no sound")
        if (words := self._facts.words) is None:
            raise NoEvidence("transcripts are off; turn them on with language=True")
        people = self._query.people
        return [
            each for each in words if each.span.overlap(self._during) >= 0 and (not people or each.person in people)
        ]

    def quote(self) -> Quote:
        said = self.said()
        return Quote(" ".join(each.details["text"] for each in said) or "nothing", said)

    def was_said(self, quoted: str) -> Verdict:
        wanted = " ".join(words_of(quoted))
        found = [each for each in self.said() if f" {wanted} " in f" {' '.join(words_of(each.details['text']))} "]
        return Verdict("yes" if found else "no", found or self.said(), bool(found))

    def hand(self, kind: str) -> Finding | None:
        found = self.found(kind)
        sides = {each.details["side"] for each in found if "side" in each.details}
        return Finding("both hands" if len(sides) > 1 else f"the {sides.pop()} hand", found) if sides else None

    def sentiment(self) -> Finding:
        if not (found := self.found("sentiment")):
            raise NoEvidence("no English words were heard")
        return Finding(Counter(each.details["label"] for each in found).most_common(1)[0][0], found)
