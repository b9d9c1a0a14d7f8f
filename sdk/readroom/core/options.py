"""A room's options. The keywords, the flags, the settings file and what a recording stores all come from here."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from msgspec import Meta

from readroom.core.errors import InputError
from readroom.core.events import BUILT_IN, Event
from readroom.core.validation import describe, plain

T = TypeVar("T")
MOST_PEOPLE = 32
Precision = Literal["auto", "int8", "fp32"]
Device = Literal["auto", "cpu", "cuda", "tensorrt"]
Backend = Literal["onnx", "mediapipe"]
Channel = Annotated[int, Meta(ge=0, le=31, description="a whole number from 0 to 31")]
File = str | PathLike[str] | None
FILE: Any = Annotated[str, Meta(description="a file's name")] | None
FILES: Any = Annotated[list[str], Meta(description="a list of files' names")] | None
TUNING: Any = Annotated[dict[str, dict[str, Any]], Meta(description="a table of settings for each cue")] | None
Region = Annotated[tuple[float, float, float, float], Meta(description="(x0, y0, x1, y1) as fractions of the picture")]
Regions = Annotated[tuple[Region, ...], Meta(description="a list of regions, each (x0, y0, x1, y1)")]


class _UnknownOption(InputError, TypeError):
    """Also what Python raises for any wrong keyword."""


@dataclass(frozen=True)
class Zone:
    """Where people count. Anyone whose head is outside it is a passer-by, and gives no events.

    >>> counter = Zone(region=(0.25, 0, 0.75, 1), max_distance_m=2)
    """

    region: Region = (0.0, 0.0, 1.0, 1.0)
    """x0, y0, x1, y1 as fractions of the picture."""
    max_distance_m: float = math.inf
    min_distance_m: float = 0.0
    exclude: Regions = ()
    """Regions in which nobody counts, such as a screen or a window."""

    def __post_init__(self) -> None:
        for region in (self.region, *_checked("a zone's exclude", self.exclude, Regions)):
            x0, y0, x1, y1 = _checked("a zone's region", region, Region)
            if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
                raise InputError(f"a zone's region must be {describe(Region)}, not {region!r}")
        near_m, far_m = (_checked("a zone's range", each, float) for each in (self.min_distance_m, self.max_distance_m))
        if not 0 <= near_m < far_m:
            raise InputError(f"a zone's range must be 0 <= min < max metres, not {(near_m, far_m)!r}")


class Spec(NamedTuple):
    """What is declared of one option."""

    kind: Any
    """Its type as plain values, as a file holds it."""
    help: str | None
    """Of its flag. None for no flag."""
    metavar: str | None
    is_recorded: bool
    """It decides what is perceived, so a recording stores it. The rest belong to the machine, or answer questions."""


def _option(default: T, help: str | None, metavar: str | None = None, kind: Any = None, is_recorded: bool = True) -> T:
    """`kind` is needed only where it is not the annotation."""
    return field(default=default, metadata={"spec": Spec(kind, help, metavar, is_recorded)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `Room` and `replay`. docs/api.md describes each."""

    cues: Collection[str | type[Event]] | None = _option(
        None, "only these event types", "A,B", Annotated[list[str], Meta(description="a list of event types")] | None
    )
    cues_only: bool = _option(False, "no emotion or laughter, and none of their models")
    commercial: bool = _option(False, "open only weights whose data allows commercial use")
    max_people: Annotated[int, Meta(ge=1, le=MOST_PEOPLE, description="a whole number from 1 to 32")] = _option(
        4, "follow the nearest N", "N"
    )
    precision: Precision = _option("auto", "of the networks")
    device: Device = _option("auto", "where the networks run", is_recorded=False)
    cpu_budget: Annotated[float, Meta(gt=0, description="a number of cores, above 0")] | None = _option(
        None, "in live use, lower rates to stay within this, such as 0.3", "CORES", is_recorded=False
    )
    every_frame: bool = _option(False, "measure everyone in every frame: skip none, and interpolate nothing")
    model: File = _option(None, "a model from `readroom train`, in place of the shipped one", "FILE", FILE)
    backend: Backend = _option("onnx", "what runs the landmark networks")
    fov_deg: Annotated[float, Meta(ge=1, le=170, description="a number from 1 to 170 degrees")] = _option(
        70.0, "horizontal field of view", "DEG"
    )
    mirrored: bool = _option(False, "the picture is a mirror image")
    rotate: Literal[0, 90, 180, 270] = _option(0, "turn each picture clockwise by this, to make it upright")
    zone: Zone | None = _option(None, None)
    target_m: Annotated[tuple[float, float], Meta(description="(right, up) in metres")] = _option((0.0, 0.0), None)
    tuning: Mapping[str, Mapping[str, float]] | None = _option(
        None, "adjust a cue, such as wave.sensitivity=0.8; repeat it for each", "CUE.SETTING=N", TUNING
    )
    channel: Channel | None = _option(None, "listen to this channel alone, counted from 0", "N", is_recorded=False)
    playback_channel: Channel | None = _option(
        None, "the channel that holds what the host plays, whose echo is then cancelled", "N", is_recorded=False
    )
    echo_cancelled: bool = _option(False, "the microphone cancels the host's echo, so listen while the host speaks")
    language: bool = _option(False, "transcripts, sentiment and emotion from words too")
    language_model: File = _option(None, "a path, or OWNER/REPOSITORY/FILE.gguf on the model hub", "GGUF", FILE, False)
    projector: File = _option(None, "that model's vision projector, so that it sees key frames", "GGUF", FILE, False)
    adapter: File = _option(None, "an adapter from `readroom train --task`", "FILE", FILE)
    gestures: Collection[str | PathLike[str]] | None = _option(
        None, "a gesture from `readroom teach`; repeat it for each", "FILE", FILES
    )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """As `Options(**given)`, with an error that lists the options if one is unknown."""
        if unknown := sorted(given.keys() - SPECS.keys()):
            raise _UnknownOption(f"Room has no option {unknown[0]!r}. The options are: {', '.join(SPECS)}")
        return cls(**given)

    def __post_init__(self) -> None:
        if not isinstance(self.zone, Zone | None):
            raise InputError(f"zone must be a readroom.Zone, not {self.zone!r}")
        for name in SPECS:
            if name != "zone":
                plain_option(self, name)
        if self.cues_only and (self.model is not None or self.adapter is not None):
            raise InputError("cues_only=True loads no behavior model: leave out `model` and `adapter`")
        if self.channel is not None and self.channel == self.playback_channel:
            raise InputError(f"channel and playback_channel are both {self.channel}; they must differ")
        if self.projector is not None and self.language_model is None:
            raise InputError("a projector needs the language model that it was made for; give that too")


SPECS: dict[str, Spec] = {
    each.name: (spec := each.metadata["spec"])._replace(kind=spec.kind or each.type) for each in fields(Options)
}


def plain_option(options: Options, name: str) -> Any:
    value = getattr(options, name)
    if name == "cues" and isinstance(value, Mapping):
        known = ", ".join(sorted(BUILT_IN))
        raise InputError(f"cues must be a list of event types, not a dict; settings go in `tuning`. The types: {known}")
    if name == "cues" and isinstance(value, Collection) and not isinstance(value, str):
        value = [getattr(each, "type", each) for each in value]
    return _checked(name, value, SPECS[name].kind)


def _checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return plain(value, kind)
    except ValueError as error:
        raise InputError(f"{name} {error}, not {value!r}") from None
