"""Measures who is named as the speaker, and lip sync, on GRID's six speakers."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from readroom import Event, Presence
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats, Image
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.shared_data import CLIPS, Runner, publish, spans, table

GRID = sorted((CLIPS / "grid").glob("*.mpg"))
FPS = 25
SILENT_FRAMES = 6  # nobody in GRID has begun to speak by then


@cache
def take(path: Path) -> tuple[list[Image], Floats]:
    """Returns a clip's pictures and its sound."""
    pictures = [piece.bgr for piece in MediaFile(path) if isinstance(piece, Frame) and piece.bgr is not None]
    return pictures, read_sound(path)


def composite(columns: Sequence[Sequence[Image]], sound: Floats, shift_s: float = 0) -> Iterator[Frame | Sound]:
    """Yields takes side by side, with the sound late by `shift_s`."""
    sound, block = np.roll(sound, round(shift_s * 16000)), 16000 // FPS
    for index, pictures in enumerate(zip(*columns)):
        yield Sound(index / FPS, sound[index * block : (index + 1) * block], 16000)
        yield Frame.of(np.hstack(pictures), index / FPS)


def silent(path: Path) -> list[Image]:
    """Returns the moments before they speak, played to and fro."""
    first = take(path)[0][:SILENT_FRAMES]
    return (first + first[::-1]) * 7


def side_of_speaker(events: Sequence[Event]) -> int | None:
    """Returns 0 for the left and 1 for the right, by the end of the longest speech."""
    ends = [event for event in events if event.type == "speech" and event.phase == "end"]
    lengths = [end - start for start, end in spans(events, "speech")]
    speaker = ends[int(np.argmax(lengths))].person if ends else None
    boxes = [event.box for event in events if isinstance(event, Presence) and event.person == speaker]
    return int(boxes[0].x0 + boxes[0].x1 > 1) if boxes else None


def active_speaker() -> list[tuple[str, int, str]]:
    """Returns a row for each case: its name, its clips, and the share that is right."""
    runner = Runner(cues=["speech"])
    results: dict[str, list[bool]] = {}
    for index, (heard, other) in enumerate(itertools.permutations(GRID, 2)):
        (pictures, sound), side = take(heard), index % 2
        for case, beside in (("One mouth moves", silent(other)), ("Both move, one is heard", take(other)[0])):
            events = runner.events(composite([beside, pictures] if side else [pictures, beside], sound))
            results.setdefault(case, []).append(side_of_speaker(events) == side)
        off_screen = side_of_speaker(runner.events(composite([silent(other)], sound))) is None
        results.setdefault("A voice off screen is given to nobody", []).append(off_screen)
    for path, shift_s in itertools.product(GRID, (0.4, -0.4, 0)):
        states = runner.frames(composite([take(path)[0]], take(path)[1], shift_s))
        sync = states[-1][1][0].lip_sync
        case = "Sound shifted by 400 ms is told as out of sync" if shift_s else "Sound in sync is told as in sync"
        results.setdefault(case, []).append(sync is not None and (abs(sync.offset_s) > 0.2) == bool(shift_s))
    return [(case, len(each), f"{np.mean(each):.0%}") for case, each in results.items()]


if __name__ == "__main__":
    publish("grid", table(["Case", "Clips", "Right"], active_speaker()))
