"""Picks the option that fits what a query found, or else the one that says something true."""

import re
from collections.abc import Sequence
from dataclasses import replace

from readroom.questions.answer import Answer
from readroom.questions.executor import Execution
from readroom.questions.facts import NoEvidence
from readroom.questions.findings import NO, SAME, EmotionFinding, Finding, Option, Quote, Verdict
from readroom.questions.parser import parse
from readroom.questions.quotes import place_in
from readroom.questions.scope import RANKING_PICKS, weight
from readroom.questions.selection import GROUPS
from readroom.questions.vocabulary import EVENT_WORDINGS

MIN_ACTION_SIMILARITY = 0.6  # for an option with unknown words to be taken as a known action
LAST_RESORT = -1e6  # the score of "none of these", which wins only if no other option is true
ALL_OF_THESE = r"(he does |she does )?(both|all three|all)( of (these|them|the above)| at once)?\.?"


def choose(execution: Execution, options: Sequence[Option]) -> Answer:
    """Returns the answer to a query: its finding in words or, given options, the one that fits the finding."""
    query = execution.query
    if query.ask == "when" and query.pick in ("most", "least") and query.what != "emotion":
        return _choose_fullest_span(execution, options)
    finding = execution.finding()
    evidence = [each.to_dict() for each in finding.evidence]
    if not options and query.never and query.ask in ("what", "side", "direction", "place", "change"):
        raise NoEvidence("what is not so can only be picked from options")
    if not options:
        return Answer(finding.text, evidence, "measurement")
    if len(best := _best(options, _fits(execution, finding, options))) != 1:
        best = _truest_statements(execution, finding, best or options) or best
    if len(best) > 1 and isinstance(finding, Verdict) and query.ask == "whether" and not (query.never or query.other):
        count = execution.of(replace(query, ask="count")).finding()  # "yes, once" or "yes, several times"
        best = _best(best, [None if "timed" in each.slots else count.fit(each) for each in best]) or best
    if len(best) == 1:
        return Answer(best[0].text, evidence, "measurement")
    cause = "several options fit" if best else "no option fits"
    return Answer(None, evidence, None, f"{cause} what was measured, which is: {finding.text}")


def _choose_fullest_span(execution: Execution, options: Sequence[Option]) -> Answer:
    """Answers "when does he nod most?" with the offered span that holds the most of it, or the least."""
    query = execution.query
    spans = {each.text: each.span for each in options if each.span}
    if len(spans) < 2:
        return choose(execution.of(replace(query, pick="longest" if query.pick == "most" else "shortest")), options)
    parts = {text: execution.of(replace(query, pick=None, start_s=a, end_s=b)) for text, (a, b) in spans.items()}
    amounts = {text: each.amount(each.found()) for text, each in parts.items()}
    best = [text for text, each in amounts.items() if each == (max if query.pick == "most" else min)(amounts.values())]
    best = best if len(best) == 1 else [each.text for each in options if each.says(SAME)]
    evidence = [each.to_dict() for each in execution.found()]
    return Answer(best[0], evidence, "measurement") if len(best) == 1 else Answer(None, evidence, None, "it is a tie")


def _fits(execution: Execution, finding: Finding, options: Sequence[Option]) -> Sequence[float | None]:
    """Returns how well each option fits the finding, with None for one that is ruled out."""
    query, fits = execution.query, [finding.fit(each) for each in options]
    if isinstance(finding, Quote) and query.pick in ("first", "last") and len(options) > 1:
        said = execution.of(replace(query, pick=None)).finding().text
        if min(places := [place_in(each.text, said) for each in options]) >= 0:  # all were said, so it asks their order
            return [each if query.pick == "last" else -each for each in places]
    return [-(each or 0) for each in fits] if isinstance(finding, Quote | EmotionFinding) and query.never else fits


def _truest_statements(execution: Execution, finding: Finding, options: Sequence[Option]) -> list[Option]:
    """Returns the best of the options when each is read as a statement. "All of these" wins if several are true."""
    truths = [_truth(execution, finding, each) for each in options]
    both = [each for each in options if re.fullmatch(ALL_OF_THESE, each.text.lower())]
    are_true = [each for each in truths if each not in (None, LAST_RESORT)]
    return both if both and len(are_true) > 1 and type(finding) is Finding else _best(options, truths)


def _best(options: Sequence[Option], fits: Sequence[float | None]) -> list[Option]:
    """Returns the options that share the highest score."""
    most = max((each for each in fits if each is not None), default=None)
    return [option for option, fit in zip(options, fits) if fit is not None and fit == most]


def _truth(execution: Execution, finding: Finding, option: Option) -> float | None:
    """Scores a statement, such as "he nods", about the people and the time in question.

    The score is None if the statement is false or can't be read, and otherwise higher the more prominent its evidence
    is.
    """
    query, is_open = execution.query, type(finding) is Finding
    if option.says(NO) and not option.slots.keys() & {"what", "speech", "label", "seen", "looks", "does", "bounds"}:
        return LAST_RESORT if is_open else None
    if not is_open and option.slots.keys() & {"bounds", "window"} and not option.slots.keys() & {"what", "no", "who"}:
        return None  # a number or a time that did not fit
    text = f"head moves {option.text}" if query.what == "head_gesture" and "what" not in option.slots else option.text
    claim = parse(text, [], option.resolver.facts, option.meaning, query)[0]
    if claim.unread and is_open and "no" not in option.slots:
        near = option.meaning.whole(option.text, EVENT_WORDINGS)
        kind = option.slots.get("what") or ("speech" if "speech" in option.slots else max(near, key=near.__getitem__))
        claim = (
            replace(query, what=kind, pick=None, never=False) if near.get(kind, 0) >= MIN_ACTION_SIMILARITY else claim
        )
    is_empty = claim.what == "words" and not claim.having  # an option that is a word says nothing
    if claim.unread or is_empty or claim.what == "refused" or (claim.what == query.what in GROUPS and not claim.never):
        return None
    if query.relation in ("while", "before", "after") and not claim.relation:
        claim = replace(claim, relation=query.relation, other=query.other)
    try:
        if is_open and query.pick in RANKING_PICKS and claim.relation == query.relation and claim.what != "emotion":
            is_rest = claim.negated != claim.never
            timed = execution.of(replace(claim, ask="count", unit="seconds", negated=is_rest, never=False, pick=None))
            seconds = timed.amount(found := timed.found())
            return (seconds if found else None) if query.pick in ("most", "longest") else -seconds
        verdict = execution.of(replace(claim, ask="whether")).finding()
    except NoEvidence:
        return None
    if not isinstance(verdict, Verdict) or verdict.is_true == (query.never and is_open):
        return None
    if query.pick in ("first", "last") and is_open and verdict.evidence:
        return -verdict.evidence[0].span.start if query.pick == "first" else verdict.evidence[-1].span.start
    return sum(map(weight, verdict.evidence)) * (2 if claim.relation or claim.negated else 1)
