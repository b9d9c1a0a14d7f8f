"""Whether sound and lips are in sync."""

from statistics import median

from readroom.questions.facts import Happening, NoEvidence, Span
from readroom.questions.findings import Verdict
from readroom.questions.people import PersonResolver
from readroom.questions.query import Query
from readroom.questions.selection import select

MAX_OFFSET_S, AFTER_SPEECH_S = 0.2, 0.5


def lip_sync(query: Query, cast: PersonResolver, during: list[Span]) -> Verdict:
    """By the mouth that matches best, as each stretch of speech ends."""
    measured = []
    for speech in select(Query("when", "speech"), cast, None, during):
        start, end = speech.span
        near = (each for each in cast.facts.trace.observations if start <= each.t <= end + AFTER_SPEECH_S)
        if latest := {each.person: each.lip_sync for each in near if each.lip_sync}:
            person = speech.person if speech.person in latest else max(latest, key=lambda each: latest[each].match)
            measured.append(Happening("lip_sync", person, speech.span, vars(latest[person])))
    if not measured:
        raise NoEvidence("no mouth was seen while there was speech")
    offset_s = median(abs(each.details["offset_s"]) for each in measured)
    in_sync = offset_s <= MAX_OFFSET_S
    told = "sound and lips are in sync" if in_sync else f"sound and lips are {offset_s:.1f} s out of sync"
    if query.ask != "whether":
        return Verdict(told, measured, in_sync)
    return Verdict.of(in_sync == (query.negated == query.never), measured, told)
