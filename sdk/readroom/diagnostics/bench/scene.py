"""Decodes pictures and sound ahead of a measurement, so that decoding is no part of it."""

import itertools
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from readroom.core.errors import InputError
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Image
from readroom.sources.media_file import MediaFile

MAX_PICTURE_BYTES = 400 << 20  # of all the frames that are held in memory
BLOCK_S = 0.02  # as a microphone delivers
Scene = Sequence[Frame | Sound]


def scene_of(media: MediaFile, seconds: float, size: tuple[int, int] | None = None, fps: float | None = None) -> Scene:
    """Returns a scene of the start of a clip, from as many of its frames as fit in memory."""
    pictures: list[Image] = []
    times: list[float] = []
    for piece in media:
        if isinstance(piece, Frame) and piece.bgr is not None:
            pictures.append(fitted(piece.bgr, size) if size else piece.bgr)
            times.append(piece.t)
            if times[-1] - times[0] >= seconds or len(pictures) * pictures[0].nbytes > MAX_PICTURE_BYTES:
                break
    if len(pictures) < 2 or times[-1] <= times[0]:
        raise InputError(f"{media.path}: it has no moving picture; give a video")
    return played(pictures, fps or (len(times) - 1) / (times[-1] - times[0]), media.sounds(), seconds)


def played(pictures: Sequence[Image], fps: float, sounds: Iterable[Sound], seconds: float) -> Scene:
    """Returns a scene of that length. The pictures run to and fro, so that there is no cut, and the sound loops."""
    order = itertools.cycle([*pictures, *pictures[-2:0:-1]])
    pieces: list[Frame | Sound] = [Frame.of(next(order), index / fps) for index in range(max(2, round(seconds * fps)))]
    heard: list[Sound] = []
    for sound in sounds:
        heard.append(sound)
        if sound.t - heard[0].t >= seconds:
            break
    if heard:
        rate = heard[0].rate
        samples = np.resize(np.concatenate([each.samples for each in heard]), round(seconds * rate))
        starts = range(0, len(samples), size := round(BLOCK_S * rate))
        pieces += [Sound(start / rate, samples[start : start + size], rate) for start in starts]
    return sorted(pieces, key=arrival)


def arrival(piece: Frame | Sound) -> float:
    """Returns when a device would deliver a piece: a frame at its capture, and a sound at its end."""
    return piece.t + (len(piece.samples) / piece.rate if isinstance(piece, Sound) else 0)


def fitted(bgr: Image, size: tuple[int, int]) -> Image:
    """Returns a picture scaled to fit in this width and height, on a grey ground."""
    scale = min(size[0] / bgr.shape[1], size[1] / bgr.shape[0])
    width, height = round(bgr.shape[1] * scale), round(bgr.shape[0] * scale)
    canvas = np.full((size[1], size[0], 3), 110, np.uint8)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    canvas[top : top + height, left : left + width] = cv2.resize(bgr, (width, height), interpolation=cv2.INTER_AREA)
    return canvas
