"""Runs the adapters on a conversation's utterances, one after another."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from readroom.behavior.observer import Modality
from readroom.core.numeric import Floats
from readroom.language.adapter import CONTEXT_WEIGHTS, Adapter
from readroom.language.model_cache import Backbone, ModelCache

CONTEXT_S = 20.0  # after a longer silence a new conversation begins
Logits = dict[str, dict[str, float]]
"""The logits by task, and then by label."""


class Understanding:
    """Labels each utterance in the context of those before it. Of two adapters with one task, the later answers."""

    def __init__(self, model_cache: ModelCache, adapters: Sequence[Adapter]) -> None:
        self._model_cache, self._adapters = model_cache, adapters
        self._states: deque[dict[Backbone, Floats]] = deque(maxlen=len(CONTEXT_WEIGHTS) + 1)
        self._t = 0.0

    def remember(self, text: str) -> None:
        """Adds an utterance to the context, without labelling it."""
        backbones = {name for adapter in self._adapters for name in adapter.inputs.backbones}
        self._states.append({name: self._model_cache.state(name, text) for name in backbones})

    def __call__(
        self, text: str, language: str, descriptors: Mapping[Modality, Floats], onset: float, end_t: float
    ) -> Logits:
        """Returns the utterance's logits. An adapter gives none in a language that it was not trained on."""
        if onset - self._t > CONTEXT_S:
            self._states.clear()
        self.remember(text)
        self._t, found = end_t, {}
        for adapter in (each for each in self._adapters if language in each.card["languages"]):
            states = [np.concatenate([each[name] for name in adapter.inputs.backbones]) for each in self._states]
            for task, logits in adapter.logits(adapter.inputs.row(states, descriptors)[None]).items():
                found[task] = dict(zip(adapter.tasks[task], logits[0].tolist()))
        return found
