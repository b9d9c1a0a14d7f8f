"""A trained behavior model: one zip file that holds `model.json` and an int8 ONNX graph for each modality."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from readroom.behavior.archive import opened, write_archive
from readroom.behavior.face_pixels import standardize
from readroom.behavior.live_rules import LiveRules
from readroom.behavior.observer import FEATURES_VERSION, Modality
from readroom.core.numeric import Floats
from readroom.runtime.manifest import MODELS_DIR
from readroom.runtime.session import Network

FORMAT_VERSION = 2
EMOTION_MODEL, LAUGHTER_MODEL = MODELS_DIR / "emotion.model", MODELS_DIR / "laughter.model"
COMMERCIAL_MODEL = MODELS_DIR / "commercial.model"
FACE = ("pixels", "points", "mesh")
SHARED_FACE_WEIGHT = 0.7  # they describe one face, so together they count for less than their sum
UNFAMILIAR_SCALE = 0.1  # nearly flat, with the order of the labels kept
NOVELTY_HALVED_S = 2.0  # the statistics of a short window stray further, whoever speaks


class PartOutput(NamedTuple):
    """Of one part, for a batch."""

    logits: Floats
    """Each row has mean zero."""
    novelty: Floats | None = None
    """How far each input is from the training data."""
    arousal: Floats | None = None


class Part:
    """One modality's network. `scale` and `bias` calibrate its logits, on people that it was not trained on.

    Between the two novelties of `familiar`, the scores flatten. With `baseline`, it takes `with_baseline`.
    """

    def __init__(
        self,
        graph: bytes,
        scale: float = 1.0,
        bias: list[float] | None = None,
        familiar: Sequence[float] | None = None,
        baseline: bool = False,
    ) -> None:
        self.graph, self.scale, self.bias, self.familiar, self.baseline = graph, scale, bias, familiar, baseline
        self._network = Network(graph)

    def read(self, features: NDArray[Any], span_s: Floats | float = math.inf) -> PartOutput:
        """`span_s` is the length of each window."""
        raw, *others = self._network(standardize(features) if features.dtype == np.uint8 else features)
        logits = self.scale * (raw + np.array(self.bias or 0, np.float32))
        if others:
            others[0] = others[0] / (1 + NOVELTY_HALVED_S / np.reshape(span_s, (-1, 1)))
        if self.familiar and others:
            logits = logits * np.interp(others[0], self.familiar, (1, UNFAMILIAR_SCALE)).astype(np.float32)
        return PartOutput(logits - logits.mean(axis=1, keepdims=True), *(each[:, 0] for each in others[:2]))

    def logits(self, features: NDArray[Any]) -> Floats:
        return self.read(features).logits


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    parts: Mapping[Modality, Part]
    card: Mapping[str, Any]
    """What it was trained on, and its held-out scores."""
    rules: LiveRules = field(default_factory=LiveRules)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        with opened(path, "model.json", FORMAT_VERSION, "a model from `readroom train`") as (stored, read):
            names = [name for name in get_args(Modality) if name in stored["parts"]]
            parts = {name: Part(read(f"{name}.onnx"), **stored["parts"][name]) for name in names}
            rules = msgspec.convert(stored.get("rules", {}), LiveRules)
            return cls(tuple(stored["labels"]), parts, stored["card"], rules)

    def save(self, path: Path) -> None:
        parts = {
            name: {"scale": part.scale, "bias": part.bias, "familiar": part.familiar, "baseline": part.baseline}
            for name, part in self.parts.items()
        }
        stored = {"v": FORMAT_VERSION, "features": FEATURES_VERSION, "labels": self.labels, "parts": parts}
        stored |= {"rules": msgspec.to_builtins(self.rules), "card": self.card}
        files = {f"{name}.onnx": part.graph for name, part in self.parts.items()}
        write_archive(path, files | {"model.json": json.dumps(stored, indent=1).encode()})


def by_source(logits: Mapping[Any, Floats]) -> dict[str, Floats]:
    """The logits of `face`, `voice`, `body` and `words`, as far as they are present. Their sum is the answer."""
    face = [logits[each] for each in logits if each in FACE]
    sources: dict[str, Floats] = {name: each for name, each in logits.items() if name not in FACE}
    return ({"face": np.sum(face, axis=0) * (SHARED_FACE_WEIGHT if len(face) > 1 else 1)} if face else {}) | sources


def probabilities(*logits: Floats) -> Floats:
    total = np.sum(logits, axis=0, dtype=np.float64)
    odds = np.exp(total - total.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
