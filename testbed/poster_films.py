"""Films of a printed picture, through a camera with the faults of a cheap one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np

from readroom.core.items import Frame
from readroom.core.numeric import Image
from readroom.vision.region import Region

WIDTH = 480
HEIGHT = 360
FPS = 15
WALL = (150, 155, 160)


@dataclass(frozen=True)
class Faults:
    noise_levels: float = 2.0
    tremble_px: float = 0.0
    """The standard deviation of each frame's shift. The picture also turns, zooms and smears with it."""
    drift_px_s: float = 0.0
    flicker: float = 0.0
    """Of the brightness, over the whole picture and in rolling bands."""
    light: float = 1.0
    crf: int | None = None
    """Of H.264, with a key frame every two seconds."""


FAULTS = {
    "Noise of 8 levels": Faults(noise_levels=8),
    "Dim, noise of 5 levels": Faults(noise_levels=5, light=0.35),
    "Flicker of 15%": Faults(flicker=0.15),
    "Trembling by 3 px, smeared": Faults(tremble_px=3),
    "Drifting 10 px a second": Faults(tremble_px=0.5, drift_px_s=10),
    "H.264 at CRF 30, trembling": Faults(noise_levels=4, tremble_px=1, crf=30),
    "H.264 at CRF 30": Faults(noise_levels=4, crf=30),
    "All of them, milder": Faults(5, 2, 4, 0.08, 0.7, 26),
}


def hung(photo: Image, head: Region, head_px: float, x: float = WIDTH / 2, y: float = 0.4 * HEIGHT) -> Image:
    """The photo on a wall, with its head this wide and at x, y."""
    scale = head_px / head.size
    photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    move = np.array([[1.0, 0, round(x - head.x * scale)], [0, 1, round(y - head.y * scale)]])
    return cv2.warpAffine(photo, move, (WIDTH, HEIGHT), borderValue=WALL)


def filmed(scenes: Iterable[Image], faults: Faults, seed: int = 0) -> Iterator[Frame]:
    pictures = _exposed(scenes, faults, np.random.default_rng(seed))
    for index, bgr in enumerate(pictures if faults.crf is None else _compressed(pictures, faults.crf)):
        yield Frame.of(bgr, index / FPS)


def _exposed(scenes: Iterable[Image], faults: Faults, random: np.random.Generator) -> Iterator[Image]:
    grain = random.standard_normal((HEIGHT + 64, WIDTH + 64, 3), np.float32) * np.float32(faults.noise_levels)
    for index, scene in enumerate(scenes):
        t, (x, y, turn, zoom) = index / FPS, random.standard_normal(4) * faults.tremble_px
        move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0.15 * turn, 1 + 0.002 * zoom)
        move[:, 2] += x + faults.drift_px_s * t, y + faults.drift_px_s * t / 3
        picture = cv2.warpAffine(scene, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        picture = cv2.blur(picture, (1 + int(abs(x) / 2), 1 + int(abs(y) / 2)))
        bands = np.sin(np.arange(HEIGHT) / HEIGHT * 4 * np.pi + 9 * t)
        gain = faults.light * (1 + faults.flicker * (np.sin(23 * t) + bands / 2))
        left, top = random.integers(0, 64, 2)
        lit = picture * gain.astype(np.float32)[:, None, None]
        yield cv2.add(lit, grain[top : top + HEIGHT, left : left + WIDTH], dtype=cv2.CV_8U)


def _compressed(pictures: Iterable[Image], crf: int) -> Iterator[Image]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = WIDTH, HEIGHT, "yuv420p", Fraction(1, FPS)
    encoder.options = {"crf": str(crf), "preset": "veryfast", "tune": "zerolatency", "g": str(2 * FPS), "threads": "1"}
    for index, bgr in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(bgr, "bgr24").reformat(format="yuv420p")
        frame.pts = index
        for packet in encoder.encode(frame):
            yield from (each.to_ndarray(format="bgr24") for each in decoder.decode(packet))


def in_front(scene: Image, photo: Image, head: Region, head_px: float, x: float, y: float = 0.4 * HEIGHT) -> Image:
    """The head and torso of the photo's person, cut out by a rough outline, over the scene."""
    outline = np.zeros((HEIGHT, WIDTH), np.uint8)
    for below, half_width, half_height in ((-0.05, 0.68, 0.95), (4.0, 1.9, 3.25)):
        axes = round(half_width * head_px), round(half_height * head_px)
        cv2.ellipse(outline, (round(x), round(y + below * head_px)), axes, 0, 0, 360, 1, -1)
    scale = head_px / head.size
    outline[max(0, round(y + (len(photo) - head.y) * scale) - 1) :] = 0
    return cv2.copyTo(hung(photo, head, head_px, x, y), outline, scene.copy())
