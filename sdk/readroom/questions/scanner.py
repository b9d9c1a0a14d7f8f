"""Cuts a text into tokens: at each place the longest known phrase, time or number."""

import difflib
import itertools
import re
from collections.abc import Sequence
from functools import lru_cache

from readroom.core.events import BUILT_IN
from readroom.questions.facts import Facts
from readroom.questions.grammar import value_of
from readroom.questions.literals import Tags, literals
from readroom.questions.meaning import IRREGULAR, SMALL_WORDS, Meaning, stem, words_of
from readroom.questions.quotes import quote_in
from readroom.questions.spellings import respelled
from readroom.questions.tokens import Token
from readroom.questions.vocabulary import DOINGS, FEELINGS, MANY, PHRASES

Lexicon = dict[tuple[str, ...], Tags]
PASSED_OVER = {"a", "an", "the", "his", "her", "their", "its", "my", "your", "our", "this", "these", "those", "very"}
UNSTEMMED = {*MANY.split("/"), "times", "seconds", "faces", "speakers", "voices", "kids", "adults", "feelings", "one"}
UNSTEMMED |= {
    "use",
    "off",
    "doing",
    "pleased",
    "handed",
    "interrupted",
    "talked",
    "bye",
    "missing",
}  # their stems are other words
NO_FEELING = {"content", "down", "low", "blue", "cross", "flat", "engagement", "depressed", "pain", "confidence"}
MIMED = {"yes": "nod", "no": "head_shake", "hello": "wave", "hi": "wave"}  # "says yes", where there is no sound
# These may stand inside a phrase, as in "is his hand ever raised".
FLOATING = set("is are was were be being ever still not never also first always all really then that".split())  # noqa: SIM905
LONGEST_PHRASE, SLIP, SYNONYM = 8, 0.84, 0.8  # words, and two similarities


def scan(text: str, facts: Facts, meaning: Meaning | None) -> list[Token]:
    """Without `meaning`, typing slips and unlisted words for feelings stay unread."""
    text = " ".join(text.lower().translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}).split()).strip(" .?!")
    tokens, has_mime = list[Token](), not facts.trace.has_sound or re.search("head|nod|wav|gestur", text)
    while said := quote_in(text):
        quoted = (said[1] or said[2]).strip(" .,?!")
        tags: Tags = {"words": True, "topic" if re.search("mention|about", said[0]) else "text": quoted}
        tags = {"what": MIMED[quoted]} if has_mime and quoted in MIMED else tags
        tokens += [*_tokens(said.string[: said.start()], facts, meaning), Token(said[0], tags)]
        text = re.sub(r"^ (?:comes? )?(before|after|or|and) (?=[\"'])", r" \1 says ", said.string[said.end() :])
    return tokens + _tokens(text, facts, meaning)


def _tokens(text: str, facts: Facts, meaning: Meaning | None) -> list[Token]:
    labels = facts.trace.labels or tuple(FEELINGS)
    lexicon, known = _lexicon(facts.trace.types.difference(BUILT_IN), labels)
    words = re.findall(r"\d[\d:.]*\d(?![a-z])|[^\W_]+|,", respelled(text))
    words = [each for each in words if each not in PASSED_OVER]
    keys = [_corrected(each, known, meaning) if meaning else _key(each) for each in words]
    order = _unsplit(words, keys, lexicon)
    words, keys = [words[each] for each in order], [keys[each] for each in order]
    tokens, line, at, offset = list[Token](), " ".join(words), 0, 0
    while at < len(words):
        found = _phrases(keys[at : at + LONGEST_PHRASE], lexicon)
        found += [(len(each.split()), tags) for each, tags in literals(line, offset, facts.stream)]
        size, tags = max(reversed(found or [(1, _feeling(words[at], labels, meaning))]), key=lambda each: each[0])
        tokens.append(Token(" ".join(words[at : at + size]), tags))
        at, offset = at + size, offset + len(tokens[-1].text) + 1
    return tokens


def _phrases(keys: Sequence[str], lexicon: Lexicon) -> list[tuple[int, Tags]]:
    """Those that the keys begin with, by length."""
    return [(size, lexicon[key]) for size in range(1, len(keys) + 1) if (key := tuple(keys[:size])) in lexicon]


def _unsplit(words: Sequence[str], keys: Sequence[str], lexicon: Lexicon) -> list[int]:
    """An order of the words in which those that split a topic's phrase come before it."""
    order = list[int]()
    while (at := len(order)) < len(words):
        ahead = range(at, min(at + LONGEST_PHRASE, len(words)))
        firm = [each for each in ahead if each == at or words[each] not in FLOATING]
        plain = max((size for size, _ in _phrases(keys[at : ahead.stop], lexicon)), default=1)
        size = max(
            (size for size, tags in _phrases([keys[each] for each in firm], lexicon) if "what" in tags), default=1
        )
        end = firm[size - 1] + 1
        order += sorted(range(at, end), key=firm.__contains__) if end > at + plain else range(at, at + plain)
    return order


def _key(word: str) -> str:
    return word if (word := IRREGULAR.get(word, word)) in UNSTEMMED else stem(word)


@lru_cache(maxsize=4)
def _lexicon(own: frozenset[str], labels: Sequence[str]) -> tuple[Lexicon, set[str]]:
    """With all its words. A user's own type is named by its name's words, in any order if they are few."""
    groups = [(f"label={label}", set(FEELINGS.get(label, [label])) - NO_FEELING) for label in labels]
    for kind in sorted(BUILT_IN.keys() - {"emotion", "device", "yes_no", "turn", "speech", "presence"}):
        groups.append((f"what={kind}", {kind, *DOINGS.get(kind, ())}))
    groups += [(meant, set(phrases)) for meant, phrases in PHRASES.items()]
    for name in sorted(own):
        words = [each for each in words_of(name) if each not in SMALL_WORDS - {"no", "not"}] or words_of(name)
        orders = itertools.permutations(words) if len(words) < 4 else [tuple(words)]
        groups.append((f"what={name}", {name, *(" on/to/in/at/of/is/are? ".join(each) for each in orders)}))
    lexicon: Lexicon = {(",",): {"comma": True}}
    for meant, phrases in groups:
        tags = {slot: value_of(slot, value) for slot, _, value in (each.partition("=") for each in meant.split())}
        for phrase in phrases:
            choices = (each.rstrip("?").split("/") + [""] * each.endswith("?") for each in phrase.split())
            for chosen in itertools.product(*choices):
                lexicon[tuple(_key(each) for each in words_of(" ".join(chosen)) if each not in PASSED_OVER)] = tags
    return lexicon, {word for key in lexicon for word in key}


def _corrected(word: str, known: set[str], meaning: Meaning) -> str:
    """The key of the known word of which this is a typing slip, or else its own. A real word is no slip."""
    if _key(word) in known or not 4 < len(word) < 20 or not word.isalpha() or meaning.is_word(word):
        return _key(word)
    forms = {f"{each}{end}": each for each in sorted(known) if each[0] == word[0] for end in ("ing", "e", "s", "")}
    return next((forms[each] for each in difflib.get_close_matches(word, forms, 1, SLIP)), _key(word))


def _feeling(word: str, labels: Sequence[str], meaning: Meaning | None) -> Tags:
    """Only feelings are matched by meaning: elsewhere a near word is too often the opposite."""
    if meaning and not word.startswith(tuple(NO_FEELING)) and (found := meaning.feeling(word, labels))[1] >= SYNONYM:
        return {"label": labels[int(found[0].argmax())]}
    return {"unread": True}
