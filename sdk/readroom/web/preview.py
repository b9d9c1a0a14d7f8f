"""Keeps what the dashboard draws: the newest picture while somebody looks, and the last half minute of the voice."""

import base64
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from readroom.core.items import DeviceChange, Frame, Hop, HostState
from readroom.core.numeric import Floats, Image
from readroom.core.state import People, Person, Voice
from readroom.sinks.attached import Step
from readroom.sinks.overlay import face_lines, limb_lines

MIN_PICTURE_INTERVAL_S = 0.06  # every other frame, at 25 or 30 a second
MAX_PICTURE_AGE_S = 3.0  # a new viewer is not shown the last picture of a camera that has stopped
MAX_COPIED_SIDE_PX = 1920
MAX_SENT_SIDE_PX = 960
JPEG_QUALITY = 75
MAX_VOICE_HOPS = 1000  # 32 s
SILENCE_DB = -100.0


class PreviewPicture:
    """Holds a copy of a frame, and the people who were found in it."""

    def __init__(self, frame: Frame, people: People) -> None:
        self._size = (frame.width, frame.height)
        self._people = people
        self._bgr = None if frame.bgr is None else _shrunk_copy(frame.bgr, MAX_COPIED_SIDE_PX, cv2.INTER_NEAREST)

    @cached_property
    def message(self) -> dict[str, Any]:
        """Returns the picture as JSON holds it, with landmarks in the pixels of the original frame.

        It is encoded on the thread of the first viewer to ask, so that perception does not pay for it.
        """
        jpeg = None
        if self._bgr is not None:
            small = _shrunk_copy(self._bgr, MAX_SENT_SIDE_PX, cv2.INTER_LINEAR)
            encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            jpeg = base64.b64encode(encoded.tobytes()).decode()
        return {"size": self._size, "jpeg": jpeg, "marks": [_marks(each) for each in self._people if each.in_view]}


class Preview:
    """Passes pictures and voice readings from the perception thread to the dashboard's viewers."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._viewers = 0
        self._picture: PreviewPicture | None = None
        self._taken_at = -math.inf
        self._voice: deque[tuple[float, Voice]] = deque(maxlen=MAX_VOICE_HOPS)

    def step(self, step: Step) -> None:
        """Keeps the step's voice reading, or its picture if one is due. A pause or a lost camera drops the last."""
        is_picture_due = self._viewers and time.monotonic() - self._taken_at >= MIN_PICTURE_INTERVAL_S
        item = step.item
        is_pause = isinstance(item, HostState) and item.name == "paused" and item.on
        if is_pause or (isinstance(item, DeviceChange) and item.name == "camera" and item.state != "connected"):
            with self._changed:
                self._picture = None
            if is_pause:
                self._voice.clear()
        elif isinstance(item, Hop) and step.voice:
            self._voice.append((item.t, step.voice))
        elif isinstance(item, Frame) and is_picture_due:
            self._taken_at = time.monotonic()
            picture = PreviewPicture(item, step.people)
            with self._changed:
                self._picture = picture if self._viewers else None
                self._changed.notify_all()

    def begin_stream(self) -> None:
        """Forgets the voice, whose times belong to the stream before."""
        self._voice.clear()

    @contextmanager
    def viewing(self) -> Iterator[None]:
        """Counts a viewer while the block runs. No picture is kept while there is none."""
        with self._changed:
            self._viewers += 1
        try:
            yield
        finally:
            with self._changed:
                self._viewers -= 1
                self._picture = self._picture if self._viewers else None

    def picture_after(self, shown: PreviewPicture | None, wait_s: float) -> PreviewPicture | None:
        """Returns the newest picture once it is another than `shown`, or None after `wait_s`.

        A viewer on a slow link therefore sees fewer pictures, and never older ones.
        """

        def has_new_picture() -> bool:
            is_recent = time.monotonic() - self._taken_at < MAX_PICTURE_AGE_S
            return self._picture is not None and self._picture is not shown and is_recent

        with self._changed:
            return self._picture if self._changed.wait_for(has_new_picture, wait_s) else None

    def voice_after(self, after_t: float) -> list[tuple[float, float, int | None]]:
        """Returns the time, level in dB and pitch in Hz of each voice reading that is later than `after_t`."""
        return [
            (t, round(max(SILENCE_DB, float(voice.level_db)), 1), round(voice.pitch_hz) if voice.pitch_hz else None)
            for t, voice in self._voice.copy()
            if t > after_t
        ]


def _shrunk_copy(bgr: Image, side_px: int, interpolation: int) -> Image:
    """Returns a copy of the picture whose longer side is at most `side_px`."""
    height, width = bgr.shape[:2]
    if (scale := side_px / max(width, height)) >= 1:
        return bgr.copy()
    return cv2.resize(bgr, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=interpolation)


def _marks(person: Person) -> dict[str, Any]:
    """Returns a person's box, and the lines that the page draws on their face and limbs."""

    def plain(points: Floats) -> list[list[float]]:
        return np.nan_to_num(points[:, :2].astype(float)).round(1).tolist()

    return {
        "id": person.id,
        "box": [round(float(edge), 4) for edge in person.box],
        "face": [plain(line) for line in face_lines(person)],
        "limbs": [plain(line) for line in limb_lines(person)],
    }
