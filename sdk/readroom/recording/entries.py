"""Turns what the engine takes into a recording's records, and back."""

import math
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec
import numpy as np

from readroom.core import items
from readroom.core.items import (
    Configuration,
    DeviceChange,
    EchoDelay,
    Effort,
    FocusChoice,
    Frame,
    Hop,
    HostState,
    Item,
    SoundDirection,
    Wakeup,
)
from readroom.core.numeric import Floats
from readroom.core.rates import LEVELS
from readroom.core.time_of_day import ClockReading
from readroom.core.validation import plain
from readroom.engine.plan import TUNINGS
from readroom.language.stage import Words
from readroom.recording.pictures import PictureDecoder, PictureEncoder
from readroom.recording.records import Record
from readroom.sources.framer import HOP
from readroom.vision.landmarks import SHAPES, Landmarks

INT16_SCALE = 32767


@dataclass(frozen=True)
class Origin:
    """Holds the capture time that is stream time 0."""

    t: float


@dataclass(frozen=True)
class StreamEnd:
    """Says that a watch has ended, and its engine with it. Another may follow."""


@dataclass(frozen=True)
class Played:
    """Holds what the host played during the hop that follows."""

    samples: Floats


Taken = Item | Wakeup | Words | Origin | StreamEnd | ClockReading
"""What the engine takes, in which a hop holds its own playback."""
Entry = Taken | Played
PLAIN: dict[str, type[Any]] = {
    "host": HostState,
    "focus": FocusChoice,
    "configuration": Configuration,
    "direction": SoundDirection,
    "device": DeviceChange,
    "effort": Effort,
    "words": Words,
    "origin": Origin,
    "nudge": Wakeup,
    "end": StreamEnd,
    "clock": ClockReading,
}
"""The kinds whose record is only their fields."""


class Packer:
    """Makes a record of each entry, with pictures and sound compressed unless it is lossless."""

    def __init__(self, lossless: bool) -> None:
        self.pictures, self._lossless = PictureEncoder(lossless), lossless

    def record_of(self, entry: Entry) -> Record:
        if isinstance(entry, Frame):
            return self._frame(entry)
        if isinstance(entry, Hop):
            delay = {"echo_delay": entry.echo_delay} if entry.echo_delay else {}
            return Record({"kind": "sound", "t": entry.t, **delay}, self._bytes_of(entry.samples))
        if isinstance(entry, Played):
            return Record({"kind": "playback"}, self._bytes_of(entry.samples))
        if isinstance(entry, Words) and entry.heard is None:
            return Record({"kind": "no words", "person": entry.person, "onset": entry.onset, "end_t": entry.end_t})
        kind = next(kind for kind, made in PLAIN.items() if isinstance(entry, made))
        return Record({"kind": kind} | msgspec.to_builtins(vars(entry), enc_hook=lambda number: number.item()))

    def _bytes_of(self, samples: Floats) -> bytes:
        exact = samples.astype("<f4")
        return (exact if self._lossless else (exact.clip(-1, 1) * INT16_SCALE).round().astype("<i2")).tobytes()

    def _frame(self, frame: Frame) -> Record:
        fields = {"t": frame.t, "width": int(frame.width), "height": int(frame.height)}
        if frame.bgr is not None:
            packet, is_first = self.pictures.encode(frame.bgr)
            return Record({"kind": "picture", **fields, "first": is_first}, packet)
        people, arrays = [], []
        for person in frame.landmarks:
            parts = [name for name in SHAPES if getattr(person, name) is not None]
            people.append({"parts": parts, "eye_aspect": person.eye_aspect and float(person.eye_aspect)})
            arrays += [getattr(person, name).astype("<f4").tobytes() for name in parts]
        return Record({"kind": "landmarks", **fields, "people": people}, b"".join(arrays))


def entry_of(record: Record, pictures: PictureDecoder) -> Entry | None:
    """Returns a record's entry, or None for a kind that is not the engine's. A record that makes no sense raises."""
    fields, kind = record.fields, record.fields["kind"]
    if kind in ("picture", "landmarks"):
        t, width, height = items.check_time(fields["t"]), int(fields["width"]), int(fields["height"])
        items.check_size(width, height)
        if kind == "landmarks":
            return Frame(t, width, height, landmarks=_people(record))
        return Frame.of(pictures.decode(record.content, fields["first"], width, height), t)
    if kind == "sound":
        delay: Any = msgspec.convert(fields.get("echo_delay"), EchoDelay | None)
        return Hop(items.check_time(fields["t"]), _samples(record), echo_delay=delay)
    if kind == "playback":
        return Played(_samples(record))
    if kind == "no words":
        fields, kind = fields | {"heard": None, "found": {}}, "words"
    if kind not in PLAIN:
        return None
    for name in fields.keys() & {"t", "onset", "end_t"}:
        items.check_time(fields[name])
    if kind == "effort" and fields["level"] not in range(len(LEVELS)):
        raise ValueError("no such level")
    if kind == "configuration":
        for name in fields["tuning"].keys() & TUNINGS.keys():
            for setting, value in fields["tuning"][name].items():
                plain(value, get_type_hints(type(TUNINGS[name]), include_extras=True)[setting])
    if kind == "direction":
        items.check_bearing(fields["bearing_deg"])
    if kind == "words":
        fields = fields | {"found": {task: logits for task, logits in fields["found"].items() if logits}}
    return Wakeup() if kind == "nudge" else msgspec.convert(fields, PLAIN[kind])


def _samples(record: Record) -> Floats:
    is_exact = len(record.content) == 4 * HOP
    samples = np.frombuffer(record.content, "<f4" if is_exact else "<i2").astype(np.float32).reshape(HOP)
    samples /= 1 if is_exact else INT16_SCALE
    if not np.abs(samples).max() <= 2 * items.MAX_AMPLITUDE:
        raise ValueError("not sound")
    return samples


def _people(record: Record) -> tuple[Landmarks, ...]:
    numbers, people = np.frombuffer(record.content, "<f4"), []
    for person in record.fields["people"]:
        parts = {}
        for name in person["parts"]:
            points, numbers = np.split(numbers, [math.prod(SHAPES[name][0])])
            parts[name] = points.reshape(SHAPES[name][0])
        aspect = person["eye_aspect"]
        people.append(Landmarks(eye_aspect=None if aspect is None else float(aspect), **parts))
    return tuple(people)
