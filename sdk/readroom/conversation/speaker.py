"""Chooses whose mouth has the best claim to the voice."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from readroom.audio.pipeline import AudioPipeline
from readroom.conversation.lips import Lips
from readroom.conversation.speech import Utterance
from readroom.core.numeric import ramp
from readroom.core.state import LipSync

EVERY_S = 0.15
MOVEMENT_S, BEFORE_SPEECH_S = 0.7, 0.3
STILL_MOUTH, TALKING_MOUTH = 0.0017, 0.0038  # see Lips.movement
FOR_MOVING = 0.3  # of a whole claim; the rest is for moving with the sound
MIN_CLAIM = 0.2  # what a voice off screen has
MEMORY_S, STILL_MEMORY_S = 0.6, 0.4  # over which a claim is averaged; a still mouth soon loses it
TAKE_OVER_AFTER_S = 1.2
TAKE_OVER_MARGIN = 0.08
CORRECTION_MARGIN = 0.08
OWN_TURN_CLAIM = 0.4  # beside a voice off screen, a mouth with less is a listener's: it moves, but not with the sound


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


class SpeakerChange(NamedTuple):
    """Holds the decision that the voice is someone else's."""

    person: int | None
    confidence: float
    onset: float | None
    """When they took over. It is None if the voice was theirs all along."""


class SpeakerChooser:
    """Follows everyone's lips, and says whose the voice is."""

    def __init__(self, audio: AudioPipeline) -> None:
        self.lips: dict[int, Lips] = {}
        self.lip_sync: dict[int, LipSync | None] = {}
        self.strictness = 1.0
        """Multiplies the lead that is needed to take the voice from its speaker."""
        self._audio = audio
        self._claims = Claims(0.0)
        self._weighed_t = -math.inf
        self._held_s = 0.0
        self._unclaimed_s = 0.0

    def forget(self, person: int) -> None:
        """Drops what is known of someone who has left."""
        self._claims.forget(person)
        self.lips.pop(person, None)
        self.lip_sync.pop(person, None)

    def first_guess(self, onset: float, before: int | None) -> int | None:
        """Returns the speaker of new speech. `before` had the floor, and keeps it in case of doubt."""
        claims = self._claims = Claims(onset)
        self._held_s = self._unclaimed_s = 0.0
        self._weigh()
        if claims.best is not None and before is not None and claims[before] + TAKE_OVER_MARGIN >= claims[claims.best]:
            return before
        return claims.best

    @property
    def is_due(self) -> bool:
        """Whether it is time to review the choice."""
        return self._audio.t - self._weighed_t >= EVERY_S

    @property
    def is_settled(self) -> bool:
        """Whether the speaker has led for so long that another voice would be a second speaker."""
        return self._held_s >= TAKE_OVER_AFTER_S

    def review(self, utterance: Utterance) -> SpeakerChange | None:
        """Weighs the last moments, and returns a change if someone else has the better claim."""
        self._weigh()
        claims, best = self._claims, self._claims.best
        lead = claims[best] - claims[utterance.speaker]
        if best == utterance.speaker:
            if claims.is_contested:
                self._held_s += EVERY_S
                if best is None:
                    self._unclaimed_s += EVERY_S
            utterance.is_off_screen = best is None and self._unclaimed_s >= TAKE_OVER_AFTER_S
            utterance.is_in_view |= claims[best] >= OWN_TURN_CLAIM
        elif not self.is_settled and lead > CORRECTION_MARGIN:
            self._held_s = 0.0
            utterance.is_in_view = False
            utterance.is_off_screen = best is None and self._unclaimed_s >= TAKE_OVER_AFTER_S
            return SpeakerChange(best, claims[best], None)
        elif self.is_settled and lead > self.strictness * TAKE_OVER_MARGIN:
            self._held_s, self._unclaimed_s = TAKE_OVER_AFTER_S, 0.0
            return SpeakerChange(best, claims[best], max(self._audio.t - TAKE_OVER_AFTER_S, utterance.onset))
        return None

    def leads(self, person: int | None) -> bool:
        """Returns whether this person has the best claim."""
        return self._claims.best == person

    def _weigh(self) -> None:
        self._weighed_t = self._audio.t
        self._claims.update(self.lips, self._audio)
        self.lip_sync |= {person: lips.sync(self._audio) for person, lips in self.lips.items()}
