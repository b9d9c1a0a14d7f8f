"""What the picture as a whole does from frame to frame: where it changes, how the camera moves, and when it cuts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats, Image
from readroom.vision.rect import Rect

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]

THUMBNAIL_PX = 96
CHANGED_LEVELS = 14
UNCHANGED_SHARE = 0.02  # of a rectangle's pixels, which may differ through noise alone

# A pixel is unexplained when nothing next to it in the other frame has its level. A cut is a leap in their share.
CUT_SHARE = 0.35
CUT_RISE = 3.0
JUMP_SHARE_PER_S = 1.3  # for a jump cut, in which only the people change
MIN_JUMP_SHARE = 0.05
JUMP_RISE = 8.0
JUMPED_SHARE = 0.15  # of the part of the picture in question
PEAK_MEMORY_S = 0.5

FLOW_PX = 320
FLOW_WINDOW_PX = 9
FLOW_LEVELS = 3
STIRRED_LEVELS = 5
STIRRED_SHARE = 0.1  # of the background: while less changes between frames, the camera is taken to be still
BACKGROUND_POINTS = (10, 6)  # across and down
BOX_POINTS = (3, 5)
MIN_POINTS = 5
MIN_AGREEING_SHARE = 0.4  # of the background's points, for their motion to be the camera's

# A pan moves everything alike, and makes no gesture. A camera that travels makes near things pass far ones.
PAN_WEIGHT = 0.08
MOVING_WIDTHS_PER_S = 0.022
SPEED_LAG_S = 0.4


class Warp(NamedTuple):
    """How the camera's motion has scaled and shifted the picture since the last frame."""

    scale: float = 1.0
    x: float = 0.0
    y: float = 0.0

    def shift_at(self, x: float, y: float) -> tuple[float, float]:
        """Returns how far it has moved the point that was at x, y."""
        return (self.scale - 1) * x + self.x, (self.scale - 1) * y + self.y


