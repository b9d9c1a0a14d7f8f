"""Reads the committed facts about each network: where it comes from, and how it is quantized."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

_PACKAGE = Path(__file__).resolve().parents[1]
MODELS_DIR = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
"""The folder of the manifest and of our own models. It is inside the package in a wheel, and beside it in a clone."""
Form = Literal["fp32", "fp16", "int8"]
"""The precision that a network is compiled to. fp16 is only for a GPU."""


@dataclass(frozen=True)
class Tail:
    """Describes the last bytes of a file."""

    size: int
    sha256: str


@dataclass(frozen=True)
class ByteRange:
    """Locates a network inside a file that packs several together."""

    start: int
    size: int


@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    """Says where a file is published: in a wheel, in an npm package, or in a repository on the model hub."""

    path: str
    sha256: str
    wheel: str | None = None
    npm: str | None = None
    byte_range: ByteRange | None = None
    """The part of a package's file that is the network. `sha256` is that part's."""
    hub: str | None = None
    revision: str = "main"
    """The commit on the hub at which this file and its companions have their checksums."""
    tail: Tail | None = None
    """The only part of a file on the hub that is needed, and fetched."""

    @property
    def origin(self) -> str:
        """The name of the package or repository, for people to read."""
        return self.wheel or self.npm or f"huggingface.co/{self.hub}"


@dataclass(frozen=True, kw_only=True)
class Source(RemoteFile):
    """Describes a network: its maker's file of weights, and how that is compiled."""

    licence: str
    kind: str
    """The name of the converter that reads the file."""
    second: RemoteFile | None = None
    """Another file from the same maker, tried when the first can't be had. It must compile to the same graph."""
    outputs: list[int] | None = None
    """The indices of the network's outputs to keep. None keeps all."""
    only: Form | None = None
    """The form of a network that has only one, and so no calibration."""
    companions: dict[str, str] = field(default_factory=dict)
    """The name and sha256 of each file beside it that is needed too, such as a vocabulary."""
    without: str | None = None
    """What changes for the user when the network can't be had. None if readroom can't do without it."""
    on_request: bool = False
    """Whether it is large and seldom used, so that `readroom models pull` leaves it out unless it is asked for."""

    @property
    def files(self) -> list[RemoteFile]:
        """The places to get the network from, in the order in which they are tried."""
        return [self, self.second] if self.second else [self]

    def companion(self, path: str) -> "Source":
        """Returns the source of one of the files in `companions`."""
        return replace(self, path=path, sha256=self.companions[path], companions={}, tail=None, second=None)


class ChannelRanges(msgspec.Struct, omit_defaults=True):
    """Holds, for each channel of an activation, the range that its 256 levels cover and its mean."""

    high: list[float]
    mean: list[float]
    low: list[float] = msgspec.field(default_factory=list)
    """Empty if no channel goes below 0."""


@dataclass(frozen=True)
class Int8Calibration:
    """Holds what was measured for a network's int8 forms on real input."""

    ranges: dict[str, list[float]]
    """The lowest and highest value of each whole tensor, by its name in the graph."""
    error: float
    """The relative error of the CPU's int8 form against float."""


@cache
def sources() -> dict[str, Source]:
    """Returns every network's source, by the network's name."""
    manifest = msgspec.json.decode((MODELS_DIR / "manifest.json").read_bytes())
    return msgspec.convert(manifest["networks"], dict[str, Source])


def calibration_path(network: str) -> Path:
    return MODELS_DIR / "calibration" / f"{network}.json"


def calibration(network: str) -> Int8Calibration | None:
    """Returns a network's calibration, or None if it has only one form."""
    path = calibration_path(network)
    return msgspec.json.decode(path.read_bytes(), type=Int8Calibration) if path.exists() else None


def channels_path(network: str) -> Path:
    return MODELS_DIR / "calibration" / f"{network}.channels.json"


def channels(network: str) -> dict[int, ChannelRanges]:
    """Returns the ranges of the layers that our own kernels read as int8, by each layer's index in the program."""
    return msgspec.json.decode(channels_path(network).read_bytes(), type=dict[int, ChannelRanges])
