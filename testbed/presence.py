"""Replays films for who is present in them, and for how long."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from readroom import Event
from readroom.core.items import Frame
from readroom.sources.media_file import MediaFile
from testbed.poster_films import FPS
from testbed.shared_data import Runner


@cache
def runner(*cues: str, max_people: int = 4) -> Runner:
    return Runner(cues=list(cues), max_people=max_people)


def frames_of(path: Path, seconds: float = math.inf) -> Iterator[Frame]:
    """Yields the frames at 15 a second or a little under."""
    last_t = -math.inf
    for piece in MediaFile(path):
        if isinstance(piece, Frame) and piece.t - last_t > 0.9 / FPS:
            if piece.t > seconds:
                return
            last_t = piece.t
            yield piece


def stays(events: Sequence[Event]) -> list[tuple[int | None, float, float]]:
    """Returns, for each presence, who, its onset, and when its end was told."""
    ends = {each.id: each.t for each in events if each.phase == "end"}
    starts = (each for each in events if each.type == "presence" and each.phase == "start")
    return [(each.person, each.onset, ends[each.id]) for each in starts]
