"""What the engine consumes, and the checks on what hosts and files supply."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from readroom.core.errors import InputError
from readroom.core.numeric import Floats, Image

MIN_SIDE_PX, MAX_SIDE_PX = 16, 8192
MIN_RATE_HZ, MAX_RATE_HZ = 8000, 192000
MAX_CHANNELS = 32
MAX_AMPLITUDE = 16  # decoders overshoot 1 a little; far more means integers stored as floats


@dataclass(frozen=True)
class Frame:
    t: float
    width: int
    height: int
    bgr: Image | None = None
    landmarks: tuple[Any, ...] = ()
    """A host's own `Landmarks`, in place of a picture."""
    still: bool = False

    @classmethod
    def of(cls, bgr: Image, t: float, still: bool = False) -> "Frame":
        return cls(t, bgr.shape[1], bgr.shape[0], bgr, still=still)


@dataclass(frozen=True)
class Sound:
    """Mono sound as it arrives: any length, any rate."""

    t: float
    samples: Floats
    rate: int
    played: Floats | None = None
    """What the host played meanwhile, from a channel of the same device."""


@dataclass(frozen=True)
class Hop:
    """32 ms of 16 kHz sound. `t` is its end."""

    t: float
    samples: Floats
    played: Floats | None = None
    """What the host played meanwhile, if it said."""


@dataclass(frozen=True)
class SoundDirection:
    """Holds the direction from which a microphone array heard sound at `t`."""

    t: float
    bearing_deg: float
    """From -180 to 180, as `Person.bearing_deg`: 0 is straight ahead, and positive is to the picture's right."""


@dataclass(frozen=True)
class HostState:
    t: float
    name: Literal["speaking", "moving"]
    on: bool


@dataclass(frozen=True)
class DeviceChange:
    """It becomes a `device` event."""

    t: float
    name: str
    state: str


@dataclass(frozen=True)
class Effort:
    """The governor's decision: an index into `rates.LEVELS`."""

    t: float
    level: int


class Wakeup:
    """No input, but the language stage has something to report."""


Command = HostState
"""What the host tells the engine. It takes effect after the input so far."""
Item = Frame | Hop | SoundDirection | Command | DeviceChange | Effort


def check_time(t: Any) -> float:
    if not isinstance(t, Real) or not math.isfinite(t):
        raise InputError(f"t must be a finite number of seconds, not {t!r}")
    return float(t)


def check_bearing(bearing_deg: Any) -> float:
    """Returns the bearing from -180 to 180 degrees. Arrays often count from 0 to 360, so that is taken too."""
    if isinstance(bearing_deg, bool) or not isinstance(bearing_deg, Real) or not abs(float(bearing_deg)) <= 360:
        raise InputError(f"bearing_deg must be a number of degrees from -360 to 360, not {bearing_deg!r}")
    return math.remainder(bearing_deg, 360)


def check_size(width: int, height: int) -> None:
    if not MIN_SIDE_PX <= min(width, height) <= max(width, height) <= MAX_SIDE_PX:
        raise InputError(f"the picture is {width}x{height}; scale it to {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels a side")


def check_rate(rate: Any) -> int:
    if not isinstance(rate, Real) or not MIN_RATE_HZ <= float(rate) <= MAX_RATE_HZ:
        raise InputError(f"the sample rate is {rate!r}; resample to between {MIN_RATE_HZ} and {MAX_RATE_HZ} Hz")
    return round(float(rate))


def copy_of_picture(bgr: Any) -> Image:
    if not isinstance(bgr, np.ndarray) or bgr.dtype != np.uint8 or bgr.ndim != 3 or bgr.shape[2] != 3:
        raise InputError(f"a frame must be a uint8 array of height x width x 3 (BGR), not {_describe(bgr)}")
    check_size(bgr.shape[1], bgr.shape[0])
    return np.array(bgr, order="C")


def copy_of_samples(samples: Any) -> Floats:
    """N x channels."""
    usable = isinstance(samples, np.ndarray) and (samples.dtype == np.int16 or samples.dtype.kind == "f")
    if not usable or samples.ndim not in (1, 2) or (samples.ndim == 2 and not 1 <= samples.shape[1] <= MAX_CHANNELS):
        raise InputError(
            f"samples must be a float or int16 array of N or N x channels (up to {MAX_CHANNELS}), "
            f"not {_describe(samples)}"
        )
    floats = samples.astype(np.float32) / np.float32(32768 if samples.dtype == np.int16 else 1)
    if not np.abs(floats).max(initial=0) <= MAX_AMPLITUDE:
        raise InputError("float samples must be finite and within -1..1; pass 16-bit values as an int16 array")
    return floats if floats.ndim == 2 else floats[:, None]


def _describe(value: Any) -> str:
    return f"{value.dtype} of shape {value.shape}" if isinstance(value, np.ndarray) else type(value).__name__
