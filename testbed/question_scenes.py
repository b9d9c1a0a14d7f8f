"""Gives excerpts of the shared clips, and what is known of them, for tests of questions."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import cv2

import readroom
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Image
from readroom.core.trace import Trace
from readroom.datasets.layouts import find_clips
from readroom.language.model_cache import ModelCache
from readroom.sources.media_file import MediaFile
from testbed.shared_data import CLIPS, Runner

SENTENCES = {
    "bbaf2n": "bin blue at f two now",
    "brbk7n": "bin red by k seven now",
    "id2_vcd_swwp2s": "set white with p two soon",
    "lbax4n": "lay blue at x four now",
    "lbbc2a": "lay blue by c two again",
    "lrwp9a": "lay red with p nine again",
}
FPS = 25
PART_S = 3
PART = PART_S * FPS
runner = cache(Runner)


def timeline(pieces: Iterable[Frame | Sound]) -> readroom.Timeline:
    trace = Trace(runner().types)
    for _ in runner().steps(pieces, trace):
        pass
    return readroom.Timeline(trace, ModelCache.shared())


@cache
def excerpt(path: Path, start_s: float = 0.0, height: int = 480) -> list[Image]:
    """Returns `PART_S` seconds of a clip, or all that there is, at `FPS`."""
    pictures: list[Image] = []
    for frame in (each for each in MediaFile(path) if isinstance(each, Frame) and each.bgr is not None):
        while len(pictures) < PART and frame.t >= start_s + len(pictures) / FPS:
            pictures.append(
                cv2.resize(frame.bgr, (frame.width * height // frame.height, height), interpolation=cv2.INTER_AREA)
            )
        if len(pictures) == PART:
            break
    return pictures


@cache
def emotions(corpus: str) -> dict[str, Path]:
    if corpus == "cremad":
        return {each.label: each.path for each in find_clips(CLIPS / corpus)[0] if each.path.suffix == ".flv"}
    found = {path.name.split("_")[2]: path for path in CLIPS.glob("mead/*") if "contempt" not in path.name}
    return {{"fear": "fearful"}.get(name, name): path for name, path in found.items()}
