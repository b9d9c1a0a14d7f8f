"""Decides which measurement, if any, settles a question."""

import re

from readroom.questions import literals
from readroom.questions.facts import Facts, NoEvidence, Span
from readroom.questions.feelings import Feelings
from readroom.questions.findings import Amount, Finding, Times, Verdict
from readroom.questions.lookups import Lookups
from readroom.questions.query import BACKGROUND, SURE, Query
from readroom.questions.summary import summarize
from readroom.questions.vocabulary import DOINGS

ACCOUNT_CHARS = 1000
QUOTED = re.compile(
    r"[\"\u201c](.+)[\"\u201d]|\b(?:say|said|mention|mentioned|word|words) (?!anything|something|a word)(.+)"
)
WEAKEST = r"weak\w*|mild\w*|less|least|calm(er|est)|subdued"


def measure(query: Query, facts: Facts) -> Finding | None:
    """None if it is not such a question. Raises `NoEvidence` if it is, and can't be answered."""
    is_about_looks = query.mentions("looks", SURE) and not query.mentions("emotion", SURE)
    if query.form == "why" or (is_about_looks and query.doing in (None, *BACKGROUND)):
        return None
    if query.people == []:
        raise NoEvidence("nobody like that was seen")
    if query.during and query.during.start > facts.whole.end + 1:
        raise NoEvidence(f"the stream ends at {facts.whole.end:.1f} s")
    lookups = Lookups(query, facts)
    routes = (_head_count, _sync, _feeling, _distance, _what, _words_said, _event, _whole)
    return next(filter(None, (route(query, facts, lookups) for route in routes)), None)


def _head_count(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    if query.doing not in (None, "presence") or not query.mentions("people", SURE - 0.1):
        return None
    if query.form == "count":
        return lookups.count("presence")
    stated = re.search(r"\b((more|fewer|less) than |at least )?\w+ (people|persons?|faces?)\b|\balone\b", query.text)
    if query.form == "whether" and stated and not query.people and literals.number_in(stated[0]) is not None:
        found = lookups.count("presence")
        is_true = Amount("", [], found.value).matches(stated[0]) is not None
        return Verdict(f"{'yes' if is_true else 'no'}, {found.text}", found.evidence, is_true)
    return None


def _sync(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    is_asked = query.form == "whether" or (query.form == "what" and query.topics["sync"] > query.topics["words"])
    fits = is_asked and query.mentions("sync", SURE - 0.05) and query.options_are in (None, "whether")
    return lookups.sync() if fits else None


def _feeling(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    form, offers_feelings = query.form, query.options_are in ("emotion", "change")
    doing = None if query.doing in BACKGROUND else query.doing
    is_named = offers_feelings or query.feeling or query.mentions("emotion", SURE - 0.1)
    is_intensity = query.mentions("intensity", SURE - 0.1 if is_named or form == "when" else SURE)
    is_implied = (is_intensity and form in ("when", "who", "what")) or (
        form == "what" and query.mentions("change", SURE) and not (query.options_are or doing or query.unknown)
    )
    is_a_doing = doing and query.mentions(doing, SURE) and form != "what" and not offers_feelings
    if not (is_named or is_implied) or is_a_doing or query.options_are == "action":
        return None
    is_course = query.options_are == "change" or (query.mentions("change", SURE - 0.05) and not offers_feelings)
    feelings = Feelings(facts, lookups.person, None if is_course or form == "when" else query.during)
    if form == "who":
        return feelings.who(query.feeling)
    if form == "when" and not is_intensity:
        if query.feeling and not query.options_are:
            return lookups.when("emotion")
        if is_course and not query.feeling and not query.says("half"):
            course = feelings.course()
            turns = [Span(t := course.evidence[1].span.start, t)] * course.text.startswith("from")
            return Times(", ".join(map(str, turns)) or "never", course.evidence, turns)
    if form == "when" or (is_intensity and not offers_feelings and query.options_are != "whether"):
        return feelings.peak(query.feeling, query.says(WEAKEST) and query.feeling != "neutral")
    if form == "whether" and not offers_feelings:
        if query.feeling and not query.says("or"):
            return feelings.whether(query.feeling)
        return feelings.changes() if is_course else feelings.which()
    if form in ("count", "duration"):
        return (lookups.count if form == "count" else lookups.duration)("emotion") if query.feeling else None
    return feelings.course() if is_course else feelings.which()


def _distance(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    fits = query.mentions("distance", SURE + 0.05) and query.form not in ("when", "who")
    return lookups.distance() if fits else None


def _what(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    is_choice = query.says("or") and sum(query.mentions(kind, SURE + 0.1) for kind in DOINGS.keys() - BACKGROUND) > 1
    if query.options_are == "action" or (query.form == "whether" and is_choice and not query.options_are):
        return lookups.actions()
    if query.form != "what":
        return None
    if query.says("which hand|what hand|which arm") and query.doing:
        return lookups.hand(query.doing)
    if query.mentions("sentiment", SURE):
        return lookups.sentiment()
    is_action = query.mentions("action", SURE - 0.05) or (query.says("do|up to") and not query.unknown)
    is_words = query.mentions("words", SURE - 0.1) or (query.mentions("speech", SURE) and query.says("hear|heard"))
    is_one_thing = any(query.says(f"(what|which) {word}") for word in query.unknown)  # as in "which city is named"
    if is_words and not is_one_thing and query.topics["words"] >= is_action * query.topics["action"]:
        return lookups.quote()
    if query.says("where") and query.doing not in (None, "presence"):
        return lookups.when(str(query.doing))
    return lookups.actions() if is_action else None


def _words_said(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    quoted = QUOTED.search(query.text) if query.form == "whether" and query.mentions("words", SURE) else None
    return lookups.was_said(quoted[1] or quoted[2]) if quoted and query.doing in (None, *BACKGROUND) else None


def _event(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    ways = {"count": lookups.count, "duration": lookups.duration, "when": lookups.when, "who": lookups.who}
    doing = query.doing or ("presence" if query.form == "who" and query.says("here|there") else None)
    if query.form == "whether" and doing and not (doing in BACKGROUND and query.unknown):
        return lookups.whether(doing)  # but "is the speaker tall" is not asking whether anyone speaks
    return ways[query.form](doing) if doing and query.form in ways else None


def _whole(query: Query, facts: Facts, lookups: Lookups) -> Finding | None:
    if query.unknown or not query.says("clip|video|recording|scene|footage|summary"):
        return None
    if query.form == "duration":
        return Amount(f"{(seconds := facts.whole.end - facts.whole.start):.1f} s", [], seconds, 1 + seconds / 4)
    is_asked = query.form == "what" and query.says(r"summar\w+|describe") and not query.options_are
    return Finding(summarize(facts, ACCOUNT_CHARS), facts.of("presence")) if is_asked else None
