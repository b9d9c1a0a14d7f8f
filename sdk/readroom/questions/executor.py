"""Answers a query from what it picks out."""

import math
from collections import Counter
from dataclasses import replace

from readroom.questions.facts import Happening, NoEvidence, Span
from readroom.questions.findings import Amount, Detail, Finding, Quote, Times, Verdict
from readroom.questions.lip_sync import lip_sync
from readroom.questions.overall_feeling import overall_feeling
from readroom.questions.query import Query
from readroom.questions.quotes import place_in
from readroom.questions.scope import ANCHORS, CROWDED, RANKS, SUFFIXES, Scope, length, weight
from readroom.questions.selection import (
    GROUPS,
    crowded,
    forgotten,
    select,
)
from readroom.questions.summary import phrase, summarize

TOPICS = (*GROUPS, "words", "pause", "handover", "face", "distance", "lip_sync", "clip", "summary")
AVERTED = "away|backs?|down|side|sideways|elsewhere|not"
SUMMARY_CHARS = 1000


class Execution(Scope):
    def finding(self) -> Finding:
        query = self.query
        if query.unit == "percent of people":
            return self._share()
        if query.other and query.relation not in ANCHORS:
            return self._joined(self.of(replace(query, relation=None, other=None)), self.of(query.other))
        if query.what == "lip_sync":
            return lip_sync(query, self.cast, self.during)
        if query.what == "summary":
            return Finding(summarize(self.facts, SUMMARY_CHARS), self.cast.stays)
        if query.who == "everyone" and len(self.people or ()) > 1 and (query.never or not query.negated):
            return self._each()
        is_open_ended = query.ask == "whether" or (query.ask == "count" and query.unit not in SUFFIXES)
        if self.is_partly_forgotten and not (is_open_ended and not query.pick and query.what != "emotion"):
            raise NoEvidence(forgotten(self.facts.whole))
        ways = {"whether": self._whether, "count": self._count, "when": self._when, "who": self.who}
        return (query.what == "emotion" and overall_feeling(self)) or ways.get(query.ask, self._what)()

    def _whether(self) -> Verdict:
        query, found = self.query, self.found()
        if query.unit == "words" and query.pick and query.having:  # is that the last word
            picked = self.of(replace(query, having=None)).found()
            is_so = any(place_in(text, each.details["text"]) >= 0 for each in picked for text in query.having.values())
            return Verdict.of(is_so != query.never, picked)
        if query.pick not in (None, "most", "least", "mean") and self.window != Span() and not self.is_bounded:
            picked = self.of(replace(query, start_s=None, end_s=None)).found()  # is the first smile after 5 s
            is_so = any(self.window.start <= each.span.start <= self.window.end for each in picked)
            return Verdict.of(is_so != query.never, picked)
        if query.pick and self.people and not self.is_bounded and len(self.cast.everyone) > 1:
            winner = self.of(replace(query, ask="who", who=None)).who()
            return Verdict.of(bool(set(winner.people) & set(self.people)) != query.never, winner.evidence, winner.text)
        if self.is_bounded and query.unit in ("seconds", "times") and len({each.person for each in found}) > 1:
            return Verdict.of(bool(self.of(replace(query, never=False)).who().people) != query.never, found)
        amount = self.amount(found) if self.is_bounded else len(found)
        if floor := self.floor(amount, found):
            amount = floor.least
            if self.is_within(amount) != self.is_within(math.inf) or amount < (query.at_least or 0):
                raise NoEvidence(floor.reason)
        remark = self._count().text if self.is_bounded else None
        return Verdict.of(self.is_within(amount) != query.never, found or self.cast.stays, remark)

    def _count(self) -> Amount:
        query, found = self.query, self.found()
        if self.is_bounded and query.ask == "count":  # how many people stayed over a minute
            people = self.who().people
            return Amount(str(len(people)), [each for each in found if each.person in people], len(people))
        amount, unit = self.amount(found), "metres" if query.what == "distance" else query.unit
        if floor := self.floor(amount, found):
            return Amount(f"at least {floor.least}", found, floor.least, is_floor=True)
        return self._told(amount, unit, found)

    def _share(self) -> Amount:
        counted, everyone = self.of(replace(self.query, unit="people")).finding(), self.others(set())
        if self.query.ask != "count" or not isinstance(counted, Amount) or counted.is_floor or not everyone:
            raise NoEvidence("the people can't all be counted")
        return self._told(min(100, 100 * counted.value / len(everyone)), "percent", list(counted.evidence))

    def _told(self, amount: float, unit: str, found: list[Happening]) -> Amount:
        if unit not in SUFFIXES:
            return Amount(str(amount), found, amount, amount // 3)
        whole = {"percent": 100, "seconds": self.facts.whole.end - self.facts.whole.start}.get(unit)
        text = f"{amount:.{0 if unit == 'percent' else 1}f}{SUFFIXES[unit]}"
        return Amount(text, found, amount, 1 + amount / 2, whole=whole)

    def _when(self) -> Times:
        spans = crowded(found := self.found(), 1)
        return Times(", ".join(map(str, spans)) or "never", found, spans)

    def _what(self) -> Finding:
        query, found, weights = self.query, self.found(), dict[str, float]()
        if query.what == "words":
            if not found and "topic" in (query.having or {}):
                raise NoEvidence("those words were not heard")
            if not (found or query.having or query.pick) and self.of(replace(query, what="speech")).found():
                raise NoEvidence("there was speech, but no words were made out as theirs")
            return Quote(" ".join(each.details["text"] for each in found) or "nothing", found)
        if query.what in ("eye_contact", "face") and query.ask == "what":
            is_so = self._is_mostly(found)
            pattern = rf"^(?!.*\b({AVERTED})\b).*(camera|lens|viewer|ahead|forwards?|it|me|us)" if is_so else AVERTED
            return Detail(f"{'at' if is_so else 'away from'} the camera", found, pattern)
        for each in found:
            if told := self._detail(each):
                weights[told] = weights.get(told, 0) + weight(each)
        ranked = Counter(weights).most_common()
        if query.ask == "what" and query.what not in ("yes_no", "sentiment"):
            return Finding(", ".join(told for told, _ in ranked) or "nothing that readroom can tell", found)
        if not ranked or (query.ask == "place" and len({each.person for each in found}) > 1):
            raise NoEvidence("it is not clear who is meant" if ranked else f"no such {query.what} was found")
        if query.ask == "side" and ranked[1:] and ranked[1][1] > ranked[0][1] / 2:
            return Detail("both hands", found, "both|two")
        told = ranked[0][0]
        return Detail(
            f"the {told} hand" if query.ask == "side" else told,
            found,
            {"middle": "middle|cent(er|re)", "yes": "yes|agree\\w*", "no": "no|disagree\\w*"}.get(told, told),
        )

    def _is_mostly(self, found: list[Happening]) -> bool:
        """Of the time that those asked about were in view."""
        stays = select(Query("when", "presence"), self.cast, self.people, self.during)
        return bool(found) and 2 * sum(map(length, found)) >= sum(map(length, stays))

    def _detail(self, happening: Happening) -> str | None:
        if self.query.ask == "place":
            return self.facts.place(happening.person) if happening.person in self.facts.observations else None
        if self.query.ask != "what":
            return happening.details.get(self.query.ask)
        return happening.details.get("value") or happening.details.get("label") or phrase(happening)

    def _each(self) -> Finding:
        people = self.people or []
        if self.query.ask == "when":
            return self.of(replace(self.query, who=None, at_once=len(people))).finding()
        findings = {each: self.of(replace(self.query, who=each)).finding() for each in people}
        evidence = [one for each in findings.values() for one in each.evidence]
        if self.query.ask == "whether":
            if (is_so := all(each.text.startswith("yes") for each in findings.values())) and self.facts.trace.crowds:
                raise NoEvidence(CROWDED)
            return Verdict.of(is_so, evidence)
        return Finding("; ".join(f"person {person}: {each.text}" for person, each in findings.items()), evidence)

    def _joined(self, this: "Execution", other: "Execution") -> Finding:
        query, mine, theirs = self.query, this.found(), other.found()
        if query.relation == "before or after":
            if not (mine and theirs):
                raise NoEvidence("one of the two did not happen")
            order = "before" if mine[0].span.start < theirs[0].span.start else "after"
            return Detail(order, [mine[0], theirs[0]], order)
        if query.relation in ("more than", "less than") and query.ask in ("whether", "count"):
            a, b = this.amount(mine), self.of(replace(other.query, unit=query.unit)).amount(theirs)
            if query.what == other.query.what == "emotion" and query.ask == "whether":
                a, b = (each.feelings().strength(each.label) for each in (this, other))
            lead = a - b if query.relation == "more than" else b - a
            if query.ask == "whether":
                return Verdict.of((lead > 0 and self.is_within(lead)) != query.never, mine + theirs)
            if lead < 0:
                raise NoEvidence("it is the other way round")
            return self._told(lead, query.unit, mine + theirs)
        if query.relation in ("and", "or") and (query.ask == "who" or query.unit == "people") and not query.pick:
            ours, others = (set(each.who().people) for each in (this, other))
            kept = ours & others if query.relation == "and" else ours | others
            people = [each for each in self.cast.everyone if each in kept]
            found = [each for each in mine + theirs if each.person in people]
            if query.ask == "who":
                return self.named(people, found, dict.fromkeys(people, 1.0))
            if query.ask == "count" and not self.facts.trace.crowds:
                return self._told(len(people), query.unit, found)
        if query.ask not in ("whether", "what") or (query.ask == "what" and query.relation != "or"):
            raise NoEvidence("it asks about two things; ask about each")
        if query.ask == "what":
            both = sorted(mine + theirs, key=lambda each: each.span.start)
            if query.pick in RANKS:
                is_mine = this.amount(mine) > self.of(replace(other.query, unit=query.unit)).amount(theirs)
                both = mine if is_mine == (query.pick in ("most", "longest")) else theirs
            both = both[:1] if query.pick == "first" else both[-1:] if query.pick == "last" else both
            return Finding(", ".join(dict.fromkeys(phrase(each) or each.type for each in both)) or "neither", both)
        if query.relation == "and":
            return Verdict.of(all(each.finding().text.startswith("yes") for each in (this, other)), mine + theirs)
        is_so = any(
            self.of(replace(each.query, never=False)).finding().text.startswith("yes") for each in (this, other)
        )
        return Verdict.of(is_so != query.never, mine + theirs)
