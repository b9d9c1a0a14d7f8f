"""Augments sound the way rooms, microphones and links do, so that a model does not learn one studio."""

import io
from collections.abc import Sequence

import av
import numpy as np
from scipy import signal

from readroom.core.numeric import Floats
from readroom.sources.framer import RATE_HZ


def degrade(
    samples: Floats,
    noises: Sequence[Floats],
    rooms: Sequence[Floats],
    random: np.random.Generator,
    keeps_time: bool = False,
) -> Floats:
    """Returns 16 kHz mono sound as another voice, room, microphone and link might give it.

    Without recorded `noises` and measured `rooms`, those are synthetic. Generators with one seed give one voice, room
    and microphone, whatever the samples. `keeps_time` leaves out the change of pace and the codec, so that the sound
    stays in step with its video.
    """
    x = samples
    if not keeps_time:
        x = signal.resample_poly(x, 20, int(random.integers(18, 23)))  # a slightly different voice and pace
    if random.random() < 0.6:
        x = _in_a_room(x, rooms, random) if rooms and random.random() < 0.7 else _reverberate(x, random)
    if random.random() < 0.6:
        band_hz = [random.uniform(60, 350), random.uniform(3200, 7800)]
        x = signal.sosfilt(signal.butter(3, band_hz, "bandpass", fs=RATE_HZ, output="sos"), x)
    x = signal.lfilter([1, random.uniform(-0.7, 0.7)], [1], x)  # a brighter or a duller microphone
    if random.random() < 0.8:
        x = x + _noise(len(x), noises, random) * x.std() * 10 ** (-random.uniform(8, 35) / 20)
    x = (x * 10 ** (random.uniform(-30, 3) / 20) / max(np.abs(x).max(), 1e-6)).clip(-1, 1).astype(np.float32)
    return _through_codec(x, int(random.integers(8, 24)) * 1000) if not keeps_time and random.random() < 0.3 else x


def _in_a_room(x: Floats, rooms: Sequence[Floats], random: np.random.Generator) -> Floats:
    """Convolves the sound with a measured impulse response, from just before its direct path."""
    response = rooms[int(random.integers(len(rooms)))]
    return signal.fftconvolve(x, response[max(0, int(np.abs(response).argmax()) - 16) :])[: len(x)]


def _reverberate(x: Floats, random: np.random.Generator) -> Floats:
    """Adds a synthetic, exponentially decaying reverberation."""
    length = int(random.uniform(0.15, 0.7) * RATE_HZ)
    tail = random.standard_normal(length) * 10 ** np.linspace(0, -3, length)
    response = tail / np.linalg.norm(tail) * 10 ** (random.uniform(-15, 2) / 20)
    response[0] = 1
    return signal.fftconvolve(x, response)[: len(x)]


def _noise(length: int, noises: Sequence[Floats], random: np.random.Generator) -> Floats:
    """Returns recorded or coloured noise, with a standard deviation of 1."""
    if noises and random.random() < 0.6:
        recorded = noises[int(random.integers(len(noises)))]
        noise = np.resize(np.roll(recorded, int(random.integers(len(recorded)))), length)
    else:
        noise = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.standard_normal(length))
    return noise / max(noise.std(), 1e-4)


def _through_codec(x: Floats, bits_per_s: int) -> Floats:
    packed = io.BytesIO()
    with av.open(packed, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=RATE_HZ)
        stream.codec_context.layout = "mono"
        stream.codec_context.bit_rate = bits_per_s
        frame = av.AudioFrame.from_ndarray(x[None], "fltp", "mono")
        frame.sample_rate = RATE_HZ
        container.mux([*stream.encode(frame), *stream.encode(None)])
    packed.seek(0)
    with av.open(packed, format="mp3") as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
