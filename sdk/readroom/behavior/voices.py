"""Reads each voice of a stream beside its own baseline."""

from collections import defaultdict

import numpy as np

from readroom.behavior.model import Model, probabilities
from readroom.behavior.observer import Observation
from readroom.behavior.voice_baseline import VoiceBaseline
from readroom.core.numeric import Floats

KEPT_S = 12.0  # after someone is lost from view: they may only be hidden, and come back under the same id
MAY_BE_ANGRY = 0.2  # a probability
CLEAR_SPREAD = 2.0  # of logits. Flatter ones are doubted less, or they would become a confident neutral.


class Voices:
    """A voice with no face is the stream's own, under None."""

    def __init__(self) -> None:
        self._baselines = defaultdict[int | None, VoiceBaseline](VoiceBaseline)
        self._left_t: dict[int | None, float] = {}

    def read(self, model: Model, observation: Observation) -> tuple[Floats, Floats, float | None]:
        """The logits; the same with the doubt that a live label owes a new voice; and arousal."""
        t, person, modality, features, span_s = observation
        baseline = self._baselines[person]
        row = baseline.beside(features, t, span_s)
        output = model.parts[modality].read(row[None], span_s)
        doubt = (1 - row[-1]) * np.array([model.rules.new_voice_doubt.get(label, 0.0) for label in model.labels])
        doubted = output.logits[0] - doubt * min(1.0, np.ptp(output.logits[0]) / CLEAR_SPREAD)
        calm = probabilities(doubted)[model.labels.index("neutral")] if "neutral" in model.labels else 1.0
        anger = dict(zip(model.labels, probabilities(output.logits[0]))).get("angry", 0.0)
        baseline.add(features, t, span_s, float(calm), is_angry=anger >= MAY_BE_ANGRY)
        return output.logits[0], doubted, None if output.arousal is None else float(output.arousal[0])

    def stay(self, person: int | None) -> None:
        self._left_t.pop(person, None)

    def leave(self, person: int | None, t: float) -> None:
        self._left_t[person] = t

    def tick(self, t: float) -> None:
        for person in [each for each, left_t in self._left_t.items() if t - left_t > KEPT_S]:
            del self._left_t[person]
            self._baselines.pop(person, None)
