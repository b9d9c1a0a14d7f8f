"""Puts a question that no measurement settles to the language model, and holds it to the evidence."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from readroom.core.arrays import Image
from readroom.questions.answer import Answer
from readroom.questions.facts import Facts, Happening, Span
from readroom.questions.meaning import SMALL_WORDS, Meaning, words_of
from readroom.questions.query import Query
from readroom.questions.summary import summarize

if TYPE_CHECKING:
    from readroom.language.chat import Chat

ACCOUNT_CHARS, MOST_EVIDENCE, KEY_FRAMES = 2400, 12, 2
RELATED, SAME_WORD = 0.45, 0.7  # similarities between words
CROP_MARGIN = 0.3  # of the box's size, on each side
FILLER = frozenset(
    {"because", "seems", "appears", "there", "while", "also", "likely", "said", "says", "answer", "based", "notes"}
)


def request(notes: str, question: str) -> str:
    return f"Notes on a recording:\n{notes}\n\nAnswer briefly, from the notes alone.\nQuestion: {question}"


def likeliest(chat: "Chat", notes: str, question: str, options: Sequence[str], pictures: Sequence[Image] = ()) -> str:
    """What the evidence adds to each option's likelihood, so that a common phrase has no head start."""
    informed = chat.likelihoods(request(notes, question), options, pictures)
    blind = chat.likelihoods(request("(none)", question), options)
    return options[int(np.argmax(np.subtract(informed, blind)))]


def reason(chat: "Chat", facts: Facts, meaning: Meaning, query: Query, question: str, options: Sequence[str]) -> Answer:
    said = facts.words or []
    notes = summarize(facts, ACCOUNT_CHARS, said)
    evidence = [
        each
        for each in [*said, *facts.happenings]
        if each.type != "blink" and (not query.people or each.person in query.people)
    ]
    evidence = list({(each.type, each.person, each.span): each for each in evidence}.values())[:MOST_EVIDENCE]
    shown = _key_frames(facts, query) if chat.sees else []
    pictures, known = [picture for _, picture in shown], _content(notes)
    if not pictures and not (
        evidence and _support(meaning, _content(" ".join([question, *options])), known, max) >= RELATED
    ):
        return Answer.unknown("nothing that was seen or heard bears on it")
    if options:
        answer = likeliest(chat, notes, question, options, pictures)
    else:
        answer = re.split(r"(?<=[.!?])\s|\n", chat.reply(request(notes, question), pictures))[0]
        new = _content(answer) - _content(question) - FILLER
        is_echo = answer in notes.partition("\n")[0]
        if is_echo or (not pictures and (not new or _support(meaning, new, known, min) < SAME_WORD)):
            return Answer.unknown("the language model's reply was not borne out by what was seen and heard")
    return Answer(answer, [each.to_dict() for each in [*(each for each, _ in shown), *evidence]], "language model")


def _content(text: str) -> set[str]:
    return set(words_of(text)) - SMALL_WORDS


def _support(meaning: Meaning, words: set[str], known: set[str], over_words: Callable[..., float]) -> float:
    """How near the words come to known ones. A number is known only exactly."""
    plain = [each for each in known if not each.isdecimal()]
    near = (
        1.0 if word in known else 0.0 if word.isdecimal() else max(meaning.whole(word, {"": plain}).values())
        for word in words
    )
    return over_words(near, default=0.0)


def _key_frames(facts: Facts, query: Query) -> list[tuple[Happening, Image]]:
    person, span = query.people[0] if query.people else None, query.during or facts.whole
    if person is not None and not query.during:
        span = Span(facts.observations[person][0].t, facts.observations[person][-1].t)
    moments = (span.part(share, share).start for share in (np.arange(KEY_FRAMES) + 0.5) / KEY_FRAMES)
    kept = facts.trace.pictures
    found = []
    for t, jpeg in sorted({min(kept, key=lambda each: abs(each.t - moment)) for moment in moments if kept}):
        picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        if person is not None:
            corners = np.reshape(facts.box(person, Span(t, t)), (2, 2))
            corners = (corners + CROP_MARGIN * np.ptp(corners, axis=0) * [[-1], [1]]).clip(0, 1)
            (x0, y0), (x1, y1) = (corners * picture.shape[1::-1]).astype(int)
            picture = picture[y0:y1, x0:x1] if min(x1 - x0, y1 - y0) > 8 else picture
        found.append((Happening("picture", person, Span(t, t)), picture))
    return found
