"""Declares what the engine consumes, and checks what hosts and files supply."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from readroom.core.errors import InputError
from readroom.core.numeric import Floats, Image
from readroom.core.options import Options, Zone, plain_option
from readroom.core.tuning import merged_tuning
from readroom.core.validation import plain

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192
MIN_RATE_HZ = 8000
MAX_RATE_HZ = 192000
MAX_CHANNELS = 32
MAX_AMPLITUDE = 16  # decoders overshoot 1 a little; far more means integers stored as floats
StateName = Literal["speaking", "moving", "paused"]
EchoDelay = Literal["lost", "found"]


@dataclass(frozen=True)
class Frame:
    """Holds one picture, or the landmarks that a host found in one."""

    t: float
    width: int
    height: int
    bgr: Image | None = None
    landmarks: tuple[Any, ...] = ()
    """A host's own `Landmarks`, in place of a picture."""
    still: bool = False
    """The picture is the whole input, so cues are judged at once."""

    @classmethod
    def of(cls, bgr: Image, t: float, still: bool = False) -> "Frame":
        """Returns the frame of a picture."""
        return cls(t, bgr.shape[1], bgr.shape[0], bgr, still=still)


class WithheldFrame(Frame):
    """Stands for a frame that was pushed during a pause. It keeps the host's clock going, and is never perceived."""


@dataclass(frozen=True)
class Sound:
    """Holds mono sound as it arrives, of any length and rate. `t` is the time of its first sample."""

    t: float
    samples: Floats
    rate: int
    played: Floats | None = None
    """What the host played meanwhile, from a channel of the same device."""


@dataclass(frozen=True)
class Hop:
    """Holds 32 ms of 16 kHz sound, the unit in which the engine listens. `t` is its end."""

    t: float
    samples: Floats
    played: Floats | None = None
    """What the host played meanwhile, if the host has told us."""
    echo_delay: EchoDelay | None = None
    """Is "lost" while the sound resembles playback of another moment, and "found" once playback is moved to match."""


@dataclass(frozen=True)
class SoundDirection:
    """Holds the direction from which a microphone array heard sound at `t`."""

    t: float
    bearing_deg: float
    """From -180 to 180, as `Person.bearing_deg`: 0 is straight ahead, and positive is to the picture's right."""


@dataclass(frozen=True)
class HostState:
    """Says that the host has begun or ceased to speak, to move, or to keep the room paused."""

    t: float
    name: StateName
    on: bool


@dataclass(frozen=True)
class FocusChoice:
    """Says that the host gives the focus to `person`, or has finished with `released`."""

    t: float
    person: int | None
    released: int | None


@dataclass(frozen=True)
class Configuration:
    """Holds a change that the host has made to the tuning, the zone or both."""

    t: float
    tuning: dict[str, dict[str, Any]]
    """Only the settings that change."""
    zone: Zone | None
    changes_zone: bool

    @classmethod
    def checked(
        cls, tuning: Mapping[str, Mapping[str, float]] | None, zone: Zone | None, changes_zone: bool
    ) -> "Configuration":
        """Returns a change that holds plain copies of the host's values. Raises `InputError` for a wrong type."""
        options = Options(tuning=tuning, zone=zone)
        return cls(0.0, plain_option(options, "tuning") or {}, plain(zone, Zone | None), changes_zone)

    def applied_to(self, options: Options) -> Options:
        """Returns the options with this change made."""
        tuning = merged_tuning(options.tuning, self.tuning) if self.tuning else options.tuning
        return replace(options, tuning=tuning, zone=self.zone if self.changes_zone else options.zone)

    def followed_by(self, later: "Configuration") -> "Configuration":
        """Returns one change that does what this one and a later one do."""
        zoned = later if later.changes_zone else self
        return Configuration(later.t, merged_tuning(self.tuning, later.tuning), zoned.zone, zoned.changes_zone)


@dataclass(frozen=True)
class DeviceChange:
    """Says that a device has a new state. It becomes a `device` event."""

    t: float
    name: str
    state: str


@dataclass(frozen=True)
class Effort:
    """Holds the governor's decision, as an index into `rates.LEVELS`."""

    t: float
    level: int


class Wakeup:
    """Makes the engine take a step with no input, because the language stage has something to report."""


Command = HostState | FocusChoice | Configuration
"""What the host tells the engine. It takes effect after the input so far."""
Sensed = Frame | Hop | SoundDirection
"""What a pause keeps from the engine."""
Item = Sensed | Command | DeviceChange | Effort


def withheld(piece: Frame | Sound) -> Frame | Sound:
    """Returns a piece with the same timing, and none of its content."""
    if isinstance(piece, Frame):
        return WithheldFrame(piece.t, piece.width, piece.height)
    silence = np.zeros_like(piece.samples)
    return Sound(piece.t, silence, piece.rate, None if piece.played is None else silence)


def check_time(t: Any) -> float:
    """Returns `t` as a float, or raises `InputError` if it is no finite number."""
    if not isinstance(t, Real) or not math.isfinite(t):
        raise InputError(f"t must be a finite number of seconds, not {t!r}")
    return float(t)


def check_bearing(bearing_deg: Any) -> float:
    """Returns the bearing from -180 to 180 degrees. Arrays often count from 0 to 360, so that is taken too."""
    if isinstance(bearing_deg, bool) or not isinstance(bearing_deg, Real) or not abs(float(bearing_deg)) <= 360:
        raise InputError(f"bearing_deg must be a number of degrees from -360 to 360, not {bearing_deg!r}")
    return math.remainder(bearing_deg, 360)


def check_size(width: int, height: int) -> None:
    """Raises `InputError` if a picture of this size is too small or too large."""
    if not isinstance(width, Real) or not isinstance(height, Real):
        raise InputError(f"width and height must be numbers of pixels, not {width!r} and {height!r}")
    if not MIN_SIDE_PX <= min(width, height) <= max(width, height) <= MAX_SIDE_PX:
        raise InputError(f"the picture is {width}x{height}; scale it to {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels a side")


def check_rate(rate: Any) -> int:
    """Returns a sample rate as a whole number, or raises `InputError` if it is out of range."""
    if not isinstance(rate, Real) or not MIN_RATE_HZ <= float(rate) <= MAX_RATE_HZ:
        raise InputError(f"the sample rate is {rate!r}; resample to between {MIN_RATE_HZ} and {MAX_RATE_HZ} Hz")
    return round(float(rate))


def copy_of_picture(bgr: Any) -> Image:
    """Checks a host's picture, and returns a copy that the host can't change."""
    if not isinstance(bgr, np.ndarray) or bgr.dtype != np.uint8 or bgr.ndim != 3 or bgr.shape[2] != 3:
        raise InputError(f"a frame must be a uint8 array of height x width x 3 (BGR), not {_describe(bgr)}")
    check_size(bgr.shape[1], bgr.shape[0])
    return np.array(bgr, order="C")


def copy_of_samples(samples: Any) -> Floats:
    """Checks a host's samples, and returns a float32 copy of N x channels."""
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
