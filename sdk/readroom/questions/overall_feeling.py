"""Questions about emotion that a reading of the whole stretch answers."""

from readroom.questions.facts import Happening, NoEvidence, Span
from readroom.questions.feelings import Feelings
from readroom.questions.findings import Finding, Times, Verdict
from readroom.questions.scope import Scope
from readroom.questions.selection import covers


def overall_feeling(scope: Scope) -> Finding | None:
    """None if it is for the emotion events to answer."""
    query, label = scope.query, scope.label
    if query.ask == "what":
        return scope.feelings().which()
    if query.ask == "when" and query.pick in ("most", "least"):
        return scope.feelings().peak(label, query.pick == "least")
    if query.ask == "change" or (query.edge and not label and query.ask in ("when", "whether")):
        course = scope.feelings().course()
        turns = [Span(t := course.evidence[1].span.start, t)] * course.text.startswith("from")
        if query.ask == "when":
            return Times(", ".join(map(str, turns)) or "never", course.evidence, turns)
        return course if query.ask == "change" else Verdict.of(bool(turns) != query.never, course.evidence, course.text)
    if query.ask == "whether" and not (query.negated or query.edge or query.pick or scope.is_bounded):
        overall = scope.feelings().which()
        held = [each for each in scope.found() if _is_borne_out(scope, each)] if label and label != "neutral" else []
        is_so = bool(held) or (covers(label, overall.text) if label else overall.text != "neutral")
        return Verdict.of(is_so != query.never, [*overall.evidence, *held], None if is_so else overall.text)
    return None


def _is_borne_out(scope: Scope, felt: Happening) -> bool:
    """An event has only the evidence that came before it, and a reading afterwards has all of its stretch's."""
    try:
        return covers(scope.label or "", Feelings(scope.facts, felt.person, felt.span).which().text)
    except NoEvidence:
        return True
