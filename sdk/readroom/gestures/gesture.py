"""Defines a taught gesture and its file, which is gzipped JSON of lengths and directions, with no picture."""

import gzip
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from readroom.core.errors import InputError
from readroom.core.files import write_whole
from readroom.core.state import Side
from readroom.cues.custom import check_name
from readroom.gestures.posture import WIDTH, columns
from readroom.gestures.template import MOST_FRAMES, GestureTemplate

FORMAT = "readroom gesture"
FORMAT_VERSION = 1
MAX_JSON_BYTES = 32 << 20
Sides = Literal["left", "right", "either", "both"]
Kind = Literal["pose", "movement"]
_Row = Annotated[list[Annotated[float, Meta(ge=-1e6, le=1e6)]], Meta(min_length=WIDTH, max_length=WIDTH)]
_Frames = Annotated[list[_Row], Meta(min_length=1, max_length=MOST_FRAMES)]


class _GestureHeader(msgspec.Struct):
    """Holds the fields that every version of the file has."""

    format: str
    v: Annotated[int, Meta(ge=1)]


class _StoredGesture(_GestureHeader):
    """Holds the whole file. `GestureTemplate` describes most of the fields."""

    name: str
    sides: Sides
    limit: Annotated[float, Meta(ge=1e-3, le=1e3)]
    still_margin: Annotated[float, Meta(ge=0.1, le=1)]
    weights: _Row
    unseen: _Row
    examples: Annotated[list[_Frames], Meta(min_length=1)]
    others: list[_Frames]


@dataclass(frozen=True)
class Gesture:
    """Holds a gesture that a user has taught: its name, and the template that finds it."""

    name: str
    template: GestureTemplate
    sides: Sides
    """Which side makes it. With `both`, it is its own mirror image."""

    @property
    def kind(self) -> Kind:
        """Whether it is a pose that is held, or a movement."""
        return "pose" if self.template.frames == 1 else "movement"

    @property
    def leading(self) -> tuple[Side, ...]:
        """The sides that may take the part that the right side has in the template."""
        return (self.sides,) if self.sides == "left" or self.sides == "right" else ("right", "left")

    @property
    def reads_hands(self) -> bool:
        """Whether the fingers count at all."""
        return bool(self.template.weights[columns("hand", "other_hand")].any())

    @property
    def needs_hand(self) -> bool:
        """Whether it can't be made out without the fingers."""
        return bool(np.linalg.norm(self.template.unseen[columns("hand")]) > self.template.limit)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the gesture's file, or raises `InputError`. Columns that don't count are stored as 0."""
        template, is_used = self.template, self.template.weights > 0
        arrays = (template.weights, template.unseen, template.examples * is_used, template.others * is_used)
        numbers = (each.astype(float).round(4).tolist() for each in arrays)
        limit = round(template.limit, 4)
        stored = _StoredGesture(FORMAT, FORMAT_VERSION, self.name, self.sides, limit, template.still_margin, *numbers)
        try:
            write_whole(Path(path), gzip.compress(msgspec.json.encode(stored), mtime=0))
        except OSError as error:
            raise InputError(f"{path}: can't be written ({error.strerror})") from None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Gesture":
        """Reads a gesture's file, or raises an `InputError` that says what is wrong with it."""
        stored = _read(path)
        if len({len(frames) for frames in stored.examples + stored.others}) > 1 or not any(stored.weights):
            raise InputError(f"{path}: the gesture is damaged (its parts don't fit together); teach it again")
        try:
            check_name(stored.name)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        examples, others, weights, unseen = (
            np.array(each, np.float32) for each in (stored.examples, stored.others, stored.weights, stored.unseen)
        )
        others = others.reshape(-1, *examples.shape[1:])
        template = GestureTemplate(examples, others, weights, unseen, stored.limit, stored.still_margin)
        return cls(stored.name, template, stored.sides)


def _read(path: str | PathLike[str]) -> _StoredGesture:
    foreign = f"{path}: not a file from `readroom teach`, or damaged or cut off"
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_JSON_BYTES)
        header = msgspec.json.decode(content, type=_GestureHeader)
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, RecursionError, ValueError):
        raise InputError(foreign) from None
    except OSError as error:
        raise InputError(f"{path}: the gesture can't be read ({error.strerror})") from None
    if header.format != FORMAT:
        raise InputError(foreign)
    if header.v > FORMAT_VERSION:
        raise InputError(f"{path}: a gesture of version {header.v}; upgrade readroom to read it")
    try:
        return msgspec.json.decode(content, type=_StoredGesture)
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"{path}: the gesture is damaged ({error}); teach it again") from None
