"""Ways of degrading a clip on purpose: hiding a part of it, or wearing it down by degrees."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from readroom.core.items import Frame, Sound
from readroom.core.numeric import Image
from readroom.core.state import Person

LEVELS = tuple(step / 10 for step in range(10))
FACE_MARGIN = 0.15  # of the face's size
GREY = 128
# At level 1:
PICTURE_NOISE, BLUR_OF_HEIGHT, NOISE_OVER_SOUND = 80.0, 0.02, 2.0


@dataclass(frozen=True)
class Condition:
    noise: float = 0.0
    darkness: float = 0.0
    blur: float = 0.0
    dropped_frames: float = 0.0
    missing_modalities: float = 0.0
    """The chance, for each of picture, sound and words, that a clip is without it."""
    hidden: tuple[str, ...] = ()
    """Of `face`, `body`, `picture`, `sound` and `words`."""

    def settled(self, seed: int, has_picture: bool, has_sound: bool) -> "Condition":
        """For one clip: with the dice thrown, and without what can't touch it, so that equal work is cached as one."""
        dice = np.random.default_rng(seed).random(3)
        missing = {name for name, die in zip(("picture", "sound", "words"), dice) if die < self.missing_modalities}
        hidden = {*self.hidden, *missing}
        hidden -= {"picture", "face", "body"} if not has_picture else set()
        hidden -= {"sound"} if not has_sound else set()
        plain = Condition(noise=self.noise * (has_picture or has_sound), hidden=tuple(sorted(hidden)))
        is_seen = has_picture and "picture" not in hidden
        return replace(self, missing_modalities=0.0, hidden=plain.hidden) if is_seen else plain

    def apply(
        self, pieces: Iterable[Frame | Sound], seed: int, people_in: Callable[[Frame], Iterable[Person]]
    ) -> Iterator[Frame | Sound]:
        random, loudest = np.random.default_rng(seed), 0.0
        for piece in pieces:
            if isinstance(piece, Sound) and "sound" not in self.hidden:
                if self.noise:
                    loudest = max(loudest, float(piece.samples.std()))
                    hiss = random.standard_normal(len(piece.samples), np.float32)
                    gain = np.float32(self.noise**2 * NOISE_OVER_SOUND * loudest)
                    piece = replace(piece, samples=piece.samples + hiss * gain)
                yield piece
            elif isinstance(piece, Frame) and piece.bgr is not None and "picture" not in self.hidden:
                bgr = self._masked(piece.bgr, people_in(piece)) if {"face", "body"} & set(self.hidden) else piece.bgr
                if piece.still or random.random() >= self.dropped_frames:
                    yield replace(piece, bgr=self._degraded(bgr, random))

    def _masked(self, bgr: Image, people: Iterable[Person]) -> Image:
        faces = np.zeros(bgr.shape[:2], bool)
        for points in (person.face.points[:, :2] for person in people if person.face):
            margin = FACE_MARGIN * np.ptp(points, axis=0)
            x0, y0 = (points.min(axis=0) - margin).clip(0).astype(int)
            x1, y1 = (points.max(axis=0) + margin).clip(0).astype(int)
            faces[y0:y1, x0:x1] = True
        return np.where((faces if "face" in self.hidden else ~faces)[..., None], np.uint8(GREY), bgr)

    def _degraded(self, bgr: Image, random: np.random.Generator) -> Image:
        if self.blur:
            bgr = cv2.GaussianBlur(bgr, (0, 0), self.blur * BLUR_OF_HEIGHT * len(bgr))
        if self.darkness:
            bgr = cv2.convertScaleAbs(bgr, alpha=(1 - self.darkness) ** 2)
        if self.noise:
            grain = random.standard_normal(bgr.shape, np.float32) * self.noise * PICTURE_NOISE
            bgr = (bgr + grain).clip(0, 255).astype(np.uint8)
        return bgr


CLEAN = Condition()
HIDDEN = {"face hidden": "face", "body hidden": "body", "no sound": "sound", "no words": "words"}
ABLATIONS = {name: Condition(hidden=(part,)) for name, part in HIDDEN.items()}
KINDS = [field.name for field in fields(Condition) if field.name != "hidden"]
SWEEPS = {kind.replace("_", " "): [Condition(**{kind: level}) for level in LEVELS] for kind in KINDS}  # type: ignore[arg-type]
SWEEPS["all, at a third"] = [Condition(**dict.fromkeys(KINDS, level / 3)) for level in LEVELS]  # type: ignore[arg-type]
