"""Answers a benchmark's items with readroom's own models."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from readroom.behavior.model import CIRCUMPLEX, probabilities
from readroom.behavior.overall import overall_logits
from readroom.behavior.reader import WORDS_WEIGHT
from readroom.core import extras
from readroom.core.errors import InputError, MissingExtra
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.datasets.tables import plain
from readroom.evaluation import drawn_box
from readroom.evaluation.case import Case, Reply
from readroom.evaluation.perception import Perceived
from readroom.language.adapter import WORDS_ADAPTER, Adapter
from readroom.language.model_cache import ModelCache
from readroom.language.understanding import Logits, Understanding
from readroom.questions.facts import Facts
from readroom.questions.findings import EmotionFinding, Option
from readroom.questions.meaning import Meaning
from readroom.questions.people import PersonResolver
from readroom.questions.scanner import scan

CLINICAL_TASKS = ("anxiety", "depression", "ptsd")
MIN_SHARE_OF_BEST_FIT = 0.5  # for an option to be given too, where several may be right
MOST_LABELS = 3
MOST_QUESTION_CHARS = 2000  # the question itself comes last, after any instructions
LAST_LATIN_CODE_POINT = 0x24F
VALENCE_WEIGHT = 0.7  # of face and voice, where the words have a weight of 1
SENTIMENT_STRENGTHS = {
    "very strong": 1.0,
    "strong": 0.85,
    "highly": 0.85,
    "weak": 0.25,
    "": 0.6,
}  # of a sentiment, from 0 to 1


class OwnSolver:
    """Answers labels from the emotion model and the adapters, and questions through `Timeline.ask`."""

    def __init__(self, options: Options) -> None:
        self._options, self._model_cache = options, ModelCache.shared(options.language_model, options.projector)

    @cached_property
    def _adapters(self) -> list[Adapter]:
        uses_ours = extras.has("language") and not self._options.commercial
        paths = [WORDS_ADAPTER if uses_ours else None, self._options.adapter]
        return [Adapter.load(path) for path in paths if path]

    def __call__(self, case: Case) -> Reply:
        own = self._adapters[-1].tasks if self._options.adapter else {}
        offered = set(map(plain, case.options))
        task = next((name for name, labels in own.items() if name == case.kind or set(labels) == offered), case.kind)
        if task in CLINICAL_TASKS and task not in own:
            return Reply(None, reason=f"readroom makes no clinical judgement; supply an adapter for the task {task}")
        if task not in (*own, "question", "emotion", "label", "sentiment", "sarcasm"):
            return Reply(None, reason=f"there is no head for {task}; `readroom train --task {task}` fits one")
        perceived = case._perceived()
        question, person = _person_meant(case.question, perceived)
        if task == "question":
            return _answer_question(case, question, person)
        person = perceived.trace.main_person() if person is None else person
        words, seen = self._read(case, perceived), overall_logits(perceived.trace, person)
        if task in own or task == "sarcasm":
            return _answer_by_head(case, task, words)
        if task == "sentiment" or (task == "label" and offered <= {"negative", "neutral", "positive"}):
            chances = {} if seen is None else dict(zip(perceived.trace.labels, probabilities(seen)))
            return _sentiment(case, words, chances)
        return self._emotion(case, perceived, words, seen)

    def _read(self, case: Case, perceived: Perceived) -> Logits:
        """Returns the adapters' logits for the item's transcript, or else for the words that were heard."""
        heard = [each.to_dict() for each in perceived.trace.events if each.type == "transcript"]
        text = case.words or " ".join(each["text"] for each in heard)
        if not self._adapters or not (text or perceived.descriptors):
            return {}
        language = heard[0]["language"] if heard and not case.words else "en" if _is_latin(text) else "other"
        understand = Understanding(self._model_cache, self._adapters)
        for each in case.earlier:
            understand.remember(each)
        return understand(text, language, perceived.descriptors, 0, 0)

    def _emotion(self, case: Case, perceived: Perceived, words: Logits, seen: Floats | None) -> Reply:
        """Picks the options that best fit the emotion in the face, the voice and the words together."""
        labels, said = perceived.trace.labels, words.get("emotion", {})
        if said.keys() == set(labels):
            read = np.array([said[label] for label in labels])
            is_neutral = labels[int(read.argmax())] == "neutral"
            if seen is None:
                seen = read
            elif not is_neutral:
                seen = seen + WORDS_WEIGHT * read
        if seen is None:
            return Reply(None, reason="no face, voice or words could be read")
        feeling, facts, meaning = EmotionFinding("", [], seen), Facts(perceived.trace), Meaning(self._model_cache)
        fits = {
            option: feeling.fit(Option(option, {}, PersonResolver(facts), meaning)) or 0.0
            for option in sorted(case.options)
        }
        ranked = sorted(fits, key=lambda option: -fits[option])
        if not ranked or not fits[ranked[0]]:
            return Reply(None, reason="none of the options is one of the model's labels, or means one")
        best = ranked[: MOST_LABELS if case.several else 1]
        chosen = [each for each in best if fits[each] >= MIN_SHARE_OF_BEST_FIT * fits[ranked[0]]]
        return Reply(chosen, fits[ranked[0]] / sum(fits.values()))


def _person_meant(question: str, perceived: Perceived) -> tuple[str, int | None]:
    """Returns the question without its mention of a drawn box, and the id of the person whom it is about."""
    trace, mention = perceived.trace, drawn_box.MENTION.search(question)
    if mention:
        person = drawn_box.marked_person(perceived.marks, (mention["colour"] or "").lower() or None, trace.observations)
        if person or len({each.person for each in trace.observations}) == 1:
            return drawn_box.MENTION.sub("", question), person or None
    facts = Facts(trace)
    named = [each.tags["who"] for each in scan(question[-MOST_QUESTION_CHARS:], facts, None) if "who" in each.tags]
    people = (
        PersonResolver(facts).find(named[0])
        if len(named) == 1 and named[0] not in ("speaker", "everyone", "other")
        else []
    )
    if not people and re.search(r"(?i)\bthe speaker\b", question) and not re.match(r"(?i)wh(o|ich)", question):
        people = [each.person for each in facts.of("speech") if each.person]
    return question, max(people, key=people.count, default=None)


def _answer_question(case: Case, question: str, person: int | None) -> Reply:
    """Answers a question in words.

    Abstaining counts as wrong, so where `ask` declines, the part that it understood is tried, with no confidence.
    """
    timeline, options = case.timeline(), [each for each in case.options if each.strip()]
    try:
        answer = timeline.ask(question[-MOST_QUESTION_CHARS:], options, person=person)
        if answer.answer is None and (query := answer.understood) and query.what not in ("clip", "refused"):
            partly = replace(query, unread=(), who=None if query.who == "main" else query.who)
            if guess := timeline.ask(partly, options, person=person).answer:
                return Reply([guess], 0.0)
    except (MissingExtra, InputError) as error:
        return Reply(None, reason=str(error))
    return Reply([answer.answer] if answer.answer else None, float(answer.source == "measurement"), answer.reason)


def _answer_by_head(case: Case, task: str, words: Logits) -> Reply:
    """Answers with an adapter's head. One with other names for its two labels still answers yes or no."""
    if task not in words:
        return Reply(None, reason="there were no words that an adapter could read")
    chances = dict(zip(words[task], probabilities(np.array(list(words[task].values()))).tolist()))
    label = max(chances, key=chances.__getitem__)
    found = [each for each in case.options if plain(each) == label]
    if not found and task in chances and len(chances) == 2:
        found = [each for each in case.options if plain(each) != task]
    return Reply(found[:1] or None, chances[label], f"the adapter's label {label!r} is not an option")


def _sentiment(case: Case, words: Logits, seen: Mapping[str, float]) -> Reply:
    """Picks the option whose valence is nearest to that of the words, the face and the voice together."""
    if "sentiment" not in words and not seen:
        return Reply(None, reason="no face, voice or words could be read")
    said = dict(zip(words.get("sentiment", ()), probabilities(np.array([*words.get("sentiment", {0: 0}).values()]))))
    valence = sum(chance * CIRCUMPLEX.get(label, (0, 0))[0] for label, chance in seen.items())
    value = said.get("positive", 0) - said.get("negative", 0) + valence * (VALENCE_WEIGHT if said else 1)
    return Reply(
        [min(sorted(case.options), key=lambda option: abs(_valence_of(plain(option)) - value))], abs(float(value))
    )


def _valence_of(option: str) -> float:
    """Returns the valence, from -1 to 1, of an option such as `weakly negative`."""
    sign = ("positive" in option) - ("negative" in option)
    return sign * next(size for word, size in SENTIMENT_STRENGTHS.items() if word in option)


def _is_latin(text: str) -> bool:
    return sum(ord(each) > LAST_LATIN_CODE_POINT for each in text if each.isalpha()) <= len(text) / 10
