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
class Tail:
    """The last bytes of a file."""

    size: int
    sha256: str


@dataclass(frozen=True)
class Span:
    """Locates a network inside a file that packs several together."""

    start: int
    size: int


@dataclass(frozen=True)
class Source:
    """Describes one file of weights: in a wheel, in an npm package, or in a repository on the model hub."""

    path: str
    sha256: str
    licence: str
    kind: str
    """Which converter reads it."""
    wheel: str | None = None
    npm: str | None = None
    span: Span | None = None
    """The part of an npm package's file that is the network. `sha256` is that part's."""
    hub: str | None = None
    revision: str = "main"
    """The commit on the hub at which this file and its companions have their checksums."""
    outputs: list[int] | None = None
    """Which of the network's outputs to keep. None keeps all."""
    only: Form | None = None
    """For a network that has one form, and no calibration."""
    companions: dict[str, str] = field(default_factory=dict)
    """The sha256 of each file beside it that is needed too, such as a vocabulary."""
    tail: Tail | None = None
    """The only part that is needed, and fetched."""
    without: str | None = None
    """What changes for the user when the network can't be had. None if readroom can't do without it."""

    def companion(self, path: str) -> "Source":
        return replace(self, path=path, sha256=self.companions[path], companions={}, tail=None)

    @property
    def origin(self) -> str:
        return self.wheel or self.npm or f"huggingface.co/{self.hub}"


class ChannelRanges(msgspec.Struct, omit_defaults=True):
    """For each channel of an activation: the range that its 256 levels cover, and its mean."""

    high: list[float]
    mean: list[float]
    low: list[float] = msgspec.field(default_factory=list)
    """Empty if none is below 0."""


@dataclass(frozen=True)
class Calibration:
    """Each whole tensor's range, and the error of the CPU's int8 form against float, on real input."""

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


def channels_path(network: str) -> Path:
    return MODELS_DIR / "calibration" / f"{network}.channels.json"


def channels(network: str) -> dict[int, ChannelRanges]:
    """Of the layers that our own kernels read as int8, by their place in the program."""
    return msgspec.json.decode(channels_path(network).read_bytes(), type=dict[int, ChannelRanges])
