"""Detects when someone speaks, and keeps the host's own voice from counting as speech."""

import math
from dataclasses import dataclass, replace

from readroom.audio.pipeline import AudioPipeline
from readroom.core.tuning import Hold, Switch
from readroom.sources.framer import HOP_S

SPEECH = Hold(on_after_s=0.12, off_after_s=0.28)
RELEASE_SHARE = 0.7  # speech goes on down to this share of the probability that starts it
WELL_SUPPORTED_PROBABILITY = 0.8  # of a speaker, before anything is said about them on the strength of the voice
ECHO_S = 0.3  # the room still rings after the host has stopped speaking
PLAYBACK_LASTS_S = 2.0  # a host that has pushed playback this lately is taken to push all that it plays


@dataclass
class Utterance:
    """Holds a stretch of speech with no pause and one speaker."""

    onset: float
    speaker: int | None = None
    end_t: float | None = None
    event_id: int = 0
    confidence: float = 0.0
    """The probability that the voice is `speaker`'s. It is 0 if nobody is named."""
    is_off_screen: bool = False
    """Whether mouths have been watched for long enough, and the voice is clearly none of theirs."""
    out_of_view_probability: float = 0.0
    """The probability that the speaker is nobody in the picture, not even someone whose lips can't be read."""
    interrupts: int | None = None
    """Who was speaking until its onset, with no pause between, while it is still open whether they were cut off."""


class HostVoice:
    """Tracks when the host speaks, from what it says of itself and from the playback that it pushes."""

    def __init__(self, audio: AudioPipeline, is_echo_cancelled: bool) -> None:
        self.onset = -math.inf
        """When the host last began to speak."""
        self._audio = audio
        self._is_echo_cancelled = is_echo_cancelled
        self._announced_until_t = -math.inf
        self._played_before_t = -math.inf

    @property
    def is_announced(self) -> bool:
        """Whether the host says that it is speaking now."""
        return self._announced_until_t == math.inf

    @property
    def last_spoke_t(self) -> float:
        """When the host last spoke. It is infinite while the host says that it does."""
        return max(self._announced_until_t, self._audio.played_t)

    @property
    def masks_speech(self) -> bool:
        """Whether the microphone hears the host with nothing to cancel the echo."""
        audio = self._audio
        is_cancelled = self._is_echo_cancelled or audio.t - audio.told_t < PLAYBACK_LASTS_S
        return audio.t <= self._announced_until_t + ECHO_S and not is_cancelled

    def announce(self, is_speaking: bool, t: float) -> bool:
        """Notes what the host says of itself, and returns whether it has just begun to speak."""
        begins = is_speaking and not self.is_announced
        if begins:
            self.onset = t
        self._announced_until_t = math.inf if is_speaking else min(self._announced_until_t, t)
        return begins

    def hear(self) -> bool:
        """Reads the latest hop, and returns whether the host's playback has just begun."""
        audio = self._audio
        is_after_silence = audio.t - self._played_before_t > PLAYBACK_LASTS_S
        begins = audio.played_t == audio.t and is_after_silence and not self.is_announced
        if begins:
            self.onset = audio.t - HOP_S
        self._played_before_t = audio.played_t
        return begins


class SpeechSegmenter:
    """Turns each hop's speech probability into the starts and ends of speech."""

    def __init__(self, audio: AudioPipeline, host: HostVoice) -> None:
        self.probability = 0.0
        """The probability that the latest hop is speech by someone other than the host."""
        self._audio = audio
        self._host = host
        self._switch = Switch(SPEECH.hysteresis)
        self.tune(SPEECH)

    @property
    def is_on(self) -> bool:
        """Whether speech is going on."""
        return self._switch.is_on

    @property
    def changed_t(self) -> float:
        """When speech last began or ended."""
        return self._switch.onset

    def tune(self, tuning: Hold) -> None:
        """Applies the user's settings for `speech`."""
        self.rule = replace(tuning.hysteresis, off=RELEASE_SHARE * tuning.threshold)
        self._switch.rule = self.rule

    def hear(self) -> bool:
        """Reads the latest hop, and returns whether speech has just begun or ended."""
        # A doubt about the echo keeps speech from starting, but does not break into it.
        is_masked = self._host.masks_speech or (self._audio.may_be_echo and not self.is_on)
        self.probability = 0.0 if is_masked else self._audio.speech_probability
        return self._switch.update(self.probability, self._audio.t - HOP_S)

    def reset(self) -> None:
        """Forgets any speech that is going on."""
        self._switch = Switch(self.rule)
