"""Scores how well a mouth goes with a sound, by a trained network or by a rule. Training calls the same features.

A matcher turns lips and sound, each apart, into a short vector for every step of 40 ms. The dot product of the two is
that step's evidence, as a log likelihood ratio, that this mouth makes the sound and does not just move beside it.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol

import msgspec
import numpy as np

from readroom.audio.pipeline import MEL
from readroom.core.errors import ModelError
from readroom.core.numeric import Floats
from readroom.runtime.manifest import MODELS_DIR

SPEAKER_MODEL = MODELS_DIR / "speaker.model"
FORMAT_VERSION = 1  # it covers the features too: a stored network goes on getting those that it was trained on
MAX_FILE_BYTES = 4_000_000

STEP_S = 0.04
DELAYS_STEPS = np.arange(-4, 7)  # of the sound after the picture, which cameras and microphones differ in
DELAY_PRIOR = np.array([1, 1, 3, 6, 10, 8, 3, 3, 2, 2, 1]) / 40
MAX_DELAY_STEPS = int(np.abs(DELAYS_STEPS).max())
MEAN_STEPS = 12  # each feature loses its mean over this long, which takes the face and the microphone out of it
KERNEL_STEPS = (5, 3, 3)  # of each tower's convolutions
CONTEXT_STEPS = MEAN_STEPS - 1 + sum(each - 1 for each in KERNEL_STEPS)  # a vector depends on this many earlier steps

# Points of the mesh, each with its mirror image: the outer lips, the inner lips, and the jaw.
SIDE_POINTS = np.array([(61, 291), (40, 270), (91, 321), (78, 308), (81, 311), (178, 402), (149, 378)])
MIDDLE_POINTS = np.array([0, 13, 14, 17, 152])
NOSE_POINT = 2
MOUTH_SIZE = 2 * len(SIDE_POINTS) + len(MIDDLE_POINTS) + 3
MOUTH_UNIT_EYE_SPANS = 0.02
AJAR_EYE_SPANS = 0.02  # the first of an opening changes the sound most, so the gap is taken on a log scale from here
SOUND_SIZE = 20  # bands
FRAMES_PER_STEP = 4
MIN_BAND_POWER = 1e-7  # keeps digital silence from dwarfing the speech beside it
MAX_CHANGE = 4.0  # of any feature from its mean

RULE_BANDS = slice(9, 16)  # about 1500 to 4300 Hz, which follow the lips more closely than the jaw
RULE_TREND_STEPS = 7  # what is left is at the pace of syllables, and not of a smile
RULE_MIN_SWING = 0.02
RULE_GAIN = 0.2
RULE_CHANCE = 0.24  # the correlation that speaks neither for nor against a mouth


def mouth_features(shape: Floats) -> Floats:
    """Returns the lips' log gap, then heights, widths and depths from `Face.shape`, with left and right averaged."""
    sides, middle = shape[SIDE_POINTS], shape[MIDDLE_POINTS]
    centres = sides.mean(axis=1)
    heights = np.concatenate([middle[:, 1], centres[:, 1]]) - shape[NOSE_POINT, 1]
    widths = sides[:, 1, 0] - sides[:, 0, 0]
    protrusions = centres[0, 2] - middle[[0, 3], 2]
    log_gap = np.log(max(middle[2, 1] - middle[1, 1], 0) + AJAR_EYE_SPANS)
    lengths = np.concatenate([heights, widths, protrusions]) / MOUTH_UNIT_EYE_SPANS
    return np.concatenate([[2 * log_gap], lengths], dtype=np.float32)


def sound_features(frames: Floats) -> Floats:
    """Returns the log power in each band over the step that ends with each of the audio pipeline's frames."""
    power = (10 ** frames[:, MEL]).reshape(len(frames), SOUND_SIZE, -1).sum(axis=2)
    padded = np.concatenate([power[:1].repeat(FRAMES_PER_STEP - 1, axis=0), power])
    return np.log10(_running_mean(padded, FRAMES_PER_STEP) + MIN_BAND_POWER)


