"""Runs clips through the engine, and keeps what it perceived by their content."""

import gzip
import hashlib
import heapq
import json
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from readroom.behavior.observer import Modality
from readroom.behavior.reader import BehaviorReader
from readroom.core.emitter import Emitter
from readroom.core.errors import InputError
from readroom.core.files import sha256, write_whole
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.core.state import Box, Person
from readroom.core.trace import Trace
from readroom.drivers.replay import steps
from readroom.engine import terms
from readroom.engine.engine import Engine
from readroom.engine.models import Models
from readroom.engine.plan import BUILT_IN, LANGUAGE, Plan
from readroom.evaluation.conditions import Condition
from readroom.evaluation.drawn_box import Mark, marks_in
from readroom.runtime.manifest import MODELS_DIR, Form
from readroom.runtime.networks import Networks
from readroom.sources.media_file import MediaFile

MARKS_EVERY_S = 0.5
FOR_LABELS = ("presence", "speech", "emotion")
NOT_PERCEPTION = ("questions", "training", "cli", "sinks", "reports", "evaluation")


class DecodedMedia:
    """An item's media, decoded. Nothing of its name is kept."""

    def __init__(self, media: Sequence[Path | bytes], cleanup: ExitStack) -> None:
        """Raises `InputError` if none of the media can be read."""
        files, errors = [], []
        for each in media:
            if isinstance(each, bytes):
                path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "clip"
                path.write_bytes(each)
                each = path
            try:
                files.append(MediaFile(each))
            except InputError as error:
                errors.append(str(error).removeprefix(f"{each}: "))
        if errors and not files:
            raise InputError(errors[0])
        self._picture = next((each for each in files if each.has_picture), None)
        self._sound = next((each for each in files if each.has_sound), None)
        self.has_picture, self.has_sound = self._picture is not None, self._sound is not None

    @cached_property
    def digest(self) -> str:
        files = dict.fromkeys(each for each in (self._picture, self._sound) if each)
        return hashlib.sha256(" ".join(sha256(each.path) for each in files).encode()).hexdigest()

    def __iter__(self) -> Iterator[Frame | Sound]:
        picture, sound = self._picture, self._sound
        try:
            if picture and sound and picture is not sound:
                yield from heapq.merge(sound.sounds(), picture, key=lambda piece: piece.t)
            else:
                yield from picture or sound or ()
        except InputError as error:
            raise InputError(str(error).rpartition(": ")[2]) from None


@dataclass(frozen=True)
class Perceived:
    trace: Trace
    marks: list[Mark] = field(default_factory=list)
    descriptors: dict[Modality, Floats] = field(default_factory=dict)
    """For a user's adapter."""


@cache
def code_version(whole: bool, commercial: bool) -> str:
    """Of the package's code and weights or, if not `whole`, of those that perceive."""
    package = Path(__file__).parents[1]
    code = [path for path in package.rglob("*.py") if whole or path.relative_to(package).parts[0] not in NOT_PERCEPTION]
    code += package.glob("questions/*.txt") if whole else []
    code += [Path(__file__).with_name(name) for name in ("perception.py", "conditions.py", "drawn_box.py")]
    weights = [path for path in MODELS_DIR.rglob("*.*") if whole or path.suffix != ".adapter"]
    if commercial:  # those are not even opened
        weights = [path for path in weights if path not in terms.NON_COMMERCIAL]
    return hashlib.sha256(" ".join(sorted(map(sha256, code + weights))).encode()).hexdigest()[:16]


def settings_version(options: Mapping[str, Any], forms: Mapping[str, Form]) -> str:
    """A model's file counts by its content."""
    named = {
        name: sha256(Path(value)) if name in ("model", "adapter") and value else repr(value)
        for name, value in options.items()
    }
    return json.dumps([named, forms], sort_keys=True)


class Perceiver:
    def __init__(self, options: Mapping[str, Any], forms: Mapping[str, Form], folder: Path) -> None:
        self._options, self._folder, self._networks = options, folder, Networks("fp32", forms)
        self._version = code_version(False, bool(options.get("commercial"))) + settings_version(options, forms)
        self._models: dict[tuple[str, ...], tuple[Plan, Models]] = {}

    def pieces(self, clip: DecodedMedia, condition: Condition) -> Iterator[Frame | Sound]:
        def people_in(frame: Frame) -> Iterable[Person]:
            # As a still, since a face must be hidden from its first frame, and not only once it counts as someone.
            finder().step(replace(frame, still=True))
            return finder().people

        @cache
        def finder() -> Engine:
            plan, models = self._models_for(())
            return models.engine(plan, Emitter(plan.types))

        return condition.apply(clip, int(clip.digest[:15], 16), people_in)

    def perceive(self, clip: DecodedMedia, condition: Condition, everything: bool, transcribes: bool) -> Perceived:
        cues: tuple[str, ...] = tuple(sorted(BUILT_IN - LANGUAGE)) if everything else FOR_LABELS
        if transcribes and clip.has_sound:
            cues += ("transcript",)
        degradation = vars(condition) | {"hidden": [each for each in condition.hidden if each != "words"]}
        name = hashlib.sha256(repr((self._version, clip.digest, degradation, cues)).encode()).hexdigest()
        path = self._folder / name[:2] / f"{name[2:40]}.json.gz"
        with suppress(OSError, ValueError, EOFError, zlib.error):
            return _restored(json.loads(gzip.decompress(path.read_bytes())))
        stored = json.dumps(self._run(clip, condition, cues), default=lambda array: array.tolist())
        with suppress(OSError):  # a full or read-only cache only costs time
            write_whole(path, gzip.compress(stored.encode(), 3))
        return _restored(json.loads(stored))

    def _models_for(self, cues: tuple[str, ...]) -> tuple[Plan, Models]:
        if cues not in self._models:
            plan = Plan.of(Options.of({**self._options, "cues": cues}))
            self._models[cues] = plan, Models(plan, self._networks)
            self._models[cues][1].prepare(plan)
        return self._models[cues]

    def _run(self, clip: DecodedMedia, condition: Condition, cues: tuple[str, ...]) -> dict[str, Any]:
        plan, models = self._models_for(cues)
        trace = Trace(plan.types, keeps_pictures=plan.options.projector is not None)
        engine, marks, marked_t = models.engine(plan, Emitter(plan.types), trace), list[Mark](), -np.inf
        for given, _ in steps(engine, self.pieces(clip, condition)):
            item = engine.upright(given) if isinstance(given, Frame) else given
            if isinstance(item, Frame) and item.bgr is not None and item.t - marked_t >= MARKS_EVERY_S:
                marks, marked_t = [*marks, *marks_in(item.bgr, item.t)], item.t
        engine.finish()
        reader = engine.behavior and engine.behavior.classifier
        descriptors = reader.descriptors(trace.main_person(), -np.inf) if isinstance(reader, BehaviorReader) else {}
        return {"trace": trace.to_dict(), "marks": marks, "descriptors": descriptors}


def _restored(stored: Mapping[str, Any]) -> Perceived:
    marks = [(t, colour, Box(*box)) for t, colour, box in stored["marks"]]
    descriptors = {name: np.array(values, np.float32) for name, values in stored["descriptors"].items()}
    return Perceived(Trace.from_dict(stored["trace"]), marks, descriptors)
