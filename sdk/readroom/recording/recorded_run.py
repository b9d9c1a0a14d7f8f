"""Reads a recording."""

import os
import warnings
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import msgspec

from readroom.core.errors import InputError, MediaWarning
from readroom.core.items import Frame, Hop, Sound
from readroom.core.options import Options
from readroom.recording.entries import Entry, Played, Taken, entry_of
from readroom.recording.pictures import PictureDecoder
from readroom.recording.records import FORMAT_VERSION, Record, read_records, version_of
from readroom.recording.settings import options_of, with_defaults
from readroom.runtime.manifest import Form
from readroom.sources.framer import HOP_S, RATE_HZ

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, msgspec.MsgspecError, av.FFmpegError)


class RecordedRun:
    """Reads a recording's settings and entries. Making one raises `InputError` if the file can't be used at all."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.damage: str | None = None
        with closing(self._records()) as records:
            first = next(records, None)
        if first is None:
            raise InputError(f"{self.path}: the recording was cut off before anything was in it")
        try:
            self.stored_options = with_defaults(first.fields["options"])
            Options.of(options_of(self.stored_options, {}))
            self.began_in_mid_stream = bool(first.fields["mid_stream"])
            self.forms = msgspec.convert(first.fields["networks"], dict[str, Form])  # each network's precision
        except MALFORMED as error:
            raise InputError(f"{self.path}: the recording's settings can't be used ({error!r})") from None

    @property
    def has_picture(self) -> bool:
        with closing(self._records()) as records:
            return any(record.fields["kind"] == "picture" for record in records)

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the options that are given and, for the rest, the recorded ones."""
        return options_of(self.stored_options, given)

    def __iter__(self) -> Generator[Taken, None, None]:
        """Yields the entries in the order in which the engine took them."""
        return _with_playback(self._entries())

    def _entries(self) -> Generator[Entry, None, None]:
        """Yields the entries up to any damage, and then warns of it."""
        pictures, first_t, last_t = PictureDecoder(), None, 0.0
        damage: str | None = "cut off, as by a power cut or a full disk"
        for record in self._records():
            if record.fields["kind"] == "closed":
                damage = None if record.fields.get("state") == "stopped" else "stopped early: the encoder fell behind"
                break
            try:
                entry = entry_of(record, pictures)
            except MALFORMED:
                damage = "damaged, or from a newer release"
                break
            if isinstance(entry, Frame | Hop):
                first_t, last_t = entry.t if first_t is None else first_t, entry.t
            if entry is not None:
                yield entry
        if damage:
            self.damage = damage
            message = f"{self.path}: {damage}; using the {last_t - (first_t or 0):.1f} s that could be read"
            warnings.warn(message, MediaWarning, stacklevel=2)

    def sounds(self) -> Iterator[Sound]:
        """Yields the sound alone, in stream time, without decoding any picture."""
        pictures = PictureDecoder()
        records = (each for each in self._records() if each.fields["kind"] in ("sound", "playback"))
        with suppress(*MALFORMED):
            for hop in _with_playback(entry for each in records if (entry := entry_of(each, pictures))):
                assert isinstance(hop, Hop)
                yield Sound(hop.t - HOP_S, hop.samples, RATE_HZ, hop.played)

    def _records(self) -> Generator[Record, None, None]:
        try:
            with self.path.open("rb") as file:
                if (version := version_of(file)) is None:
                    raise InputError(f"{self.path}: not a recording, or cut off in its first line")
                if version > FORMAT_VERSION:
                    raise InputError(f"{self.path}: a recording of version {version}; upgrade readroom to read it")
                yield from read_records(file)
        except OSError as error:
            raise InputError(f"{self.path}: can't be read ({error.strerror})") from None


def _with_playback(entries: Generator[Entry, None, None]) -> Generator[Taken, None, None]:
    """Yields the entries with each `Played` joined to the hop that follows it."""
    played = None
    with closing(entries):
        for entry in entries:
            if isinstance(entry, Played):
                played = entry.samples
            elif isinstance(entry, Hop):
                yield replace(entry, played=played)
                played = None
            else:
                yield entry
