"""What the engine tells the emotion reader about a clip, cached, so that any model can be run on it in moments."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from readroom.behavior.model import Model
from readroom.behavior.observer import Modality, Observation, Observer
from readroom.behavior.reader import Reader
from readroom.core.emitter import Emitter
from readroom.core.files import write_whole
from readroom.core.items import Frame, Sound
from readroom.core.options import Options
from readroom.core.trace import Trace
from readroom.drivers.replay import steps
from readroom.pipeline.engine import Engine
from readroom.pipeline.plan import Plan
from readroom.runtime.networks import Networks
from readroom.sources.media_file import MediaFile

CACHE = user_cache_path("readroom") / "benchmarks" / "emotion-calls"
"""Delete it when tracking or speech detection changes."""
PLAN = Plan.of(Options(cues=["emotion", "incongruence"]))
Calls = list[tuple[str, tuple[Any, ...]]]


class _Recorder:
    def __init__(self) -> None:
        self.modalities: Set[Modality] = {"voice", "pixels", "points", "mesh"}
        self.calls: Calls = []

    def add(self, observation: Observation) -> None:
        self.calls.append(("add", (observation,)))

    def tick(self, t: float, talking: int | None, at_once: bool) -> None:
        self.calls.append(("tick", (t, talking, at_once)))

    def reading(self, person: int) -> None:
        return None

    def forget(self, person: int | None) -> None:
        self.calls.append(("forget", (person,)))


@cache
def _networks() -> Networks:
    return Networks("fp32", exceptions={"voice_encoder": "int8"})


def record(pieces: Iterable[Frame | Sound]) -> Calls:
    recorder = _Recorder()
    engine = Engine(PLAN, _networks(), Emitter(PLAN.types), Observer(_networks(), recorder))
    for _ in steps(engine, pieces):
        pass
    engine.finish()
    return recorder.calls


def calls_of(*clips: Path) -> Calls:
    """Several clips are played as one silent video, with a cut between them."""
    path = CACHE / f"{hashlib.sha256(b''.join(map(Path.read_bytes, clips))).hexdigest()[:24]}.pickle"
    if not path.exists():
        write_whole(path, pickle.dumps(record(MediaFile(clips[0]) if len(clips) == 1 else _joined(clips))))
    return pickle.loads(path.read_bytes())


def frames_of(clip: Path) -> list[Frame]:
    return [each for each in MediaFile(clip) if isinstance(each, Frame)]


def length_s(frames: Sequence[Frame]) -> float:
    return (frames[-1].t - frames[0].t) * len(frames) / (len(frames) - 1)


def _joined(clips: Sequence[Path]) -> Iterator[Frame]:
    start_t = 0.0
    for frames in map(frames_of, clips):
        yield from (replace(each, t=start_t + each.t - frames[0].t) for each in frames)
        start_t += length_s(frames)


def read(model: Model, calls: Calls) -> Trace:
    """The events and the evidence that a replay with this model gives."""
    emitter, trace = Emitter(PLAN.types), Trace(PLAN.types)
    reader = Reader(model, None, set(), emitter, trace)
    for name, arguments in calls:
        if name == "tick":
            emitter.advance(arguments[0])
        getattr(reader, name)(*arguments)
    trace.advance(emitter.t, emitter.take())
    return trace
