"""The committed facts about each network: where it comes from, and how it is quantized."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

_PACKAGE = Path(__file__).resolve().parents[1]
MODELS_DIR = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
"""Inside the package in a wheel; at the root in a checkout."""
Form = Literal["fp32", "fp16", "int8"]
"""fp16 is only for a GPU."""


@dataclass(frozen=True)
class Source:
    """One file of weights, inside a wheel or in a repository on the model hub."""

    path: str
    sha256: str
    licence: str
    kind: str
    """Which converter reads it."""
    wheel: str | None = None
    hub: str | None = None
    revision: str = "main"
    """The commit on the hub at which this file and its companions have their checksums."""
    outputs: list[int] | None = None
    """Which of the network's outputs to keep. None keeps all."""
    only: Form | None = None
    """For a network that has one form, and no calibration."""
    companions: dict[str, str] = field(default_factory=dict)
    """The sha256 of each file beside it that is needed too, such as a vocabulary."""

    def companion(self, path: str) -> "Source":
        return replace(self, path=path, sha256=self.companions[path], companions={})

    @property
    def origin(self) -> str:
        return self.wheel or f"huggingface.co/{self.hub}"


@dataclass(frozen=True)
class Calibration:
    """Activation ranges for int8, and the error against float that they give on real input."""

    ranges: dict[str, list[float]]
    error: float


@cache
def sources() -> dict[str, Source]:
    manifest = msgspec.json.decode((MODELS_DIR / "manifest.json").read_bytes())
    return msgspec.convert(manifest["networks"], dict[str, Source])


def calibration_path(network: str) -> Path:
    return MODELS_DIR / "calibration" / f"{network}.json"


def calibration(network: str) -> Calibration | None:
    """None for a network that has only one form."""
    path = calibration_path(network)
    return msgspec.json.decode(path.read_bytes(), type=Calibration) if path.exists() else None
