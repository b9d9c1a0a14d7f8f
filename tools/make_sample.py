"""Makes the demo's synthetic clip. It needs scikit-image and the espeak-ng program.

The picture is scikit-image's portrait of Eileen Collins, by NASA, in the public domain. It is bent over a rough
model of a head's depth so that it nods, shakes and moves its jaw. The voice is synthetic, and is not hers.
"""

import subprocess
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from skimage import data

from readroom.core.numeric import Floats, Image
from readroom.sources.framer import RATE_HZ
from readroom.testing import SAMPLE
from readroom.training.extract import read_sound

WIDTH_PX = 480
HEIGHT_PX = 360
FPS = 25
LENGTH_S = 12.2
# These are x and y in the portrait.
HEAD_PX = (224, 116)
HEAD_RADII_PX = (62, 82)
NOSE_PX = (224, 126)
LIPS_PX = (223, 147)
WORDS = "Hello there! How nice to meet you."
SPEECH_AT_S = 1.8
NOD_AT_S = 4.8
SHAKE_AT_S = 7.0
SWING_S = 1.5  # the length of the nod and of the shake
LEAVE_AT_S = 9.0


def voice() -> Floats:
    """Returns the clip's sound: the words, over faint noise."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "voice.wav"
        subprocess.run(["espeak-ng", "-v", "en-us+f3", "-s", "150", "-w", path, WORDS], check=True)
        spoken = 0.6 * read_sound(path)
    sound = 0.0005 * np.random.default_rng(0).standard_normal(int(LENGTH_S * RATE_HZ))
    sound[int(SPEECH_AT_S * RATE_HZ) :][: len(spoken)] += spoken
    return sound.astype(np.float32)


def swing(t: float, start: float) -> float:
    """Returns a wave of 2 Hz from -1 to 1 during a head gesture, and 0 outside it."""
    return float(np.sin(2 * np.pi * 2 * (t - start))) if start <= t <= start + SWING_S else 0.0


def picture(portrait: Image, t: float, loudness: float) -> Image:
    """Returns the frame at a time, with the jaw opened by `loudness`, from 0 to 1."""
    y, x = np.indices((HEIGHT_PX, WIDTH_PX), np.float32)
    aside = 520 * (np.clip(1 - t / 1.2, 0, 1) ** 2 - np.clip((t - LEAVE_AT_S) / 1.0, 0, 1) ** 2)
    x = x - WIDTH_PX / 2 + HEAD_PX[0] + aside

    def bump(centre: tuple[float, float], radii: tuple[float, float]) -> Floats:
        return np.exp(-(((x - centre[0]) / radii[0]) ** 2) - ((y - centre[1]) / radii[1]) ** 2)

    depth = 60 * bump(HEAD_PX, (HEAD_RADII_PX[0] * 0.8, HEAD_RADII_PX[1] * 0.75)) + 12 * bump(NOSE_PX, (12, 18))
    jaw = (
        7
        * loudness
        * bump((LIPS_PX[0], LIPS_PX[1] + 12), (30, 30))
        / (1 + np.exp(np.clip(LIPS_PX[1] + 2 - y, -30, 30)))
    )
    x, y = x - 0.15 * swing(t, SHAKE_AT_S) * depth, y - 0.17 * swing(t, NOD_AT_S) * depth - jaw
    return cv2.remap(portrait, x.astype(np.float32), y.astype(np.float32), cv2.INTER_CUBIC, borderValue=(150, 160, 165))


def main() -> None:
    portrait, sound = np.ascontiguousarray(data.astronaut()[..., ::-1]), voice()
    block = RATE_HZ // FPS
    loudness = sound[: len(sound) // block * block].reshape(-1, block).std(axis=1)
    with av.open(str(SAMPLE), "w", options={"movflags": "faststart"}) as container:
        container.metadata["title"] = "Synthetic sample: a NASA portrait moved about, with a synthetic voice"
        video = container.add_stream("h264", rate=FPS, options={"crf": "24"})
        video.codec_context.width, video.codec_context.height = WIDTH_PX, HEIGHT_PX
        audio = container.add_stream("aac", rate=RATE_HZ)
        audio.codec_context.layout, audio.codec_context.bit_rate = "mono", 40_000
        for index, level in enumerate(np.roll(loudness, -1) / loudness.max()):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture(portrait, index / FPS, level), "bgr24")))
            frame = av.AudioFrame.from_ndarray(sound[None, index * block : (index + 1) * block], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE_HZ, index * block
            container.mux(audio.encode(frame))
        container.mux([*video.encode(None), *audio.encode(None)])


if __name__ == "__main__":
    main()
