"""Defines the labelled utterances that an adapter trains on, and reads them from text corpora."""

import csv
import gzip
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from readroom.behavior.observer import Modality
from readroom.core.errors import InputError
from readroom.core.numeric import Floats
from readroom.datasets.text import as_spoken

Split = Literal["train", "dev", "test"]
MELD_EMOTIONS = {"joy": "happy", "sadness": "sad", "anger": "angry", "fear": "fearful", "disgust": "disgusted"}
MELD_EMOTIONS |= {"surprise": "surprised", "neutral": "neutral"}
# GoEmotions' labels that plainly are one of ours, and their sentiment.
GO_EMOTIONS = {
    ("happy", "positive"): ("amusement", "excitement", "joy", "love", "gratitude", "admiration", "relief", "pride"),
    ("sad", "negative"): ("sadness", "grief", "disappointment", "remorse"),
    ("angry", "negative"): ("anger", "annoyance"),
    ("fearful", "negative"): ("fear", "nervousness"),
    ("disgusted", "negative"): ("disgust",),
    ("surprised", None): ("surprise",),
    ("neutral", "neutral"): ("neutral",),
}
GO_EMOTIONS_LINES_PER_LABEL = 250
MUSTARD_DEV_SPEAKERS = ("HOWARD", "PENNY", "RAJ")


@dataclass(frozen=True, eq=False)
class Line:
    """Holds one utterance with its labels."""

    text: str
    labels: Mapping[str, str]
    """Its label in each task that it has one for."""
    subject: str
    corpus: str = "data"
    earlier: tuple[str, ...] = ()
    """The utterances that came before it."""
    split: Split = "train"
    language: str = "en"
    descriptors: Mapping[Modality, Floats] = field(default_factory=dict)


def read_corpus(layout: str, folder: Path) -> list[Line]:
    """Reads a corpus whose layout is `meld`, `goemotions` or `mustard`. Raises `InputError` if it can't."""
    if layout not in READERS:
        raise InputError(f"a text corpus's layout must be one of {', '.join(READERS)}, not {layout!r}")
    try:
        return list(READERS[layout](folder))
    except OSError as error:
        raise InputError(f"{error.filename or folder}: can't be read ({error.strerror or error})") from None
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        EOFError,
        RecursionError,
        csv.Error,
        zlib.error,
    ) as error:
        raise InputError(f"{folder}: not {layout} as it is published ({type(error).__name__}: {error})") from None


def _meld(folder: Path) -> Iterator[Line]:
    splits: tuple[Split, ...] = ("train", "dev", "test")
    for split in splits:
        said: dict[str, list[str]] = {}
        with (folder / f"{split}_sent_emo.csv").open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                text, earlier = as_spoken(row["Utterance"]), said.setdefault(row["Dialogue_ID"], [])
                labels = {"emotion": MELD_EMOTIONS[row["Emotion"]], "sentiment": row["Sentiment"]}
                yield Line(text, labels, row["Speaker"], "MELD", tuple(earlier), split)
                earlier.append(text)


def _go_emotions(folder: Path) -> Iterator[Line]:
    """Yields the first comments of each emotion that have one label. They bring the words that a sitcom lacks."""
    names = (folder / "labels.txt").read_text().split()
    with gzip.open(folder / "train.tsv.gz", "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    for (emotion, sentiment), theirs in GO_EMOTIONS.items():
        numbers = {str(names.index(name)) for name in theirs}
        labels = {"emotion": emotion} | ({"sentiment": sentiment} if sentiment else {})
        for text, _, comment in [row for row in rows if row[1] in numbers][:GO_EMOTIONS_LINES_PER_LABEL]:
            yield Line(as_spoken(text), labels, comment, "GoEmotions")


def _mustard(folder: Path) -> Iterator[Line]:
    """Yields MUStARD's lines in its authors' speaker-independent split, which tests on Friends."""
    for item in json.loads((folder / "sarcasm_data.json").read_bytes()).values():
        split: Split = (
            "test" if item["show"] == "FRIENDS" else "dev" if item["speaker"] in MUSTARD_DEV_SPEAKERS else "train"
        )
        labels = {"sarcasm": "sarcasm" if item["sarcasm"] else "sincere"}
        earlier = tuple(map(as_spoken, item["context"]))
        yield Line(as_spoken(item["utterance"]), labels, item["speaker"], "MUStARD", earlier, split)


READERS: dict[str, Callable[[Path], Iterator[Line]]] = {"meld": _meld, "goemotions": _go_emotions, "mustard": _mustard}
