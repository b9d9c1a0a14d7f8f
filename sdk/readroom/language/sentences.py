"""Gives a text's meaning as a unit vector, with MiniLM."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from readroom.core.numeric import Floats
from readroom.runtime.networks import Networks

MAX_TOKENS = 128
MAX_WORD_LETTERS = 100  # BERT takes a longer word as unknown


class SentenceEncoder:
    """Holds MiniLM and its tokenizer. `encode(text)` returns the vector, and remembers the recent ones."""

    def __init__(self, networks: Networks) -> None:
        self._network = networks["sentence_encoder"]
        vocabulary = networks.companions("sentence_encoder")["vocab.txt"]
        self._ids = {piece: index for index, piece in enumerate(vocabulary.split("\n"))}
        self.encode = lru_cache(maxsize=4096)(self._encode)

    def tokens(self, text: str) -> list[int]:
        """Returns the ids of the text in BERT's uncased WordPiece, whose library would weigh on the core install."""
        plain = "".join(each for each in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(each))
        ids = [each for word in re.findall(r"[^\W_]+|\S", plain)[:MAX_TOKENS] for each in self._pieces(word)]
        return [self._ids["[CLS]"], *ids[:MAX_TOKENS], self._ids["[SEP]"]]

    def _pieces(self, word: str) -> list[int]:
        """Returns the ids of a word's pieces, each the longest that the vocabulary has."""
        ids, start = [], 0
        while start < len(word):
            mark = "##" if start else ""
            ends = range(len(word), start, -1) if len(word) <= MAX_WORD_LETTERS else ()
            end = next((end for end in ends if mark + word[start:end] in self._ids), None)
            if end is None:
                return [self._ids["[UNK]"]]
            ids.append(self._ids[mark + word[start:end]])
            start = end
        return ids

    def _encode(self, text: str) -> Floats:
        """Returns one text's vector. In a batch, the int8 scales would depend on the other texts."""
        ids = np.array([self.tokens(text)], np.int64)
        mean = self._network(ids, np.ones_like(ids), np.zeros_like(ids))[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
