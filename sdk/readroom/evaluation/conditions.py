"""Degrades a clip on purpose, by hiding a part of it or by damaging it to a given level."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from readroom.core.items import Frame, Sound
from readroom.core.numeric import Image
from readroom.core.state import Person

LEVELS = tuple(step / 10 for step in range(10))
FACE_MARGIN = 0.15  # as a share of the face's size
MASK_GREY = 128
FULL_PICTURE_NOISE = 80.0  # the standard deviation at level 1, in grey levels
FULL_BLUR = 0.02  # the standard deviation at level 1, as a share of the picture's height
FULL_SOUND_NOISE = 2.0  # the standard deviation at level 1, as a multiple of the loudest block so far


@dataclass(frozen=True)
class Condition:
    """Describes how clips are degraded. Each level runs from 0, for none, to 1."""

    noise: float = 0.0
    darkness: float = 0.0
    blur: float = 0.0
    dropped_frames: float = 0.0
    missing_modalities: float = 0.0
    """The chance, for each of picture, sound and words, that a clip is without it."""
    hidden: tuple[str, ...] = ()
    """The parts that are removed, among `face`, `body`, `picture`, `sound` and `words`."""

    def settled(self, seed: int, has_picture: bool, has_sound: bool) -> "Condition":
        """Returns this condition as it applies to one clip.

        The missing modalities are drawn, and damage that can't affect the clip is left out, so that equal work has one
        entry in the cache.
        """
        dice = np.random.default_rng(seed).random(3)
        missing = {name for name, die in zip(("picture", "sound", "words"), dice) if die < self.missing_modalities}
        hidden = {*self.hidden, *missing}
        if not has_picture:
            hidden -= {"picture", "face", "body"}
        if not has_sound:
            hidden -= {"sound"}
        if has_picture and "picture" not in hidden:
            return replace(self, missing_modalities=0.0, hidden=tuple(sorted(hidden)))
        return Condition(noise=self.noise if has_picture or has_sound else 0.0, hidden=tuple(sorted(hidden)))

    def apply(
        self, pieces: Iterable[Frame | Sound], seed: int, people_in: Callable[[Frame], Iterable[Person]]
    ) -> Iterator[Frame | Sound]:
        """Yields the degraded frames and sound. `people_in` finds the faces to hide, or to leave showing."""
        random, loudest = np.random.default_rng(seed), 0.0
        for piece in pieces:
            if isinstance(piece, Sound) and "sound" not in self.hidden:
                if self.noise:
                    loudest = max(loudest, float(piece.samples.std()))
                    hiss = random.standard_normal(len(piece.samples), np.float32)
                    gain = np.float32(self.noise**2 * FULL_SOUND_NOISE * loudest)
                    piece = replace(piece, samples=piece.samples + hiss * gain)
                yield piece
            elif isinstance(piece, Frame) and piece.bgr is not None and "picture" not in self.hidden:
                bgr = self._masked(piece.bgr, people_in(piece)) if {"face", "body"} & set(self.hidden) else piece.bgr
                if piece.still or random.random() >= self.dropped_frames:
                    yield replace(piece, bgr=self._degraded(bgr, random))

    def _masked(self, bgr: Image, people: Iterable[Person]) -> Image:
        """Greys out the faces if `face` is hidden, and otherwise all but the faces."""
        faces = np.zeros(bgr.shape[:2], bool)
        for points in (person.face.points[:, :2] for person in people if person.face):
            margin = FACE_MARGIN * np.ptp(points, axis=0)
            x0, y0 = (points.min(axis=0) - margin).clip(0).astype(int)
            x1, y1 = (points.max(axis=0) + margin).clip(0).astype(int)
            faces[y0:y1, x0:x1] = True
        return np.where((faces if "face" in self.hidden else ~faces)[..., None], np.uint8(MASK_GREY), bgr)

    def _degraded(self, bgr: Image, random: np.random.Generator) -> Image:
        if self.blur:
            bgr = cv2.GaussianBlur(bgr, (0, 0), self.blur * FULL_BLUR * len(bgr))
        if self.darkness:
            bgr = cv2.convertScaleAbs(bgr, alpha=(1 - self.darkness) ** 2)
        if self.noise:
            grain = random.standard_normal(bgr.shape, np.float32) * self.noise * FULL_PICTURE_NOISE
            bgr = (bgr + grain).clip(0, 255).astype(np.uint8)
        return bgr


CLEAN = Condition()
HIDDEN = {"face hidden": "face", "body hidden": "body", "no sound": "sound", "no words": "words"}
ABLATIONS = {name: Condition(hidden=(part,)) for name, part in HIDDEN.items()}
KINDS = [field.name for field in fields(Condition) if field.name != "hidden"]
SWEEPS = {kind.replace("_", " "): [Condition(**{kind: level}) for level in LEVELS] for kind in KINDS}  # type: ignore[arg-type]
SWEEPS["all, at a third"] = [Condition(**dict.fromkeys(KINDS, level / 3)) for level in LEVELS]  # type: ignore[arg-type]
