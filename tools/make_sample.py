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

WIDTH, HEIGHT, FPS, LENGTH_S, ZOOM = 480, 360, 25, 12.2, 1.0
HEAD, HEAD_RADII, NOSE, LIPS = (224, 116), (62, 82), (224, 126), (223, 147)  # in the portrait's pixels
WORDS, SPEECH_AT_S = "Hello there! How nice to meet you.", 1.8
NOD_S, SHAKE_S, LEAVE_S = (4.8, 6.3), (7.0, 8.5), 9.0


def voice() -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "voice.wav"
        subprocess.run(["espeak-ng", "-v", "en-us+f3", "-s", "150", "-w", path, WORDS], check=True)
        spoken = 0.6 * read_sound(path)
    sound = 0.0005 * np.random.default_rng(0).standard_normal(int(LENGTH_S * RATE_HZ))
    sound[int(SPEECH_AT_S * RATE_HZ) :][: len(spoken)] += spoken
    return sound.astype(np.float32)


def swing(t: float, span: tuple[float, float]) -> float:
    return float(np.sin(2 * np.pi * 2 * (t - span[0]))) if span[0] <= t <= span[1] else 0.0


def picture(portrait: Image, t: float, loudness: float) -> Image:
    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    aside = 520 * (np.clip(1 - t / 1.2, 0, 1) ** 2 - np.clip((t - LEAVE_S) / 1.0, 0, 1) ** 2)
    x, y = (x - WIDTH / 2) / ZOOM + HEAD[0] + aside, y / ZOOM

    def bump(centre: tuple[float, float], radii: tuple[float, float]) -> Floats:
        return np.exp(-(((x - centre[0]) / radii[0]) ** 2) - ((y - centre[1]) / radii[1]) ** 2)

    depth = 60 * bump(HEAD, (HEAD_RADII[0] * 0.8, HEAD_RADII[1] * 0.75)) + 12 * bump(NOSE, (12, 18))
    jaw = 7 * loudness * bump((LIPS[0], LIPS[1] + 12), (30, 30)) / (1 + np.exp(np.clip(LIPS[1] + 2 - y, -30, 30)))
    x, y = x - 0.15 * swing(t, SHAKE_S) * depth, y - 0.17 * swing(t, NOD_S) * depth - jaw
    return cv2.remap(portrait, x.astype(np.float32), y.astype(np.float32), cv2.INTER_CUBIC, borderValue=(150, 160, 165))


def main() -> None:
    portrait, sound = np.ascontiguousarray(data.astronaut()[..., ::-1]), voice()
    block = RATE_HZ // FPS
    loudness = sound[: len(sound) // block * block].reshape(-1, block).std(axis=1)
    with av.open(str(SAMPLE), "w", options={"movflags": "faststart"}) as container:
        container.metadata["title"] = "Synthetic sample: a NASA portrait moved about, with a synthetic voice"
        video = container.add_stream("h264", rate=FPS, width=WIDTH, height=HEIGHT, options={"crf": "24"})
        audio = container.add_stream("aac", rate=RATE_HZ, layout="mono", bit_rate=40_000)
        for index, level in enumerate(np.roll(loudness, -1) / loudness.max()):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture(portrait, index / FPS, level), "bgr24")))
            frame = av.AudioFrame.from_ndarray(sound[None, index * block : (index + 1) * block], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE_HZ, index * block
            container.mux(audio.encode(frame))
        container.mux([*video.encode(None), *audio.encode(None)])


if __name__ == "__main__":
    main()
