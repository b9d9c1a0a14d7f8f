"""Chooses the reader for a path."""

import os
import re
from contextlib import suppress
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.text import GZIP_SIGNATURE
from readroom.drivers.replay import Source
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.recording.records import SIGNATURE
from readroom.sources.channels import Channels
from readroom.sources.media_file import MediaFile
from readroom.sources.ros.bag_file import BagFile, is_bag
from readroom.sources.tracks import Track

CLIP_SUFFIXES = """
    3gp asf avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts vob webm wmv
    aac aif aiff amr au caf flac m4a mka mp3 oga ogg opus sph wav wma
    avif bmp heic heif jpeg jpg png tif tiff webp readroom
""".split()  # noqa: SIM905
LOG_SUFFIXES = (".jsonl", ".ndjson")
LOG_START = re.compile(rb'[\s\0\xef\xbb\xbf\xfe\xff]*\{\0?"')  # in UTF-8 or UTF-16, with or without its mark


def is_clip(path: Path) -> bool:
    """Returns whether a path is named like a video, a sound file, a still, a recording or a bag."""
    return is_bag(path) or path.suffix[1:].lower() in CLIP_SUFFIXES


def open_input(
    path: str | os.PathLike[str], channels: Channels | None = None, video_track: Track = None, audio_track: Track = None
) -> Source | EventLog:
    """Returns the reader for a path, chosen by the file's content where that tells. It loads no model.

    Raises:
        InputError: If the file can't be used, or has no such track.
    """
    if (reader := _reader_of(path, channels)) is not None:
        if (video_track, audio_track) != (None, None):
            raise InputError(f"{path}: only a video or a sound file has tracks to choose from")
        return reader
    return MediaFile(path, channels, video_track, audio_track)


def _reader_of(path: str | os.PathLike[str], channels: Channels | None) -> Source | EventLog | None:
    """Returns the reader for a recording, an event log or a bag, or None for anything else."""
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        start = b""
        with suppress(OSError), open(path, "rb") as file:  # otherwise the media reader says what is wrong
            start = file.read(64)
        if start.startswith(SIGNATURE):
            return RecordedRun(path)
        if LOG_START.match(start) or start.startswith(GZIP_SIGNATURE) or Path(path).suffix.lower() in LOG_SUFFIXES:
            return EventLog(path)
    return BagFile(path, channels) if is_bag(path) else None
