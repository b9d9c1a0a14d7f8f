"""Spoils a talking clip's pictures as a room's camera does, so that the speaker network learns from poor meshes too."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from readroom.core.numeric import Image

MIN_EYE_SPAN_PX = 14.0
MAX_EYE_SPAN_PX = 45.0
MAX_BLUR_EYE_SPANS = 0.05  # the standard deviation of the blur
MAX_TURN_DEG = 45.0
MAX_NOISE_LEVELS = 5.0  # the standard deviation, of 255
MIN_JPEG_QUALITY = 25
MAX_JPEG_QUALITY = 90
VIEW_EYE_SPANS = 6.0  # the side of the picture that is kept around the face
LENS_EYE_SPANS = 8.0  # how far the camera is from the turned picture
COVER_EYE_SPANS = 0.7  # half the side of what covers the face: about a hand


@dataclass(frozen=True)
class PoorCamera:
    """Holds one way of filming a face badly: small, soft, noisy, from the side, and perhaps half covered."""

    eye_span_px: float
    """The distance between the outer eye corners in the spoiled picture."""
    blur_px: float
    turn_deg: float
    noise_levels: float
    jpeg_quality: int
    cover_deg: float | None
    """The side of the mouth on which something covers the face, clockwise from the picture's right."""
    cover_bgr: tuple[int, ...]

    @classmethod
    def drawn(cls, random: np.random.Generator, *, is_turned: bool, is_covered: bool) -> "PoorCamera":
        """Returns a camera with random faults."""
        eye_span_px = math.exp(random.uniform(math.log(MIN_EYE_SPAN_PX), math.log(MAX_EYE_SPAN_PX)))
        turn_deg = random.choice([-1, 1]) * random.uniform(MAX_TURN_DEG / 2, MAX_TURN_DEG)
        return cls(
            eye_span_px=eye_span_px,
            blur_px=random.uniform(0.01, MAX_BLUR_EYE_SPANS) * eye_span_px,
            turn_deg=turn_deg if is_turned else 0.0,
            noise_levels=random.uniform(0, MAX_NOISE_LEVELS),
            jpeg_quality=int(random.integers(MIN_JPEG_QUALITY, MAX_JPEG_QUALITY)),
            cover_deg=random.uniform(0, 180) if is_covered else None,
            cover_bgr=tuple((random.uniform(0.2, 1) * np.array([150, 175, 220])).astype(int).tolist()),
        )

    def film(self, bgr: Image, mouth_px: tuple[float, float], eye_span_px: float, random: np.random.Generator) -> Image:
        """Returns the spoiled picture of a face, given its mouth's usual place and its size in `bgr`."""
        scale = min(1.0, self.eye_span_px / eye_span_px)
        span_px = scale * eye_span_px
        side_px = round(VIEW_EYE_SPANS * span_px)
        middle_px = side_px / 2
        small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        turn = math.radians(self.turn_deg)
        from_mouth = np.array([[1, 0, -scale * mouth_px[0]], [0, 1, -scale * mouth_px[1]], [0, 0, 1]])
        turned = np.array([[math.cos(turn), 0, 0], [0, 1, 0], [math.sin(turn) / (LENS_EYE_SPANS * span_px), 0, 1]])
        to_middle = np.array([[1, 0, middle_px], [0, 1, middle_px], [0, 0, 1]])
        picture = cv2.warpPerspective(small, to_middle @ turned @ from_mouth, (side_px, side_px))
        if self.cover_deg is not None:
            reach_px, angle = COVER_EYE_SPANS * span_px, math.radians(self.cover_deg)
            centre = round(middle_px + reach_px * math.cos(angle)), round(middle_px + reach_px * math.sin(angle))
            cv2.circle(picture, centre, round(reach_px), self.cover_bgr, cv2.FILLED)
        noise = self.noise_levels * random.standard_normal((side_px, side_px, 1), np.float32)
        noisy = (cv2.GaussianBlur(picture, (0, 0), self.blur_px) + noise).clip(0, 255).astype(np.uint8)
        _, jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
