"""Loads, saves and runs a behavior adapter.

An adapter is a set of heads on a frozen model's states for an utterance and its context, and on face and voice. It is
one zip file that holds `adapter.json` and an int8 ONNX graph.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from readroom.behavior.archive import opened, write_archive
from readroom.behavior.observer import FEATURES_VERSION, Modality
from readroom.core.numeric import Floats
from readroom.language.model_cache import Backbone
from readroom.runtime.manifest import MODELS_DIR
from readroom.runtime.session import Network

FORMAT_VERSION = 1
WORDS_ADAPTER = MODELS_DIR / "words.adapter"
CONTEXT_WEIGHTS = (0.25, 0.5, 1.0)  # the context is this weighted mean of the utterances before, the latest last


@dataclass(frozen=True)
class Inputs:
    """Names what an adapter takes: the frozen text models, and the descriptors of face and voice."""

    backbones: Sequence[Backbone]
    descriptors: Mapping[Modality, int]
    """The length of each descriptor of face or voice that the adapter takes."""

    def row(self, states: Sequence[Floats], descriptors: Mapping[Modality, Floats]) -> Floats:
        """Returns the adapter's input for one utterance, with NaN for what is missing.

        `states` are those of the conversation so far, the utterance's own last.
        """
        *earlier, state = states[-1 - len(CONTEXT_WEIGHTS) :]
        context = np.average(earlier, 0, CONTEXT_WEIGHTS[-len(earlier) :]) if earlier else np.full(len(state), np.nan)
        described = [descriptors.get(name, np.full(size, np.nan)) for name, size in self.descriptors.items()]
        return np.concatenate([state, context, *described], dtype=np.float32)


@dataclass(frozen=True)
class Adapter:
    """Holds a trained adapter: its inputs, its tasks, its graph and its model card."""

    inputs: Inputs
    tasks: Mapping[str, Sequence[str]]
    """Each task's labels. The graph gives their logits in this order."""
    graph: bytes
    scales: Mapping[str, float]
    """The factor that calibrates each task's logits."""
    card: Mapping[str, Any]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Adapter":
        with opened(path, "adapter.json", FORMAT_VERSION, "an adapter from `readroom train --task`") as (stored, read):
            inputs = Inputs(stored["backbones"], stored["descriptors"])
            return cls(inputs, stored["tasks"], read("adapter.onnx"), stored["scales"], stored["card"])

    def save(self, path: Path) -> None:
        stored = {"v": FORMAT_VERSION, "features": FEATURES_VERSION, **vars(self.inputs)}
        stored |= {"tasks": self.tasks, "scales": self.scales, "card": self.card}
        write_archive(path, {"adapter.onnx": self.graph, "adapter.json": json.dumps(stored, indent=1).encode()})

    @cached_property
    def _network(self) -> Network:
        return Network(self.graph)

    def logits(self, rows: Floats) -> dict[str, Floats]:
        """Returns each task's calibrated logits for a batch of input rows. Each row of logits has mean zero."""
        parts = np.split(self._network(rows)[0], np.cumsum([len(each) for each in self.tasks.values()]), axis=1)
        return {task: self.scales[task] * (x - x.mean(axis=1, keepdims=True)) for task, x in zip(self.tasks, parts)}
