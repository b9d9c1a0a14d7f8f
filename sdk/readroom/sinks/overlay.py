"""Draws people and events on a picture."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from readroom.core.events import Event
from readroom.core.numeric import Floats, Image
from readroom.core.state import People, Person
from readroom.sinks.event_table import details
from readroom.vision.body_shape import VISIBLE

PERSON_COLOURS_BGR = ((120, 230, 80), (255, 180, 60), (80, 190, 255), (230, 120, 240), (90, 240, 240), (130, 130, 255))
HIDDEN_BGR = (170, 170, 170)
TEXT_BGR = (255, 255, 255)
LABEL_BGR = (30, 30, 30)
MIN_LINE_HEIGHT_PX = 14
LINES_PER_PICTURE = 28
LINE_HEIGHT_AT_FONT_SCALE_1_PX = 36
# Each tuple is a run of landmark indices that one line joins.
LIMBS = ((15, 13, 11, 12, 14, 16), (27, 25, 23, 24, 26, 28), (11, 23), (12, 24))
FINGERS = tuple((0, *range(first, first + 4)) for first in range(1, 21, 4))
# fmt: off
FACE_OUTLINES = (
    (234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454),  # jaw
    (70, 63, 105, 66, 107), (300, 293, 334, 296, 336),  # brows
    (33, 160, 159, 158, 133, 153, 145, 144, 33), (263, 387, 386, 385, 362, 380, 374, 373, 263),  # eyes
    (168, 6, 195, 4), (98, 97, 2, 326, 327),  # nose
    (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 61), (78, 81, 13, 311, 308, 402, 14, 178, 78),  # lips
)
# fmt: on


def draw(bgr: Image, people: Sequence[Person], recent: Sequence[Event], t: float) -> Image:
    """Returns a copy of the picture with each person's box, landmarks and cues, and the time and `recent` events."""
    picture = bgr.copy()
    height, width = picture.shape[:2]
    line_px = max(MIN_LINE_HEIGHT_PX, height // LINES_PER_PICTURE)
    for person in people:
        colour = PERSON_COLOURS_BGR[(person.id - 1) % len(PERSON_COLOURS_BGR)]
        x0, y0, x1, y1 = (round(edge * size) for edge, size in zip(np.clip(person.box, 0, 1), (width, height) * 2))
        if not person.in_view:  # a box around an empty place would look like a false detection
            _write(picture, f"#{person.id} hidden", x0, y0 + line_px, line_px, HIDDEN_BGR)
            continue
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, 1)
        _draw_landmarks(picture, person, colour)
        title = [f"#{person.id}", person.emotion.label if person.emotion else None, person.engagement]
        for index, text in enumerate([" ".join(filter(None, title)), *sorted(person.active - {"presence"})]):
            _write(picture, text, x0, y0 + (index + 1) * line_px, line_px, colour)
    lines = [f"{event.type} {details(event)}" + (f" #{event.person}" if event.person else "") for event in recent]
    untracked = people.untracked if isinstance(people, People) else 0
    clock = f"{t:.2f} s" + (f", {untracked} more seen" if untracked else "")
    for index, text in enumerate([clock, *reversed(lines)]):
        _write(picture, text, 0, height - index * line_px, line_px, TEXT_BGR)
    return picture


def face_lines(person: Person) -> list[Floats]:
    """Returns the outlines of the jaw, brows, eyes, nose and lips, each as points in pixels."""
    return [person.face.points[list(outline)] for outline in FACE_OUTLINES] if person.face else []


def limb_lines(person: Person) -> list[Floats]:
    """Returns the fingers and the bones that are seen, each as points in pixels."""
    lines = [hand.points[list(finger)] for hand in person.hands for finger in FINGERS]
    if body := person.body:
        bones = (list(ends) for limb in LIMBS for ends in pairwise(limb))
        lines += [body.points[ends] for ends in bones if body.visibility[ends].min() >= VISIBLE]
    return lines


def _draw_landmarks(picture: Image, person: Person, colour: tuple[int, int, int]) -> None:
    for lines, thickness in ((face_lines(person), 1), (limb_lines(person), 2)):
        pixels = [np.round(line[:, :2]).astype(np.int32) for line in lines]
        cv2.polylines(picture, pixels, False, colour, thickness, cv2.LINE_AA)


def _write(picture: Image, text: str, x: int, bottom: int, line_px: int, colour: tuple[int, int, int]) -> None:
    """Writes one line of text on a dark label, whose lower left corner is at `x` and `bottom`."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = line_px / LINE_HEIGHT_AT_FONT_SCALE_1_PX
    (width, _), _ = cv2.getTextSize(text, font, scale, 1)
    cv2.rectangle(picture, (x, bottom - line_px), (x + width + 6, bottom), LABEL_BGR, cv2.FILLED)
    cv2.putText(picture, text, (x + 3, bottom - line_px // 4), font, scale, colour, 1, cv2.LINE_AA)
