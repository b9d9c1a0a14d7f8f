"""Gathers the utterances that an adapter trains on, from a recipe of text corpora or a user's labelled clips."""

import json
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypedDict

import msgspec
import numpy as np
from tqdm import tqdm

from readroom.behavior.observer import Modality
from readroom.core.errors import InputError, MediaWarning
from readroom.core.files import sha256, write_whole
from readroom.core.numeric import Floats
from readroom.datasets.label_table import LabelledClip
from readroom.drivers.transcribe import transcribe
from readroom.engine.plan import BUILT_IN
from readroom.language.model_cache import Backbone
from readroom.sources.media_file import MediaFile
from readroom.training.examples import Example
from readroom.training.extract import ExampleExtractor, features_folder
from readroom.training.fit_adapter import AdapterSettings
from readroom.training.lines import Line, read_corpus
from readroom.training.recipe import read_recipe

DESCRIBED_MODALITIES: frozenset[Modality] = frozenset({"voice", "points"})
REPLACEABLE_TYPES = ("emotion", "sentiment", "sarcasm")


class TextCorpus(TypedDict):
    """Describes one corpus of labelled text in an adapter's recipe."""

    name: str
    layout: str
    path: str
    """The corpus's folder, under the data folder."""
    licence: str


class AdapterRecipe(msgspec.Struct, frozen=True):
    """Says which text corpora an adapter is trained on, and how."""

    backbones: Annotated[list[Backbone], msgspec.Meta(min_length=1)]
    texts: list[TextCorpus]
    settings: AdapterSettings = msgspec.field(default_factory=AdapterSettings)

    @classmethod
    def load(cls, path: Path) -> "AdapterRecipe":
        return read_recipe(path, cls, "models/words.recipe.json")

    def lines(self, data: Path) -> list[Line]:
        return [line for each in self.texts for line in read_corpus(each["layout"], data / each["path"])]


def check_task(task: str, labels: set[str]) -> None:
    """Raises `InputError` unless the task's name can be an event type, and its labels suit that type."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", task) or (task in BUILT_IN and task not in REPLACEABLE_TYPES):
        raise InputError(f"a task's name becomes an event type: make it like humour, and not one in use, as {task!r}")
    if task == "sarcasm" and "sarcasm" not in labels:
        raise InputError("the task sarcasm needs a label named sarcasm; give it one with --rename")


def descriptors_of(example: Example) -> dict[Modality, Floats]:
    """Returns a clip's face and voice features, averaged as `BehaviorReader.descriptors` does in a room."""
    views = example.views
    return {
        name: np.average(views[name].features, 0, views[name].weights)
        for name in sorted(DESCRIBED_MODALITIES & views.keys())
    }


def lines_of_clips(clips: Sequence[LabelledClip], task: str, cache: Path, workers: int) -> tuple[list[Line], list[str]]:
    """Returns an utterance for each clip, and a line for each clip that was skipped.

    A clip's last phrase is the utterance, and those before it are its context.
    """
    named = [LabelledClip(each.path, str(index), each.subject) for index, each in enumerate(clips)]
    examples, skipped = ExampleExtractor(cache, DESCRIBED_MODALITIES).examples(named, "data", workers)
    print(f"Transcribing {len(examples)} clips", file=sys.stderr)
    lines, transcripts = [], features_folder(cache) / "transcripts"
    for example in tqdm([each for each in examples if each.views], unit="clip", disable=None, leave=False):
        clip = clips[int(example.label)]
        *earlier, (text, language) = _phrases(clip.path, transcripts) or [("", "en")]
        before, described = tuple(each for each, _ in earlier), descriptors_of(example)
        lines.append(
            Line(text, {task: clip.label}, clip.subject, earlier=before, language=language, descriptors=described)
        )
    return lines, skipped


def _phrases(clip: Path, folder: Path) -> list[tuple[str, str]]:
    """Returns the text and language of each phrase in a clip, from the cache in `folder` if they are there."""
    path = folder / f"{sha256(clip)[:32]}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MediaWarning)
        phrases = [(each.text, each.language) for each in transcribe(MediaFile(clip))]
    write_whole(path, json.dumps(phrases).encode(), [clip])
    return phrases
