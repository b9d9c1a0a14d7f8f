"""Finds which of some example wordings a text means."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from readroom.core.arrays import Floats
from readroom.language.sentences import SentenceEncoder
from readroom.questions.vocabulary import FEELINGS

Groups = Mapping[str, Sequence[str]]
MOST_WORDS, LONGEST_RUN = 48, 5
LOOSENESS = 4  # other words that may stand among a wording's
PARTICLES = {"up", "down", "out", "off", "over", "there", "here"}
COMPARED = {"angri": "angry", "happi": "happy", "sadd": "sad", "calm": "calm"}
IRREGULAR = {"spoke": "speak", "spoken": "speak", "shook": "shake", "shaken": "shake", "said": "say", "came": "come"}
IRREGULAR |= {"swung": "swing", "seen": "see", "heard": "hear", "held": "hold", "given": "give", "nodder": "nod"}
IRREGULAR |= {f"{root}{end}": word for end in ("er", "est") for root, word in COMPARED.items()}
SPELLED = 0.97  # the least that a match by stems scores, and the most that one by meaning does
SHARPNESS = 20.0  # from similarity to log-odds
SMALL_WORDS = frozenset(
    """a an the this that these those it its he she they them him her his their i me my we us our you your of to in on
    at by for with from into as and or but if is are was were be been being am do does did has have had can could would
    will should may might what which who whom whose when where why how s t so than then any some very not no yes about
    person people someone somebody anyone anybody man woman guy clip video footage recording scene one""".split()  # noqa: SIM905
)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    word = IRREGULAR.get(word, word)
    root = re.sub(r"(ing|ed|(?<![sui])s|(?<=[sx])es|(?<=[cs]h)es)$", "", word)
    return re.sub(r"e$|(?<=([^aeiouls]))\1$", "", root if len(root) > 2 else word)


def _spelled(wording: str, stems: list[str]) -> float:
    """Near 1 if the wording's words are there, close together. A longer wording says more."""
    words = words_of(wording)
    is_idiom = sum(word not in SMALL_WORDS | PARTICLES for word in words) < 2  # such as "turns up": only as it stands
    wanted = [stem(word) for word in words if is_idiom or word not in SMALL_WORDS or word in ("yes", "no")]
    if not set(wanted) <= set(stems):
        return 0.0
    windows = (stems[start : start + len(wanted) + LOOSENESS * (not is_idiom)] for start in range(len(stems)))
    found = any(each == wanted if is_idiom else not Counter(wanted) - Counter(each) for each in windows)
    return found * (SPELLED + 0.01 * min(len(wanted), 3))


def unexplained(text: str, wordings: Sequence[str]) -> list[str]:
    """The text's words that are no small word, no number and no part of a wording that it holds."""
    words = words_of(text)[:MOST_WORDS]
    stems = [stem(word) for word in words]
    known = {stem(word) for each in wordings if _spelled(each, stems) for word in words_of(each)}
    return [word for word in words if word not in SMALL_WORDS and stem(word) not in known and not word[0].isdigit()]


class Meaning:
    def __init__(self, sentences: SentenceEncoder) -> None:
        self._encode = sentences.encode

    def similarity(self, one: str, other: str) -> float:
        return float(self._encode(one) @ self._encode(other))

    def whole(self, text: str, groups: Groups) -> dict[str, float]:
        """How near the text is to each group's nearest wording, up to 1."""
        return self._nearest([text.lower().strip(" .!?")], groups)

    def within(self, text: str, groups: Groups) -> dict[str, float]:
        """The same, for the text's nearest run of words. The encoder misses inflections, so stems count too."""
        words = words_of(text)[:MOST_WORDS]
        sizes = range(1, LONGEST_RUN + 1)
        runs = [" ".join(words[start : start + size]) for size in sizes for start in range(len(words) - size + 1)]
        near, stems = self._nearest(runs or [""], groups), [stem(word) for word in words]
        return {
            name: max(min(near[name], SPELLED), *(_spelled(one, stems) for one in each))
            for name, each in groups.items()
        }

    def feeling(self, text: str, labels: Sequence[str]) -> tuple[Floats, float]:
        """How far the text covers each label ("negative" covers several whole), and how near it is to the nearest."""
        words = [word for word in words_of(text) if word not in SMALL_WORDS or word in ("no", "not")]
        groups = {label: FEELINGS.get(label, [label]) for label in labels}
        scores = self._nearest([text.lower().strip(" .!?"), " ".join(words), *words[: 8 * (len(words) <= 8)]], groups)
        stems = [stem(word) for word in words_of(text)]
        near = np.array([max(scores[label], *(_spelled(one, stems) for one in groups[label])) for label in labels])
        odds = np.exp(SHARPNESS * (near - near.max()))
        return odds / (1 if near.max() >= SPELLED else odds.sum()), float(near.max())

    def feelings(self, text: str, labels: Sequence[str], at_least: float) -> list[Floats]:
        """Each feeling that the text names, in order."""
        text = text.lower()
        for label in labels:
            for idiom in (each for each in FEELINGS.get(label, ()) if not each.isalpha()):
                text = text.replace(idiom, label)
        read = (self.feeling(word, labels) for word in words_of(text) if word not in SMALL_WORDS)
        named = [shares for shares, nearness in read if nearness >= at_least]
        return [each for index, each in enumerate(named) if not index or each.argmax() != named[index - 1].argmax()]

    def _nearest(self, texts: Sequence[str], groups: Groups) -> dict[str, float]:
        vectors = np.array([self._encode(text) for text in texts])
        return {name: float(max((vectors @ self._encode(one)).max() for one in each)) for name, each in groups.items()}


def best(scores: Mapping[str, float], at_least: float = -1.0) -> str | None:
    name = max(scores, key=scores.__getitem__, default=None)
    return name if name is not None and scores[name] >= at_least else None
