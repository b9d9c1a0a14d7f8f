"""Chooses the reader for a path."""

import os
import re
from contextlib import suppress
from pathlib import Path

from readroom.drivers.replay import Source
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.recording.records import SIGNATURE
from readroom.sources.media_file import MediaFile
from readroom.sources.ros.bag_file import BagFile, is_bag

LOG_SUFFIXES = (".jsonl", ".ndjson")
LOG_START = re.compile(rb'[\s\0\xef\xbb\xbf\xfe\xff]*\{\0?"')  # in UTF-8 or UTF-16, with or without its mark


def open_input(path: str | os.PathLike[str]) -> Source | EventLog:
    """By content where that tells. It raises `InputError` for a file that can't be used, and loads no model."""
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        start = b""
        with suppress(OSError), open(path, "rb") as file:  # otherwise the media reader says what is wrong
            start = file.read(64)
        if start.startswith(SIGNATURE):
            return RecordedRun(path)
        if LOG_START.match(start) or Path(path).suffix.lower() in LOG_SUFFIXES:
            return EventLog(path)
    return BagFile(path) if is_bag(path) else MediaFile(path)
