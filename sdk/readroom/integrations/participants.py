"""Chooses whom to follow in a call that delivers each participant's sound and picture apart."""

import math

import numpy as np
from numpy.typing import NDArray

GONE_S = 5.0  # a participant who sends nothing for this long has left
MIN_VOICE_RMS = 100.0  # in int16 steps: -50 dB
LOUDER_RATIO = 2.0
LEVEL_MEMORY_S = 1.0


class ParticipantChooser:
    """Follows the participant who was named, or else the first who speaks, for as long as they stay.

    Until someone has spoken it follows whoever is clearly the loudest, so that their first words are not lost.
    """

    def __init__(self, named: str | None) -> None:
        self.followed = named
        self._is_named = named is not None
        self._has_spoken = False
        self._sent_at = -math.inf  # when the followed participant last sent anything
        self._level = 0.0  # their recent peak, as a root mean square

    def keep(self) -> None:
        """Notes that the followed participant has spoken, so that nobody else takes their place."""
        self._has_spoken = True

    def takes_sound(self, sender: str, samples: NDArray[np.int16], rate: int, now: float) -> bool:
        """Returns whether this sound is of the followed participant, which its sender may have just become."""
        level = float(samples.std()) if len(samples) else 0.0
        is_louder = not self._has_spoken and level > max(MIN_VOICE_RMS, LOUDER_RATIO * self._level)
        if not self._takes(sender, now, is_louder):
            return False
        self._level = max(level, self._level * math.exp(-len(samples) / rate / LEVEL_MEMORY_S))
        return True

    def takes_picture(self, sender: str, now: float) -> bool:
        """Returns whether this picture is of the followed participant, which its sender may have just become."""
        return self._takes(sender, now, is_louder=False)

    def _takes(self, sender: str, now: float, is_louder: bool) -> bool:
        if sender != self.followed:
            if self._is_named or not (is_louder or now - self._sent_at > GONE_S):
                return False
            self.followed, self._has_spoken, self._level = sender, False, 0.0
        self._sent_at = now
        return True
