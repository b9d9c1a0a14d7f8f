"""Whose mouth has the best claim to the voice."""

from collections.abc import Mapping

from readroom.audio.pipeline import AudioPipeline
from readroom.conversation.lips import Lips
from readroom.core.numeric import ramp

EVERY_S = 0.15
MOVEMENT_S, BEFORE_SPEECH_S = 0.7, 0.3
STILL_MOUTH, TALKING_MOUTH = 0.0017, 0.0038  # see Lips.movement
FOR_MOVING = 0.3  # of a whole claim; the rest is for moving with the sound
MIN_CLAIM = 0.2  # what a voice off screen has
MEMORY_S, STILL_MEMORY_S = 0.6, 0.4  # over which a claim is averaged; a still mouth soon loses it


class Claims:
    """Over one stretch of speech. They run from 0 to 1, and the person None is a voice off screen."""

    def __init__(self, onset: float) -> None:
        self._onset = onset
        self._claims: dict[int | None, float] = {None: MIN_CLAIM}

    def __getitem__(self, person: int | None) -> float:
        return self._claims.get(person, 0.0)

    @property
    def best(self) -> int | None:
        return max(self._claims, key=self.__getitem__)

    @property
    def is_contested(self) -> bool:
        """Whether any mouth has been seen."""
        return len(self._claims) > 1

    def forget(self, person: int) -> None:
        self._claims.pop(person, None)

    def update(self, mouths: Mapping[int, Lips], audio: AudioPipeline) -> None:
        share = max(EVERY_S / MEMORY_S, min(1.0, 2 * EVERY_S / (audio.t - self._onset)))
        for person, lips in mouths.items():
            movement = lips.movement(max(self._onset - BEFORE_SPEECH_S, audio.t - MOVEMENT_S))
            if movement is None:
                continue
            moving = ramp(movement, STILL_MOUTH, TALKING_MOUTH)
            claim = moving and moving * (FOR_MOVING + (1 - FOR_MOVING) * lips.agreement(audio))
            before = self._claims.get(person, claim)
            pace = share if claim and before > MIN_CLAIM else max(share, EVERY_S / STILL_MEMORY_S)
            self._claims[person] = before + pace * (claim - before)
