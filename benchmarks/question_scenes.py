"""Composites of the shared clips, in which what happens when is known."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import readroom
from conversation import FPS, GRID, composite, silent, take
from readroom.core.arrays import Floats, Image
from readroom.core.items import Frame, Sound
from readroom.core.trace import Trace
from readroom.datasets.layouts import find_clips
from readroom.language.model_cache import ModelCache
from readroom.sources.media_file import MediaFile
from shared_data import CLIPS, Runner

__all__ = ["GRID", "SCENES", "SENTENCES", "STAGED", "emotions"]
SENTENCES = {
    "bbaf2n": "bin blue at f two now",
    "brbk7n": "bin red by k seven now",
    "id2_vcd_swwp2s": "set white with p two soon",
    "lbax4n": "lay blue at x four now",
    "lbbc2a": "lay blue by c two again",
    "lrwp9a": "lay red with p nine again",
}
STAGED = {"wave": ("wave.mp4", 1.0), "nod": ("nod.mp4", 0.0), "head_shake": ("shake.mp4", 0.0)}  # and when it starts
PART_S = 3
PART = PART_S * FPS
runner = cache(Runner)


def timeline(pieces: Iterable[Frame | Sound]) -> readroom.Timeline:
    trace = Trace(runner().types)
    for _ in runner().steps(pieces, trace):
        pass
    return readroom.Timeline(trace, ModelCache.shared())


def mute(pictures: Iterable[Image]) -> readroom.Timeline:
    return timeline(Frame.of(picture, index / FPS) for index, picture in enumerate(pictures))


@cache
def excerpt(path: Path, start_s: float = 0.0, height: int = 480) -> list[Image]:
    """`PART_S` of it, or all that there is, at `FPS`."""
    pictures: list[Image] = []
    for frame in (each for each in MediaFile(path) if isinstance(each, Frame) and each.bgr is not None):
        while len(pictures) < PART and frame.t >= start_s + len(pictures) / FPS:
            pictures.append(
                cv2.resize(frame.bgr, (frame.width * height // frame.height, height), interpolation=cv2.INTER_AREA)
            )
        if len(pictures) == PART:
            break
    return pictures


def sound_of(path: Path) -> Floats:
    return np.resize(take(path)[1], PART_S * 16000)


def exactly(pictures: Sequence[Image]) -> list[Image]:
    return [*pictures, *[pictures[-1]] * PART][:PART]


@cache
def emotions(corpus: str) -> dict[str, Path]:
    if corpus == "cremad":
        return {each.label: each.path for each in find_clips(CLIPS / corpus)[0] if each.path.suffix == ".flv"}
    found = {path.name.split("_")[2]: path for path in CLIPS.glob("mead/*") if "contempt" not in path.name}
    return {{"fear": "fearful"}.get(name, name): path for name, path in found.items()}


def one_speaks(side: int, first: int) -> readroom.Timeline:
    """Side 2 is off screen."""
    heard, *others = (GRID[(first + step) % len(GRID)] for step in range(3))
    columns = [take(heard)[0] if index == side else silent(other) for index, other in enumerate(others)]
    return timeline(composite(columns, take(heard)[1]))


def turns(first_side: int) -> readroom.Timeline:
    """One speaks, then the other, then nobody."""
    one, other = GRID[2 * first_side : 2 * first_side + 2]
    columns = [
        [picture for part in range(3) for picture in exactly(take(path)[0] if part == turn else silent(path))]
        for turn, path in enumerate((one, other))
    ]
    sound = np.concatenate([sound_of(one), sound_of(other), np.zeros(PART_S * 16000, np.float32)])
    return timeline(composite(columns[:: 1 - 2 * first_side], sound))


def arrival(t: int) -> readroom.Timeline:
    pictures = silent(GRID[t // 2])
    return mute(
        itertools.islice(
            itertools.chain([np.full_like(pictures[0], 110)] * t * FPS, itertools.cycle(pictures)), 9 * FPS
        )
    )


def gesture_at(gesture: str, part: int) -> readroom.Timeline:
    """Frozen on the clip's first frame before and after."""
    name, start_s = STAGED[gesture]
    frozen = excerpt(CLIPS / name)[:1] * PART
    return mute(
        picture
        for index in range(3)
        for picture in (exactly(excerpt(CLIPS / name, start_s)) if index == part else frozen)
    )


def one_nods(side: int) -> readroom.Timeline:
    columns = [excerpt(CLIPS / "nod.mp4"), excerpt(CLIPS / "still.mp4")][:: 1 - 2 * side]
    return mute(np.hstack(pair) for pair in zip(*columns))


def cut(before: str, after: str) -> readroom.Timeline:
    first, second = (excerpt(emotions("mead")[label]) for label in (before, after))
    length = min(len(first), len(second))
    return mute(first[:length] + second[:length])


SCENES: dict[str, Callable[..., readroom.Timeline]] = {
    "row": lambda count: timeline(composite([take(path)[0] for path in GRID[:count]], take(GRID[0])[1])),
    "shifted": lambda index, shift_s: timeline(composite([take(GRID[index])[0]], take(GRID[index])[1], shift_s)),
    "take": lambda corpus, label: readroom.replay(emotions(corpus)[label]),
    "file": readroom.replay,
    "one_speaks": one_speaks,
    "turns": turns,
    "arrival": arrival,
    "gesture_at": gesture_at,
    "one_nods": one_nods,
    "cut": cut,
}
