"""Runs a query over a stream's facts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

from readroom.questions.facts import STROKED, Happening, NoEvidence, Span
from readroom.questions.feelings import Feelings
from readroom.questions.findings import Amount, Detail, Finding, Quote, Somebody, Times, Verdict
from readroom.questions.lip_sync import lip_sync
from readroom.questions.people import Cast
from readroom.questions.query import Query
from readroom.questions.quotes import place_in
from readroom.questions.selection import EDGE_S, EXPRESSIONS, GROUPS, HEARD, covers, crowded, select, widened, window
from readroom.questions.summary import phrase, summarize

TOPICS = (*GROUPS, "words", "pause", "handover", "face", "distance", "lip_sync", "clip", "summary")
SUBTLE = (*EXPRESSIONS, "speech", "eye_contact", "presence")  # these go with other doings, and are told after them
SUFFIXES = {"seconds": " s", "delay": " s", "percent": "%", "per minute": " a minute", "metres": " m"}
ANCHORS, RANKS = ("while", "before", "after"), ("most", "longest", "least", "shortest")
AVERTED = "away|backs?|down|side|sideways|elsewhere|not"
SUMMARY_CHARS = 1000


def weight(happening: Happening) -> float:
    return (_length(happening) + 0.1) * (0.2 if happening.type in SUBTLE else 1)


class Execution:
    """`meant` settles whom a word such as "main" or "left" means, where it could mean several."""

    def __init__(self, query: Query, cast: Cast, meant: list[int] | None = None) -> None:
        self.query, self._cast, self._facts, self._meant = query, cast, cast.facts, meant
        self._window, self._label = window(query, cast.facts.whole), (query.having or {}).get("label")
        self._is_bounded = (query.at_least, query.at_most) != (None, None)
        self.people = self._whom() if meant is None else meant
        self._during = self._stretches()
        kept_t, asked_t = cast.facts.whole.start, math.inf if query.start_s is None else query.start_s
        self._is_partly_forgotten = cast.facts.trace.forgotten_s > 0 and asked_t < kept_t - 1
        self._forgotten = f"what is kept of the stream starts at {kept_t:.1f} s"

    def of(self, query: Query) -> "Execution":
        """Another query, in which the same word means the same person."""
        if query.who == self.query.who:
            return Execution(query, self._cast, self.people if query.who == "other" else self._meant)
        rest = [each for each in self._cast.everyone if each not in (self.people or ())]
        return Execution(query, self._cast, rest if query.who == "other" else None)

    def finding(self) -> Finding:
        query = self.query
        if query.unit == "percent of people":
            return self._share()
        if query.other and query.relation not in ANCHORS:
            return self._joined(self.of(replace(query, relation=None, other=None)), self.of(query.other))
        if query.what == "lip_sync":
            return lip_sync(query, self._cast, self._during)
        if query.what == "summary":
            return Finding(summarize(self._facts, SUMMARY_CHARS), self._cast.stays)
        if query.who == "everyone" and len(self.people or ()) > 1 and (query.never or not query.negated):
            return self._each()
        is_open_ended = query.ask == "whether" or (query.ask == "count" and query.unit not in SUFFIXES)
        if self._is_partly_forgotten and not (is_open_ended and not query.pick and query.what != "emotion"):
            raise NoEvidence(self._forgotten)
        ways = {"whether": self._whether, "count": self._count, "when": self._when, "who": self._who}
        return (query.what == "emotion" and self._feeling()) or ways.get(query.ask, self._what)()

    def found(self) -> list[Happening]:
        query = self.query
        found = select(query, self._cast, self.people, self._during)
        if self.people is None and query.other and query.other.who == "other" and query.relation == "while":
            each_alone = (self.of(replace(query, who=each, pick=None)).found() for each in self._cast.everyone)
            found = sorted((one for each in each_alone for one in each), key=lambda each: each.span.start)
        if query.what in GROUPS and query.other:
            found = [each for each in found if each.type != query.other.what]
        if query.ask == "who":  # each person's first, where they are counted
            firsts = {each.person: each for each in reversed(found)}
            found = [each for each in found if not isinstance(query.pick, int) or firsts[each.person] is each]
        elif query.pick in ("longest", "shortest"):
            return sorted(found, key=_length, reverse=query.pick == "longest")[:1]
        elif isinstance(query.pick, int) and query.unit != "spans" and query.what in STROKED:
            found = [stroke for each in found for stroke in _strokes(each)]
        index = query.pick - 1 if isinstance(query.pick, int) else {"first": 0, "last": -1}.get(query.pick or "")
        return found if index is None else found[index:][:1]

    def amount(self, found: list[Happening]) -> float:
        query, unit, times = self.query, self.query.unit, sum(each.repeats for each in found)
        seconds = sum(each.end - each.start for each in crowded(found, 1))
        if unit in ("percent", "per minute"):
            stays = [
                each.span
                for each in self._cast.stays
                if query.what != "presence" and each.person in (self.people or ())
            ]
            total = sum(max(0, each.overlap(one)) for each in stays or [self._facts.whole] for one in self._during)
            return (100 * seconds if unit == "percent" else 60 * times) / (total or math.inf)
        if unit == "at once":
            return next(count for count in range(len(found) + 1) if not crowded(found, count + 1))
        if unit == "people":
            people = {each.person for each in found}
            is_of_rest = query.never and query.ask == "count"
            return len(self._others(people)) if is_of_rest else len(people - {None}) or len(people)
        if unit == "delay" or query.what == "distance":
            if not found:
                raise NoEvidence("it did not happen" if unit == "delay" else "nobody's distance was measured")
            waited = found[0].span.start - max(self._during[0].start, self._facts.whole.start)
            return waited if unit == "delay" else median(each.details["distance_m"] for each in found)
        if unit == "seconds":
            return fmean(map(_length, found)) if query.pick == "mean" and found else seconds
        return len(found) if unit == "spans" else times

    def _whom(self) -> list[int] | None:
        query, who = self.query, self.query.who
        if who is None or (not self._cast.everyone and who in ("main", "speaker", "everyone")):
            return None
        if isinstance(who, Query):
            people = [each for each in Execution(replace(who, ask="who"), self._cast)._who().people if each]
        else:
            people = self._cast.find(who, self._window)
        if who == "other" and query.other and query.other.who != "other":
            people = [each for each in people if each not in (Execution(query.other, self._cast).people or ())]
        elif who == "other":
            return self._all_but_main(people)
        if not people and (query.ask, query.what) != ("whether", "presence"):
            raise NoEvidence("nobody like that was seen")
        return people

    def _all_but_main(self, people: list[int]) -> list[int]:
        query, main = self.query, self._cast.find("main", self._window)
        if (query.ask, query.what) != ("count", "presence"):
            if len(main) > 1:
                raise NoEvidence("it is not clear who the other one is")
            if query.what in HEARD and any(
                each.person is None for each in self._facts.of("speech", None, self._window)
            ):
                raise NoEvidence("it is not clear whether a voice off screen is meant")
            if len(people) < 2 and query.ask != "whether":
                raise NoEvidence("nobody else was seen")
        return [each for each in people if each not in main[:1]]

    def _stretches(self) -> list[Span]:
        """What comes after something that goes on, such as a stay, comes after its start."""
        query, own = self.query, self._window
        if not query.other or query.relation not in ANCHORS:
            return [own]
        if not (spans := crowded(self.of(query.other).found(), 1)) and (
            query.relation != "while" or query.ask == "what"
        ):
            raise NoEvidence(f"what it refers to did not happen ({query.other})")
        if query.relation == "before":
            spans = [Span(-math.inf, spans[0].start - 0.01)]
        elif query.relation == "after":
            goes_on = spans[0].end > self._facts.whole.end - EDGE_S or query.other.what == "presence" != query.what
            spans = [Span((spans[0].start if goes_on else spans[0].end) + 0.01, math.inf)]
        return [Span(max(a.start, own.start), min(a.end, own.end)) for a in map(widened, spans) if a.overlap(own) > 0]

    def _others(self, people: set[int | None]) -> list[int]:
        here = (each.person for each in self._cast.stays if any(each.span.overlap(one) >= 0 for one in self._during))
        return [each for each in dict.fromkeys(here) if each and each not in people]

    def _is_within(self, amount: float) -> bool:
        low, high = self.query.at_least or 0, math.inf if self.query.at_most is None else self.query.at_most
        return low <= amount <= high if self._is_bounded else amount > 0

    def _floor(self, amount: float, found: list[Happening]) -> float | None:
        """The least that the amount can be, if more may have been missed: beyond `max_people`, or in a run of claps."""
        query = self.query
        if self._is_partly_forgotten:
            return amount
        if query.what == "clap" and query.unit == "times" and found and not (query.negated or query.edge):
            return amount
        crowds = [count for t, count in self._facts.trace.crowds if any(a <= t <= b for a, b in self._during)]
        if not crowds or self.people or query.what in ("speech", "words", "clip") or query.unit in SUFFIXES:
            return None
        is_of_some = query.edge or query.negated or query.between or query.min_s or query.max_s
        if query.what in ("presence", "face") and not (is_of_some or (query.ask == "count" and query.never)):
            return max(amount, *crowds) if not query.at_once else max(amount, max(crowds) >= query.at_once)
        return amount

    def _whether(self) -> Verdict:
        query, found = self.query, self.found()
        if query.unit == "words" and query.pick and query.having:  # is that the last word
            picked = self.of(replace(query, having=None)).found()
            is_so = any(place_in(text, each.details["text"]) >= 0 for each in picked for text in query.having.values())
            return Verdict.of(is_so != query.never, picked)
        if query.pick not in (None, "most", "least", "mean") and self._window != Span() and not self._is_bounded:
            picked = self.of(replace(query, start_s=None, end_s=None)).found()  # is the first smile after 5 s
            is_so = any(self._window.start <= each.span.start <= self._window.end for each in picked)
            return Verdict.of(is_so != query.never, picked)
        if query.pick and self.people and not self._is_bounded and len(self._cast.everyone) > 1:
            winner = self.of(replace(query, ask="who", who=None))._who()
            return Verdict.of(bool(set(winner.people) & set(self.people)) != query.never, winner.evidence, winner.text)
        if self._is_bounded and query.unit in ("seconds", "times") and len({each.person for each in found}) > 1:
            return Verdict.of(bool(self.of(replace(query, never=False))._who().people) != query.never, found)
        amount = self.amount(found) if self._is_bounded else len(found)
        if (floor := self._floor(amount, found)) is not None:
            if self._is_within(floor) != self._is_within(math.inf) or floor < (query.at_least or 0):
                raise NoEvidence(
                    "claps are not counted one by one"
                    if query.what == "clap" and found
                    else self._forgotten
                    if self._is_partly_forgotten
                    else "more people were there than max_people"
                )
            amount = floor
        remark = self._count().text if self._is_bounded else None
        return Verdict.of(self._is_within(amount) != query.never, found or self._cast.stays, remark)

    def _count(self) -> Amount:
        query, found = self.query, self.found()
        if self._is_bounded and query.ask == "count":  # how many people stayed over a minute
            people = self._who().people
            return Amount(str(len(people)), [each for each in found if each.person in people], len(people))
        amount, unit = self.amount(found), "metres" if query.what == "distance" else query.unit
        if (floor := self._floor(amount, found)) is not None:
            return Amount(f"at least {floor}", found, floor, is_floor=True)
        return self._told(amount, unit, found)

    def _share(self) -> Amount:
        counted, everyone = self.of(replace(self.query, unit="people")).finding(), self._others(set())
        if self.query.ask != "count" or not isinstance(counted, Amount) or counted.is_floor or not everyone:
            raise NoEvidence("the people can't all be counted")
        return self._told(min(100, 100 * counted.value / len(everyone)), "percent", list(counted.evidence))

    def _told(self, amount: float, unit: str, found: list[Happening]) -> Amount:
        if unit not in SUFFIXES:
            return Amount(str(amount), found, amount, amount // 3)
        whole = {"percent": 100, "seconds": self._facts.whole.end - self._facts.whole.start}.get(unit)
        text = f"{amount:.{0 if unit == 'percent' else 1}f}{SUFFIXES[unit]}"
        return Amount(text, found, amount, 1 + amount / 2, whole=whole)

    def _when(self) -> Times:
        spans = crowded(found := self.found(), 1)
        return Times(", ".join(map(str, spans)) or "never", found, spans)

    def _who(self) -> Somebody:
        query, found, is_least = self.query, self.found(), self.query.pick in ("least", "shortest")
        theirs = {each.person: [one for one in found if one.person == each.person] for each in found}
        shares: dict[int | None, float]
        if query.what in GROUPS and query.pick in RANKS and not found:
            raise NoEvidence("nobody did anything of the kind that readroom can tell")
        if query.what == "emotion" and query.pick in ("most", "least"):
            strengths = {each: self._feelings(each).strength(self._label) for each in self._others(set())}
            shares = {person: math.exp(-each if is_least else each) for person, each in strengths.items()}
        elif is_least:
            shares = {each: 1 / (1 + self.amount(theirs.get(each, []))) for each in self._others(set())}
        elif query.pick in RANKS:
            shares = {person: self.amount(each) + 0.01 for person, each in theirs.items()}
        else:
            shares = {
                person: sum(map(weight, each))
                for person, each in theirs.items()
                if not self._is_bounded or self._is_within(self.amount(each))
            }
            shares = dict.fromkeys(self._others(set(shares)), 1.0) if query.never else shares
        shares = {person: each / max(shares.values()) for person, each in shares.items()}
        least = 1 if query.pick else 0.25 if query.what == "speech" and self._window != Span() else 0
        return self._named([person for person, share in shares.items() if share >= least], found, shares)

    def _named(self, people: Sequence[int | None], found: list[Happening], shares: dict[int | None, float]) -> Somebody:
        text = " and ".join(map(self._facts.name, people)) or "nobody"
        return Somebody(text, found, shares, list(people), not self.query.pick)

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
        stays = select(Query("when", "presence"), self._cast, self.people, self._during)
        return bool(found) and 2 * sum(map(_length, found)) >= sum(map(_length, stays))

    def _detail(self, happening: Happening) -> str | None:
        if self.query.ask == "place":
            return self._facts.place(happening.person) if happening.person in self._facts.observations else None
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
            if (is_so := all(each.text.startswith("yes") for each in findings.values())) and self._facts.trace.crowds:
                raise NoEvidence("more people were there than max_people")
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
                a, b = (each._feelings().strength(each._label) for each in (this, other))
            lead = a - b if query.relation == "more than" else b - a
            if query.ask == "whether":
                return Verdict.of((lead > 0 and self._is_within(lead)) != query.never, mine + theirs)
            if lead < 0:
                raise NoEvidence("it is the other way round")
            return self._told(lead, query.unit, mine + theirs)
        if query.relation in ("and", "or") and (query.ask == "who" or query.unit == "people") and not query.pick:
            ours, others = (set(each._who().people) for each in (this, other))
            kept = ours & others if query.relation == "and" else ours | others
            people = [each for each in self._cast.everyone if each in kept]
            found = [each for each in mine + theirs if each.person in people]
            if query.ask == "who":
                return self._named(people, found, dict.fromkeys(people, 1.0))
            if query.ask == "count" and not self._facts.trace.crowds:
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

    def _feelings(self, person: int | None = None) -> Feelings:
        during, whole = (
            max(self._during, key=lambda each: each.end - each.start, default=self._window),
            self._facts.whole,
        )
        span = None if during == Span() else Span(max(during.start, whole.start), min(during.end, whole.end))
        person = person or (self.people[0] if self.people else self._facts.trace.main_person(*during))
        return Feelings(self._facts, person, span)

    def _feeling(self) -> Finding | None:
        """What the overall reading answers. The rest is for the emotion events."""
        query, label = self.query, self._label
        if query.ask == "what":
            return self._feelings().which()
        if query.ask == "when" and query.pick in ("most", "least"):
            return self._feelings().peak(label, query.pick == "least")
        if query.ask == "change" or (query.edge and not label and query.ask in ("when", "whether")):
            course = self._feelings().course()
            turns = [Span(t := course.evidence[1].span.start, t)] * course.text.startswith("from")
            if query.ask == "when":
                return Times(", ".join(map(str, turns)) or "never", course.evidence, turns)
            return (
                course
                if query.ask == "change"
                else Verdict.of(bool(turns) != query.never, course.evidence, course.text)
            )
        if query.ask == "whether" and not (query.negated or query.edge or query.pick or self._is_bounded):
            overall = self._feelings().which()
            held = [each for each in self.found() if self._is_borne_out(each)] if label and label != "neutral" else []
            is_so = bool(held) or (covers(label, overall.text) if label else overall.text != "neutral")
            return Verdict.of(is_so != query.never, [*overall.evidence, *held], None if is_so else overall.text)
        return None

    def _is_borne_out(self, felt: Happening) -> bool:
        """An event has only the evidence that came before it, and a reading afterwards has all of its stretch's."""
        try:
            return covers(self._label or "", Feelings(self._facts, felt.person, felt.span).which().text)
        except NoEvidence:
            return True


def _strokes(spell: Happening) -> list[Happening]:
    parts = (spell.span.part(index / spell.repeats, (index + 1) / spell.repeats) for index in range(spell.repeats))
    return [replace(spell, span=part, repeats=1) for part in parts]


def _length(happening: Happening) -> float:
    return happening.span.end - happening.span.start
