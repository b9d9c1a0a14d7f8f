"""Gets a clip's features by running it through the live engine, and caches them by the clip's content."""

import hashlib
import io
import multiprocessing
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
from tqdm import tqdm

from readroom.behavior.observer import FEATURES_VERSION, Modality, Observation, Observer
from readroom.core.emitter import Emitter
from readroom.core.errors import InputError, MediaWarning
from readroom.core.files import sha256, write_whole
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.datasets.label_table import LabelledClip
from readroom.drivers.replay import steps
from readroom.engine.engine import Engine
from readroom.engine.plan import Plan
from readroom.runtime.networks import Networks
from readroom.sources.framer import RATE_HZ, AudioFramer
from readroom.sources.media_file import MediaFile
from readroom.training import face_crops
from readroom.training.examples import Example, Views

HEARD: Set[Modality] = {"voice", "sound"}
MAX_VIEWS = 24  # of one modality in one clip
CLIPS_FOR_A_POOL = 40
SESSION_CLIPS = 70  # at most


class Collector:
    """Stands where the model stands in a live room."""

    def __init__(self, modalities: Set[Modality]) -> None:
        self.modalities = modalities
        self._observations: list[Observation] = []

    def add(self, observation: Observation) -> None:
        self._observations.append(observation)

    def tick(self, t: float, talking: int | None, at_once: bool) -> None:
        pass

    def reading(self, person: int | None) -> None:
        return None

    def forget(self, person: int | None) -> None:
        pass

    def views(self) -> dict[Modality, Views]:
        """All of the sound, and the person who was seen most."""
        seen = Counter(each.person for each in self._observations if each.modality not in HEARD)
        main = max(seen, key=seen.__getitem__, default=None)
        views = {}
        for modality in sorted(self.modalities):
            found = [
                o for o in self._observations if o.modality == modality and (modality in HEARD or o.person == main)
            ]
            if found := found[:: 1 + (len(found) - 1) // MAX_VIEWS or 1]:
                views[modality] = Views(np.array([o.features for o in found]), np.array([o.weight for o in found]))
        return views


def observe(networks: Networks, pieces: Iterable[Frame | Sound], collector: Collector) -> dict[Modality, Views]:
    plan = Plan.of(Options(cues=["emotion", *(["presence"] if "body" in collector.modalities else [])]))
    engine = Engine(plan, networks, Emitter(plan.types), Observer(networks, collector))
    for _ in steps(engine, pieces):
        pass
    engine.finish()
    return collector.views()


def read_sound(path: Path) -> Floats:
    """The whole of it, as 16 kHz mono."""
    framer = AudioFramer()
    hops = [hop for sound in MediaFile(path).sounds() for hop in framer.add(sound)] + framer.finish()
    return np.concatenate([np.zeros(0, np.float32), *(hop.samples for hop in hops)])


@dataclass(frozen=True)
class ExampleExtractor:
    cache: Path
    modalities: frozenset[Modality]
    degraded_copies: int = 0
    noises: tuple[Path, ...] = ()
    rooms: tuple[Path, ...] = ()
    degraded_share: float = 1.0
    are_face_crops: bool = False

    def examples(self, clips: Sequence[LabelledClip], corpus: str, workers: int) -> tuple[list[Example], list[str]]:
        """And a line for each clip that was skipped."""
        examples, skipped = [], []
        paths = [clip.path for clip in clips]
        sessions = _sessions(clips, corpus) if "voice" in self.modalities else [""] * len(clips)
        with ExitStack() as stack:
            results: Iterable[list[dict[Modality, Views]] | str] = map(self._copies, paths, sessions)
            if workers > 1 and len(clips) >= CLIPS_FOR_A_POOL:
                pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,))
                stack.callback(pool.shutdown, cancel_futures=True)
                results = pool.map(self._copies, paths, sessions, chunksize=8)
            print(f"Reading {len(clips)} clips of {corpus}", file=sys.stderr)
            progress = tqdm(results, total=len(clips), unit="clip", disable=None, leave=False)
            for clip, session, copies in zip(clips, sessions, progress):
                if isinstance(copies, str):
                    skipped.append(copies)
                    continue
                if not copies[0]:
                    skipped.append(f"{clip.path}: no face or speech was found in it")
                for index, views in enumerate(copies):
                    if views or not index:  # an empty original stays, so that it is scored as a miss
                        place = f"{session}/{index}" if index else ""
                        examples.append(
                            Example(clip.path.stem, clip.label, clip.subject, corpus, views, index > 0, place)
                        )
        return examples, skipped

    def _copies(self, path: Path, session: str) -> list[dict[Modality, Views]] | str:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", MediaWarning)
                if self.are_face_crops:
                    return [self._cached(path, 0, "")]
                is_chosen = int(session or "0", 16) < self.degraded_share * 16 ** len(session)
                copies = self.degraded_copies if is_chosen and self.degraded_copies and MediaFile(path).has_sound else 0
                return [self._cached(path, copy, session) for copy in range(1 + copies)]
        except OSError as error:
            return f"{path}: can't be read ({error.strerror})"
        except InputError as error:
            return str(error)

    def _cached(self, clip: Path, copy: int, session: str) -> dict[Modality, Views]:
        content = sha256(clip)
        kind, name = "-".join(sorted(self.modalities)) + ("-crops" if self.are_face_crops else ""), content[2:32]
        if copy:
            kind, name = f"{kind}-copy{copy}-{len(self.noises)}noises-{len(self.rooms)}rooms", name + session
        path = self.cache / f"features{FEATURES_VERSION}" / kind / content[:2] / f"{name}.npz"
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
            return {name: Views(stored[name], stored[f"{name}_weights"]) for name in self.modalities if name in stored}
        views = self._extract(clip, session or content, copy)
        arrays = {f"{name}{end}": array for name, pair in views.items() for end, array in zip(("", "_weights"), pair)}
        packed = io.BytesIO()
        np.savez(packed, **arrays)  # type: ignore[arg-type]
        write_whole(path, packed.getvalue())
        return views

    def _extract(self, clip: Path, seed: str, copy: int) -> dict[Modality, Views]:
        if self.are_face_crops:
            if (bgr := cv2.imread(str(clip))) is None:
                raise InputError(f"{clip}: not a picture")
            return face_crops.views_of(_networks(), bgr, self.modalities)
        if not copy:
            return observe(_networks(), MediaFile(clip), Collector(self.modalities))
        from readroom.training.augment import degrade  # needs SciPy

        if len(samples := read_sound(clip)) < RATE_HZ // 10:
            return {}
        random = np.random.default_rng([int(seed[:15], 16), copy])
        sound = Sound(0.0, degrade(samples, _sounds(self.noises), _sounds(self.rooms), random), RATE_HZ)
        return observe(_networks(), [sound], Collector(self.modalities & HEARD))


def _sessions(clips: Sequence[LabelledClip], corpus: str) -> list[str]:
    """A name for each clip's session. A voice's baseline must come from clips that were degraded alike."""
    totals, seen, names = Counter(clip.subject for clip in clips), Counter[str](), []
    for clip in clips:
        seen[clip.subject] += 1
        turn = seen[clip.subject] % -(-totals[clip.subject] // SESSION_CLIPS)
        names.append(hashlib.sha256(f"{corpus}/{clip.subject}/{turn}".encode()).hexdigest()[:15])
    return names


@cache
def _networks() -> Networks:
    """As most devices run them: the picture networks in float, the voice encoder in int8."""
    return Networks("fp32", exceptions={"voice_encoder": "int8"})


@cache
def _sounds(paths: tuple[Path, ...]) -> list[Floats]:
    return [read_sound(path) for path in paths]
