"""Words' stems, and which emotion a text means."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from readroom.core.numeric import Floats
from readroom.language.model_cache import ModelCache
from readroom.questions.vocabulary import FEELINGS

Groups = Mapping[str, Sequence[str]]
IRREGULAR = {"spoke": "speak", "spoken": "speak", "shook": "shake", "shaken": "shake", "said": "say", "came": "come"}
IRREGULAR |= {"swung": "swing", "seen": "see", "heard": "hear", "held": "hold", "given": "give", "signalling": "signal"}
IRREGULAR |= {"uses": "use", "used": "use", "using": "use", "going": "go", "says": "say", "eyes": "eye", "lost": "lose"}
IRREGULAR |= {
    "went": "go",
    "goes": "go",
    "got": "get",
    "kept": "keep",
    "spent": "spend",
    "hung": "hang",
    "made": "make",
}
IRREGULAR |= {
    "took": "take",
    "gave": "give",
    "began": "begin",
    "begun": "begin",
    "saw": "see",
    "felt": "feel",
    "shown": "show",
    "stuck": "stick",
    "stood": "stand",
    "brought": "bring",
    "broke": "break",
}
SPELLED = 0.97  # the least that a match by stems scores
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
    """Near 1 if the wording is there. A longer one says more."""
    wanted = [stem(word) for word in words_of(wording)]
    return (f" {' '.join(wanted)} " in f" {' '.join(stems)} ") * (SPELLED + 0.01 * min(len(wanted), 3))


class Meaning:
    """The encoder is loaded only when a text needs it."""

    def __init__(self, model_cache: ModelCache) -> None:
        self._encode = lambda text: model_cache.sentences.encode(text)
        self._tokens = lambda text: model_cache.sentences.tokens(text)

    def is_word(self, word: str) -> bool:
        """It or its stem is one piece of the encoder's vocabulary."""
        return any(
            len(self._tokens(each)) == 3
            for each in (word, stem(word), f"{stem(word)}e", re.sub(r"(er|ee|or|ly)s?$", "", word))
        )

    def similarity(self, one: str, other: str) -> float:
        return float(self._encode(one) @ self._encode(other))

    def whole(self, text: str, groups: Groups) -> dict[str, float]:
        """How near the text is to each group's nearest wording, up to 1."""
        return self._nearest([text.lower().strip(" .!?")], groups)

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
        text = re.sub(r"\b(smil|grin)\w+", "happy", text.lower()).replace("serious", "neutral")
        for label in labels:
            for idiom in (each for each in FEELINGS.get(label, ()) if not each.isalpha()):
                text = text.replace(idiom, label)
        read = (self.feeling(word, labels) for word in words_of(text) if word not in SMALL_WORDS)
        named = [shares for shares, nearness in read if nearness >= at_least]
        return [each for index, each in enumerate(named) if not index or each.argmax() != named[index - 1].argmax()]

    def _nearest(self, texts: Sequence[str], groups: Groups) -> dict[str, float]:
        vectors = np.array([self._encode(text) for text in texts])
        return {name: float(max((vectors @ self._encode(one)).max() for one in each)) for name, each in groups.items()}
