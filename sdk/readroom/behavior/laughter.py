"""Detects laughter from the sound alone."""

from readroom.behavior.model import Model, probabilities
from readroom.behavior.observer import SOUND_WINDOW_S, VOICE_LATER_S, Observation
from readroom.core import events
from readroom.core.emitter import Emitter

ON = 0.9  # the probability at which laughter starts
OFF = 0.5  # the probability down to which it goes on


def chance_of_laughter(model: Model, observation: Observation) -> float:
    """Returns the probability that an observed sound is laughter."""
    return float(
        probabilities(model.parts["sound"].logits(observation.features[None])[0])[model.labels.index("laughter")]
    )


class LaughterDetector:
    """Starts and ends `laughter` events."""

    def __init__(self, model: Model, emitter: Emitter) -> None:
        self._model = model
        self._emitter = emitter
        self._event_id = 0
        self._heard_t = 0.0

    def add(self, observation: Observation) -> None:
        """Judges one window of sound."""
        chance = chance_of_laughter(self._model, observation)
        is_on = self._emitter.is_open(self._event_id)  # it also ends when its person leaves
        if chance >= (OFF if is_on else ON):
            self._heard_t = observation.t
            if not is_on:
                onset = observation.t - SOUND_WINDOW_S / 2
                self._event_id = self._emitter.start(events.Laughter, observation.person, onset, chance)
        else:
            self.stop()

    def tick(self, t: float) -> None:
        """Ends laughter that no new window has confirmed."""
        if t - self._heard_t > VOICE_LATER_S + 0.1:
            self.stop()

    def stop(self) -> None:
        """Ends the open event, if there is one."""
        self._emitter.end(self._event_id, self._heard_t)
