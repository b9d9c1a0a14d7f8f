"""Sends a question to whatever can answer it."""

from collections.abc import Sequence
from dataclasses import replace

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.language.model_cache import ModelCache
from readroom.questions.answer import Answer
from readroom.questions.facts import Facts, NoEvidence
from readroom.questions.findings import Finding
from readroom.questions.meaning import Meaning
from readroom.questions.measured import measure
from readroom.questions.query import SURE, understand
from readroom.questions.reasoned import reason

LONGEST_CHARS, MOST_OPTIONS = 4000, 64
GUESSES = (
    r"how many (men|women|males|females|children|kids|adults)\b(?! and)|(is|are|was|looks?|seems?|sounds?)\b.* "
    r"(an? (child|kid|adult|teenager|man|woman|boy|girl)|"
    r"(fe)?male|old(er)?|young(er)?|elderly|depressed|sick|ill)(?=\W*$)"
)


def ask(
    facts: Facts, model_cache: ModelCache, question: str, options: Sequence[str] | None, person: int | None
) -> Answer:
    offered = _checked(question, options)
    meaning = Meaning(model_cache.sentences)
    try:
        query = understand(question, offered, facts, meaning)
        if person is not None:
            query = replace(query, people=[person] if person in facts.observations else [])
        if query.mentions("refused", SURE + 0.05) or query.says(GUESSES):
            return Answer.unknown("readroom does not guess at age, gender, ethnicity or health")
        if finding := measure(query, facts):
            return _choose(finding, offered, facts, meaning)
    except NoEvidence as missing:
        return Answer.unknown(str(missing))
    if query.mentions("looks", SURE) and not facts.trace.pictures:
        return Answer.unknown(
            "readroom measures what people do, and not how things look; give it a vision model for that"
        )
    if query.mentions("identity", SURE + 0.1) and not facts.words:
        return Answer.unknown("readroom does not recognize people")
    extras.require("language", "this question is not one that measurements answer, so it")
    return reason(model_cache.chat, facts, meaning, query, question, offered)


def _checked(question: str, options: Sequence[str] | None) -> list[str]:
    """The options, sorted: whatever order they came in, everything after this sees the same."""
    if not isinstance(question, str) or not question.strip():
        raise InputError(f"the question must be some text, not {question!r}")
    if isinstance(options, str) or not all(isinstance(each, str) and each.strip() for each in options or ()):
        raise InputError(f"options must be a list of texts, none of them blank, not {options!r}")
    offered = sorted(set(options or ()))
    if len(offered) > MOST_OPTIONS or max(map(len, [question, *offered])) > LONGEST_CHARS:
        raise InputError(f"give at most {MOST_OPTIONS} options, and at most {LONGEST_CHARS} characters in each text")
    return offered


def _choose(finding: Finding, options: Sequence[str], facts: Facts, meaning: Meaning) -> Answer:
    evidence = [each.to_dict() for each in finding.evidence]
    fits = {option: fit for option in options if (fit := finding.fit(option, facts, meaning)) is not None}
    if options and not fits:
        return Answer(None, evidence, None, f"no option fits what was measured, which is: {finding.text}")
    return Answer(max(fits, key=fits.__getitem__) if options else finding.text, evidence, "measurement")
