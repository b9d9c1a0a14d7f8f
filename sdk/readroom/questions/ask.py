"""Answers a question: parses it, runs the query, and chooses among the options."""

from collections.abc import Sequence
from dataclasses import replace

from readroom.core import extras, validation
from readroom.core.errors import InputError
from readroom.core.events import BUILT_IN
from readroom.language.model_cache import ModelCache
from readroom.questions.answer import Answer
from readroom.questions.choice import choose
from readroom.questions.executor import TOPICS, Execution
from readroom.questions.facts import Facts, NoEvidence, Span
from readroom.questions.findings import Option
from readroom.questions.literals import CLOCK
from readroom.questions.meaning import SMALL_WORDS, Meaning, stem, words_of
from readroom.questions.parser import parse
from readroom.questions.people import PersonResolver
from readroom.questions.query import Query
from readroom.questions.reasoned import reason
from readroom.questions.scanner import Slots, scan
from readroom.questions.vocabulary import LOOKS

MOST_TEXT_CHARS = 4000
MOST_OPTIONS = 64
MIN_TOPIC_SIMILARITY = 0.55  # above this, "food" was not said but "rice" was, so a plain no would mislead
UNSPECIFIC_TOPICS = ("clip", "presence", "action", "speech", "words")


def ask(
    facts: Facts, model_cache: ModelCache, question: str | Query, options: Sequence[str] | None, person: int | None
) -> Answer:
    """Returns the answer to a question about `facts`. `Timeline.ask` describes the arguments."""
    offered, meaning = _checked_options(question, options), Meaning(model_cache)
    query, own = parse(question, offered, facts, meaning) if isinstance(question, str) else (Query.of(question), [])
    if query.what not in (known := {*BUILT_IN, *facts.trace.types, *TOPICS, "refused"}):
        raise InputError(f"there is no {query.what!r} to ask about. {validation.suggest(query.what, known, 'name')}")
    if person is not None:
        other = query.other and replace(query.other, who=person if query.other.who == query.who else query.other.who)
        query = Query.of(replace(query, who=person, other=other))
    is_dated = any(each.at for each in facts.trace.events[:1])
    try:
        if query.what == "refused":
            raise NoEvidence("readroom does not guess at age, gender, ethnicity or health")
        if isinstance(question, str) and (clock := CLOCK.search(question)) and is_dated:
            raise NoEvidence(f"{clock[0]} could be a time of day; give seconds of the stream, or use `readroom visits`")
        if query.unread:
            answer = _answer_by_language_model(query, PersonResolver(facts), model_cache, question, offered)
        else:
            answer = _answer_by_measuring(query, PersonResolver(facts), meaning, offered or own)
    except NoEvidence as missing:
        answer = Answer.unknown(str(missing))
    return replace(answer, understood=query)


def _checked_options(question: object, options: Sequence[str] | None) -> list[str]:
    """Checks the question and the options, and returns the options sorted, so that their order can't matter."""
    if not isinstance(question, Query | dict) and not (isinstance(question, str) and question.strip()):
        raise InputError(f"the question must be some text or a Query, not {question!r}")
    if isinstance(options, str) or not all(isinstance(each, str) and each.strip() for each in options or ()):
        raise InputError(f"options must be a list of texts, none of them blank, not {options!r}")
    offered = sorted(set(options or ()))
    if len(offered) > MOST_OPTIONS or max(map(len, [str(question), *offered])) > MOST_TEXT_CHARS:
        raise InputError(f"give at most {MOST_OPTIONS} options, and at most {MOST_TEXT_CHARS} characters in each text")
    return offered


def _answer_by_measuring(query: Query, resolver: PersonResolver, meaning: Meaning, offered: Sequence[str]) -> Answer:
    """Runs a fully understood query.

    Where "she" could be several people, their answers must agree, or only one of them must have done it.
    """
    options = [Option(each, Slots(scan(each, resolver.facts, meaning)), resolver, meaning) for each in offered]
    execution = Execution(query, resolver)
    if (text := (query.having or {}).get("topic")) and not execution.found():
        said = {word for each in resolver.facts.words or () for word in words_of(each.details["text"])} - {text}
        own = set(words_of(text)) - SMALL_WORDS
        if akin := [
            each for each in sorted(said) if each in own or meaning.similarity(text, each) >= MIN_TOPIC_SIMILARITY
        ]:
            raise NoEvidence(f"{text!r} was not heard, but {akin[0]!r} was")
    people = execution.people or []
    if len(people) < 2 or query.who in ("everyone", "other") or query.ask == "who":
        return choose(execution, options)
    meant = [Execution(query, resolver, [each]) for each in people]
    if query.ask not in ("whether", "what", "change"):
        meant = [each for each in meant if each.found()] or meant
    answers = [choose(each, options) for each in meant]
    if len({str(each.answer).split(",")[0] if query.ask == "whether" else each.answer for each in answers}) > 1:
        raise NoEvidence(f"it depends on who is meant: {' or '.join(map(resolver.facts.name, people))}")
    return answers[0]


def _answer_by_language_model(
    query: Query, resolver: PersonResolver, models: ModelCache, question: object, options: Sequence[str]
) -> Answer:
    """Handles a query with unread words.

    The language model may find the answer in what was said or in a picture, but never stands in for a measurement.
    """
    facts, unread = resolver.facts, ", ".join(map(repr, query.unread))
    is_why, sees = "why" in query.unread, bool(facts.trace.pictures)
    if not sees and query.what != "words" and set(map(stem, words_of(unread))) & set(map(stem, LOOKS.split())):
        raise NoEvidence("readroom measures what people do, and not how things look; give it a vision model for that")
    misread = NoEvidence(f"these words were not understood: {unread}")
    if not isinstance(question, str) or not (is_why or sees or query.what in UNSPECIFIC_TOPICS):
        raise misread
    extras.require("language", f"measurements do not account for {unread}, so this question")
    if models.has_default_chat and (query.ask != "what" or query.never or (is_why and not options)):
        raise misread
    people = Execution(query, resolver).people or []
    span = facts.whole if query.start_s is None else Span(query.start_s, query.end_s or facts.whole.end)
    answer = reason(models, facts, question, options, people[0] if len(people) == 1 else None, span, is_why)
    return answer if answer.answer else replace(answer, reason=f"{misread}, and {answer.reason}")