class Scene:
    """Follows small grey copies of one view. Everything that it takes and gives is in pixels of the newest frame."""

    def __init__(self, width: int, height: int) -> None:
        self._thumbnail_size = _fitted(width, height, THUMBNAIL_PX)
        self._flow_size = _fitted(width, height, FLOW_PX)
        self._flow_picture: Grey | None = None
        self._flow_pair: tuple[Grey, Grey] | None = None
        self._unexplained: Mask | None = None
        self._peak_share = self._speed = 0.0
        self._t = -math.inf
        self.whole = Rect(0, 0, width, height)
        self.thumbnail: Grey = np.zeros(self._thumbnail_size[::-1], np.uint8)
        self.warp = Warp()
        self.is_cut = False
        """The whole picture is another: there was a cut, or a switch of camera."""

    @property
    def is_camera_moving(self) -> bool:
        """Whether the camera has lately travelled or swung, which is more than to pan or to tremble."""
        return self._speed > MOVING_WIDTHS_PER_S

    def step(self, bgr: Image, t: float, people: Sequence[Rect], wants_flow: bool) -> None:
        """Takes the next frame. `people` are left out of the camera's motion, and `wants_flow` prepares `flow_in`."""
        before, step_s = self.thumbnail, t - self._t
        self.whole, self._t = Rect(0, 0, *bgr.shape[1::-1]), t
        self.thumbnail = _shrunk(bgr, self._thumbnail_size)
        self.warp, self.is_cut, self._unexplained = Warp(), False, None
        if step_s == math.inf:
            self._flow_picture = _shrunk(bgr, self._flow_size)
            return
        difference = cv2.absdiff(before, self.thumbnail)
        background = self.mask_without(people)
        is_stirred = np.count_nonzero(difference[background] > STIRRED_LEVELS) > STIRRED_SHARE * background.sum()
        last, self._flow_pair = self._flow_picture, None
        self._flow_picture = _shrunk(bgr, self._flow_size) if is_stirred or wants_flow else None
        if last is not None and self._flow_picture is not None:
            self._flow_pair = last, self._flow_picture
        speed = self._follow_camera(people) / self.whole.width / step_s if is_stirred else 0.0
        self._notice_cut(before, difference, step_s)
        if self.has_jump:
            self.warp, self._flow_pair = Warp(), None
        else:
            self._speed += (speed - self._speed) * (1 - math.exp(-step_s / SPEED_LAG_S))

    @property
    def has_jump(self) -> bool:
        """Whether some of the picture, or all of it, does not follow on from the last frame."""
        return self._unexplained is not None

    def jumped_in(self, rect: Rect) -> bool:
        """Says whether this part of the picture does not follow on from the last frame."""
        if self._unexplained is None:
            return False
        cells = self._unexplained[self.cells(rect)]
        return self.is_cut or bool(np.count_nonzero(cells) > JUMPED_SHARE * cells.size)

    def changes_since(self, thumbnail: Grey) -> Mask:
        """Returns which pixels of the thumbnail differ from an earlier one's."""
        return cv2.absdiff(self.thumbnail, thumbnail) > CHANGED_LEVELS

    def is_unchanged(self, rect: Rect, thumbnail: Grey) -> bool:
        """Says whether this part of the picture is as it was in an earlier thumbnail."""
        cells = self.changes_since(thumbnail)[self.cells(rect)]
        return bool(np.count_nonzero(cells) < UNCHANGED_SHARE * cells.size)

    def cells(self, rect: Rect) -> tuple[slice, slice]:
        """Returns the rows and columns of the thumbnail that a rectangle covers."""
        across, down = self._thumbnail_size[0] / self.whole.width, self._thumbnail_size[1] / self.whole.height
        return (
            slice(max(0, int(rect.y0 * down)), max(0, math.ceil(rect.y1 * down))),
            slice(max(0, int(rect.x0 * across)), max(0, math.ceil(rect.x1 * across))),
        )

    def mask_without(self, rects: Sequence[Rect]) -> Mask:
        """Returns which pixels of the thumbnail are in none of the rectangles."""
        mask = np.ones(self.thumbnail.shape, bool)
        for rect in rects:
            mask[self.cells(rect)] = False
        return mask

    def flow_in(self, rect: Rect, in_front: Sequence[Rect]) -> tuple[float, float] | None:
        """Returns how far the visible part of a rectangle has moved since the last frame, or None if unclear."""
        before, after = self._flow(_grid(rect, BOX_POINTS), in_front)
        if len(before) < MIN_POINTS:
            return None
        x, y = np.median(after - before, axis=0).tolist()
        return x, y

    def _follow_camera(self, people: Sequence[Rect]) -> float:
        """Sets `warp`, and returns how far the background has moved in pixels, with a plain pan discounted."""
        before, after = self._flow(_grid(self.whole, BACKGROUND_POINTS), people)
        if len(before) < 2 * MIN_POINTS:
            return 0.0
        tolerance_px = self.whole.width / self._flow_size[0]
        fit, agrees = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=tolerance_px, maxIters=50)
        if fit is None or agrees.mean() < MIN_AGREEING_SHARE:
            return 0.0
        scale, centre = math.hypot(*fit[:, 0]), np.array(self.whole.centre)
        self.warp = Warp(scale, *(fit @ (*centre, 1) - scale * centre).tolist())
        shifts = after - before
        pan = np.median(shifts, axis=0)
        return float(np.median(np.hypot(*(shifts - pan).T))) + PAN_WEIGHT * math.hypot(*pan)

    def _flow(self, points: Floats, left_out: Sequence[Rect]) -> tuple[Floats, Floats]:
        """Returns the points that could be followed from the last frame, by Lucas and Kanade's method, and where to."""
        kept = ((points > 0) & (points < self.whole[2:])).all(axis=1)
        for rect in left_out:
            kept &= ~((points > rect[:2]) & (points < rect[2:])).all(axis=1)
        points = points[kept]
        if self._flow_pair is None or not len(points):
            return points[:0], points[:0]
        scale = np.divide(self._flow_size, self.whole[2:], dtype=np.float32)
        window = FLOW_WINDOW_PX, FLOW_WINDOW_PX
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            *self._flow_pair, points * scale, None, winSize=window, maxLevel=FLOW_LEVELS, minEigThreshold=1e-3
        )
        is_found = status.ravel() == 1
        return points[is_found], moved[is_found] / scale

    def _notice_cut(self, before: Grey, difference: Grey, step_s: float) -> None:
        usual = self._peak_share * math.exp(-step_s / PEAK_MEMORY_S)
        self._peak_share = usual
        if np.count_nonzero(difference > CHANGED_LEVELS) < MIN_JUMP_SHARE / JUMP_RISE * difference.size:
            return
        unexplained = _unexplained(self._as_expected(before), self.thumbnail)
        share = int(np.count_nonzero(unexplained)) / unexplained.size
        self.is_cut = share > max(CUT_SHARE, CUT_RISE * usual)
        if self.is_cut or share > max(MIN_JUMP_SHARE, JUMP_SHARE_PER_S * step_s, JUMP_RISE * usual):
            self._unexplained = unexplained
        # A single cut says nothing of how lively the picture is, so it raises the bar only a little.
        self._peak_share = max(usual, min(share, CUT_RISE * usual + MIN_JUMP_SHARE))

    def _as_expected(self, before: Grey) -> Grey:
        """Returns the last thumbnail as the camera's motion and a change of exposure would have left it."""
        if self.warp != Warp():
            scale, x, y = self.warp
            width, height = self._thumbnail_size
            moved = np.array([[scale, 0, x * width / self.whole.width], [0, scale, y * height / self.whole.height]])
            before = cv2.warpAffine(before, moved, (width, height), borderMode=cv2.BORDER_REPLICATE)
        gains = (self.thumbnail[::4, ::4] + 1.0) / (before[::4, ::4] + 1.0)
        return cv2.convertScaleAbs(before, alpha=float(np.sort(gains, axis=None)[gains.size // 2]))


def _fitted(width: int, height: int, longest_px: int) -> tuple[int, int]:
    scale = longest_px / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _shrunk(bgr: Image, size: tuple[int, int]) -> Grey:
    """Samples at twice the size and averages, which is far cheaper than averaging every pixel."""
    sampled = cv2.cvtColor(cv2.resize(bgr, (2 * size[0], 2 * size[1])), cv2.COLOR_BGR2GRAY)
    return cv2.resize(sampled, size, interpolation=cv2.INTER_AREA)


def _grid(rect: Rect, counts: tuple[int, int]) -> Floats:
    """Returns evenly spread points, each as x and y."""
    shares = (np.indices(counts).reshape(2, -1).T + 0.5) / counts
    return (shares * (rect.width, rect.height) + rect[:2]).astype(np.float32)


def _unexplained(before: Grey, after: Grey) -> Mask:
    """Returns where either picture has a level that the other has nowhere within a pixel."""
    beyond = [
        cv2.max(cv2.subtract(one, cv2.dilate(other, None)), cv2.subtract(cv2.erode(other, None), one))
        for one, other in ((before, after), (after, before))
    ]
    return cv2.max(*beyond) > CHANGED_LEVELS
