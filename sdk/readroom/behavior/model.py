"""A trained behavior model: one zip file that holds `model.json` and an int8 ONNX graph for each modality."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from readroom.behavior.archive import opened, write_archive
from readroom.behavior.face_pixels import standardize
from readroom.behavior.observer import FEATURES_VERSION, Modality
from readroom.core.arrays import Floats
from readroom.runtime.manifest import MODELS_DIR
from readroom.runtime.session import Network

FORMAT_VERSION = 1
EMOTION_MODEL, LAUGHTER_MODEL = MODELS_DIR / "emotion.model", MODELS_DIR / "laughter.model"
COMMERCIAL_MODEL = MODELS_DIR / "commercial.model"
SHARED_FACE_WEIGHT = 0.7  # pixels and points describe one face, so together they count for less than twice


class Part:
    """One modality's network. `scale` and `bias` calibrate its logits, on people that it was not trained on."""

    def __init__(self, graph: bytes, scale: float = 1.0, bias: list[float] | None = None) -> None:
        self.graph, self.scale, self.bias = graph, scale, bias
        self._network = Network(graph)

    def logits(self, features: NDArray[Any]) -> Floats:
        """For a batch. Each row has mean zero."""
        raw = self._network(standardize(features) if features.dtype == np.uint8 else features)[0]
        logits = self.scale * (raw + np.array(self.bias or 0, np.float32))
        return logits - logits.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    parts: Mapping[Modality, Part]
    card: Mapping[str, Any]
    """What it was trained on, and its held-out scores."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        with opened(path, "model.json", FORMAT_VERSION, "a model from `readroom train`") as (stored, read):
            names = [name for name in get_args(Modality) if name in stored["parts"]]
            parts = {name: Part(read(f"{name}.onnx"), **stored["parts"][name]) for name in names}
            return cls(tuple(stored["labels"]), parts, stored["card"])

    def save(self, path: Path) -> None:
        parts = {name: {"scale": part.scale, "bias": part.bias} for name, part in self.parts.items()}
        stored = {"v": FORMAT_VERSION, "features": FEATURES_VERSION, "labels": self.labels, "parts": parts}
        files = {f"{name}.onnx": part.graph for name, part in self.parts.items()}
        files["model.json"] = json.dumps(stored | {"card": self.card}, indent=1).encode()
        write_archive(path, files)


def by_source(logits: Mapping[Any, Floats]) -> dict[str, Floats]:
    """The logits of `face`, `voice`, `body` and `words`, as far as they are present. Their sum is the answer."""
    face = [logits[each] for each in logits if each in ("pixels", "points")]
    sources: dict[str, Floats] = {name: each for name, each in logits.items() if name not in ("pixels", "points")}
    return ({"face": np.sum(face, axis=0) * (SHARED_FACE_WEIGHT if len(face) > 1 else 1)} if face else {}) | sources


def probabilities(*logits: Floats) -> Floats:
    total = np.sum(logits, axis=0, dtype=np.float64)
    odds = np.exp(total - total.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