def sampled(times: Floats, series: Floats, at: Floats) -> Floats:
    """Returns the series' rows interpolated at other times. Beyond its ends, the first or last row holds."""
    position = np.interp(at, times, np.arange(len(times)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    share = (position - before).astype(np.float32)[..., None]
    return series[before] + share * (series[after] - series[before])


def changes(steps: Floats) -> Floats:
    """Returns a tower's input from ... x steps x features: each step less the mean of those that end with it."""
    return (steps[..., MEAN_STEPS - 1 :, :] - _running_mean(steps, MEAN_STEPS)).clip(-MAX_CHANGE, MAX_CHANGE)


def evidence_by_delay(lips: Floats, sound: Floats) -> Floats:
    """Returns the evidence at each delay, summed over all but the first `MAX_DELAY_STEPS` of the vectors' steps.

    Whichever of the two came first is taken from the past, so that no delay has to wait for the future.
    """
    steps = np.arange(MAX_DELAY_STEPS, len(lips))[:, None]
    return np.einsum("sdf,sdf->d", lips[steps - DELAYS_STEPS.clip(0)], sound[steps - (-DELAYS_STEPS).clip(0)])


class LipMatcher(Protocol):
    """Turns features into vectors. Each method returns one for every step after the first `CONTEXT_STEPS`."""

    def embed_lips(self, steps: Floats) -> Floats:
        """Returns the vectors of steps x `mouth_features`."""

    def embed_sound(self, steps: Floats) -> Floats:
        """Returns the vectors of steps x `sound_features`."""


class LipRule:
    """Matches by the correlation of the lips' gap with the sound's power. It needs no trained weights."""

    def embed_lips(self, steps: Floats) -> Floats:
        """Returns the swing of the lips' gap, and a constant."""
        swing = _swing(steps[:, :1])
        return np.column_stack([swing, np.ones(len(swing))])

    def embed_sound(self, steps: Floats) -> Floats:
        """Returns the swing of the sound's power, and the constant that takes chance away."""
        swing = _swing(np.log10((10 ** steps[:, RULE_BANDS]).sum(axis=1, keepdims=True)))
        return RULE_GAIN * np.column_stack([swing, np.full(len(swing), -RULE_CHANCE)])


class _StoredModel(msgspec.Struct):
    """Declares a speaker model's file, which is MessagePack. Each layer is float16: its weights, then its bias."""

    kind: Literal["speaker"]
    v: int
    lips: tuple[bytes, bytes, bytes]
    sound: tuple[bytes, bytes, bytes]
    gain: Annotated[float, msgspec.Meta(ge=0, le=100)]
    bias: Annotated[float, msgspec.Meta(ge=-100, le=100)]
    card: dict[str, Any]


@dataclass(frozen=True)
class SpeakerModel:
    """Matches by two towers of three causal convolutions, trained by `readroom train --speaker`."""

    lips: Sequence[Floats]
    """For each layer, (features x kernel steps + 1) x outputs. The last row is the bias."""
    sound: Sequence[Floats]
    gain: float
    """With `bias`, it calibrates the towers' dot product on people that they were not trained on."""
    bias: float
    card: Mapping[str, Any]
    """What it was trained on, and its held-out scores."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SpeakerModel":
        """Reads a model's file, and raises ModelError if it is missing, damaged, of another kind or too new."""
        try:
            with open(path, "rb") as file:
                content = file.read(MAX_FILE_BYTES)
            header = msgspec.msgpack.decode(content, type=dict)
            if header.get("v", 0) > FORMAT_VERSION:
                raise ModelError(f"{path} was trained with a newer readroom. Upgrade readroom to use it.")
            stored = msgspec.convert(header, _StoredModel)
            lips, sound = _unpacked(stored.lips, MOUTH_SIZE), _unpacked(stored.sound, SOUND_SIZE)
            if lips[-1].shape[1] != sound[-1].shape[1]:
                raise ValueError("the towers' vectors differ in length")
        except OSError as error:
            raise ModelError(f"{path}: can't read the speaker model ({error.strerror or error})") from None
        except (msgspec.MsgspecError, ValueError, TypeError, RecursionError):
            raise ModelError(
                f"{path}: damaged, or not a model from `readroom train --speaker`. Copy or train it again."
            ) from None
        return cls(lips, sound, stored.gain, stored.bias, stored.card)

    def to_bytes(self) -> bytes:
        """Returns the content of its file."""
        lips, sound = ([each.astype("<f2").tobytes() for each in tower] for tower in (self.lips, self.sound))
        stored = {"kind": "speaker", "v": FORMAT_VERSION, "lips": lips, "sound": sound}
        return msgspec.msgpack.encode(stored | {"gain": self.gain, "bias": self.bias, "card": self.card})

    def embed_lips(self, steps: Floats) -> Floats:
        """Returns the lips' tower's vectors, each with a constant."""
        vectors = _run_tower(self.lips, steps)
        return np.column_stack([vectors, np.ones(len(vectors))])

    def embed_sound(self, steps: Floats) -> Floats:
        """Returns the sound's tower's vectors, calibrated."""
        vectors = _run_tower(self.sound, steps)
        return np.column_stack([self.gain * vectors, np.full(len(vectors), self.bias)])


def _run_tower(layers: Sequence[Floats], steps: Floats) -> Floats:
    """Returns vectors shorter than 1, so that no single step can settle the matter."""
    x = changes(steps)
    for layer, kernel_steps in zip(layers, KERNEL_STEPS):
        windows = _windows(x, kernel_steps)
        y = windows.reshape(len(windows), -1) @ layer[:-1] + layer[-1]
        x = np.maximum(y, 0)
    return y / np.sqrt(1 + (y**2).sum(axis=1, keepdims=True))


def _unpacked(packed: Sequence[bytes], features: int) -> list[Floats]:
    layers: list[Floats] = []
    for content, kernel_steps in zip(packed, KERNEL_STEPS):
        layers.append(np.frombuffer(content, "<f2").astype(np.float32).reshape(features * kernel_steps + 1, -1))
        features = layers[-1].shape[1]
        if not features or not np.isfinite(layers[-1]).all():
            raise ValueError("a layer needs finite weights")
    return layers


def _swing(steps: Floats) -> Floats:
    """Returns one feature without its trend, over its recent root mean square."""
    middle = RULE_TREND_STEPS // 2
    swing = steps[middle:-middle] - _running_mean(steps, RULE_TREND_STEPS)
    spread = np.sqrt(_running_mean(swing**2, CONTEXT_STEPS - 2 * middle + 1) + RULE_MIN_SWING**2)
    return swing[-len(spread) :] / spread


def _running_mean(steps: Floats, length: int) -> Floats:
    count = steps.shape[-2] - length + 1
    total = steps[..., :count, :].copy()
    for start in range(1, length):
        total += steps[..., start : start + count, :]
    return total / length


def _windows(steps: Floats, length: int) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(steps, length, axis=-2)
