"""Tells a face that has changed from a flat picture of it that has only been moved, lit or blurred differently."""

import enum
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats, Image
from readroom.vision.region import Region

SIDE_PX = 48
CELL_PX = 6  # as wide as an eye
MARGIN_PX = 12  # how far the face may move and still be found
SPAN_HEADS = 1.5  # from the forehead to under the chin, with a rim of what lies around the face
BELOW_HEADS = 0.2
SMOOTHING_PX = 0.8
EDGE_PX = 3
ALIGNING_STEPS = 4
SETTLED_PX = 0.1

# What a cell of a flat picture may differ by is the sum of these, and of the noise between one look and the next.
ALLOWED_LEVELS = 2.0
ALLOWED_OF_CONTRAST = 0.05  # of the whole face
ALLOWED_OF_DETAIL = 0.1  # of the cell
ALLOWED_LEVELS_HEAD_PX = 80.0  # over the head's width: compression does more harm to a small face

# The sum is capped as a share of the contrast, or in the dark any face would match any other.
MOST_OF_CONTRAST = 0.18
MOST_WITH_NOISE = 0.7
DETAIL_PX = 3.0

# These are changes, as multiples of what is allowed.
CLEAR_CHANGE = 1.2
INTRUSION = 3.5
CONCENTRATED = 1.3  # the change of the eyes or the mouth, over that of the rest of the face

Cells = NDArray[np.bool_]
_CELLS = SIDE_PX // CELL_PX
_VIEW_PX = SIDE_PX + 2 * MARGIN_PX
_ROW, _COLUMN = np.indices((_CELLS, _CELLS))
_Y, _X = (np.indices((SIDE_PX, SIDE_PX), np.float32) - (SIDE_PX - 1) / 2) / (SIDE_PX / 2)
_DEPTH = np.minimum(np.minimum(_ROW, _COLUMN), _CELLS - 1 - np.maximum(_ROW, _COLUMN))
_RIM = _DEPTH == 0
_OUTLINE = _DEPTH == 1
_FEATURES = _DEPTH > 1
_FACE = _DEPTH > 0
_HALVES: list[Cells] = [_FACE & side for axis in (_COLUMN, _ROW) for side in (axis < _CELLS // 2, axis >= _CELLS // 2)]


class FaceChange(enum.Enum):
    """How a face differs from its template."""

    SAME = enum.auto()
    MOVED_WITHIN = enum.auto()
    """The eyes or the mouth have changed more than what is around them, so nothing has come in front."""
    UNCLEAR = enum.auto()
    """It has barely changed; or one half is the same, and something has reached in over the other."""
    OTHER = enum.auto()


class Comparison(NamedTuple):
    """What was found on looking for a template again."""

    verdict: FaceChange
    head: Region
    """Where it is now, unless the verdict is OTHER."""
    change: float
    """Of the face's most changed cell. Below 1 it is the same."""


class Template:
    """A small grey picture of one face at one moment. It matches only a copy of itself, never the same person again."""

    def __init__(self, bgr: Image, head: Region) -> None:
        self._view, self._head_px = _view(bgr, head), head.size
        self._inside = _inside(bgr, head)
        self._parts: dict[int, _AlignedCells] = {}
        self._changes: Floats | None = None

    def compare(self, bgr: Image, head: Region) -> Comparison:
        """Finds the face again near `head`, and returns how it has changed."""
        view = _view(bgr, head)
        warp, changes = self._part(_FACE).fit(view)
        change = float(changes[_FACE].max())
        if change < 1:
            return Comparison(FaceChange.SAME, _moved(head, warp), change)
        if changes[_FEATURES].max() > max(CLEAR_CHANGE, CONCENTRATED * changes[_OUTLINE].max(), changes[_RIM].max()):
            return Comparison(FaceChange.MOVED_WITHIN, _moved(head, warp), change)
        if change < CLEAR_CHANGE:
            return Comparison(FaceChange.UNCLEAR, _moved(head, warp), change)
        for half in _HALVES:
            warp, changes = self._part(half).fit(view)
            if changes[half].max() < 1 and changes.max() > INTRUSION:
                return Comparison(FaceChange.UNCLEAR, _moved(head, warp), change)
        return Comparison(FaceChange.OTHER, head, change)

    def _part(self, cells: Cells) -> "_AlignedCells":
        if self._changes is None:
            self._changes = _flat_changes(self._view)
        if id(cells) not in self._parts:
            self._parts[id(cells)] = _AlignedCells(
                _middle(self._view), self._changes, cells, self._inside, self._head_px
            )
        return self._parts[id(cells)]


class _AlignedCells:
    """Some cells of a template, aligned by Lucas and Kanade's method in its inverse compositional form."""

    def __init__(self, picture: Floats, changes: Floats, cells: Cells, inside: Cells, head_px: float) -> None:
        mask = cells.repeat(CELL_PX, 0).repeat(CELL_PX, 1)
        self._left, self._top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        self._block = picture[self._top : self._top + height, self._left : self._left + width]
        self._picture, self._changes, self._cells, self._inside = picture, changes, cells, inside
        self._mask = (mask & inside).astype(np.uint8)
        self._mean, self._spread = _levels(picture, self._mask)
        contrast = float(picture[CELL_PX:-CELL_PX, CELL_PX:-CELL_PX].std()) + 1e-3
        detail = _by_cell(picture - cv2.GaussianBlur(picture, (0, 0), DETAIL_PX))
        allowed = ALLOWED_LEVELS + ALLOWED_LEVELS_HEAD_PX / head_px + ALLOWED_OF_CONTRAST * contrast
        self._allowed = np.minimum(allowed + ALLOWED_OF_DETAIL * detail, MOST_OF_CONTRAST * contrast)
        self._left_over = np.zeros_like(picture)
        self._used = changes * self._mask.ravel()
        # Not with `@` or np.linalg: at these sizes BLAS wakes its threads, which then spin for longer than a frame.
        normal = np.einsum("ip,jp->ij", self._used, self._used).astype(np.float64)
        self._inverse = np.asarray(cv2.invert(normal + np.diag(1e-4 * normal.diagonal() + 1e-3))[1])

    def fit(self, view: Floats) -> tuple[Floats, Floats]:
        """Returns the warp from the template to the view, and each cell's change that no flat picture can make."""
        height, width = self._block.shape
        around = view[self._top :, self._left :][: height + 2 * MARGIN_PX, : width + 2 * MARGIN_PX]
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, self._block, cv2.TM_CCOEFF_NORMED))[3]
        warp, half = np.array([[1.0, 0, x], [0, 1, y]]), (SIDE_PX - 1) / 2
        for _ in range(ALIGNING_STEPS):
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            seen = cv2.warpAffine(view, warp, (SIDE_PX, SIDE_PX), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            mean, spread = _levels(seen, self._mask)
            difference = ((seen - mean) * (self._spread / spread) + self._mean - self._picture).ravel()
            amounts = self._inverse @ np.einsum("ip,p->i", self._used, difference)
            step = amounts[:6].reshape(2, 3).clip(-2, 2)
            if np.abs(step).max() < SETTLED_PX:
                break
            linear = step[:, :2] / (SIDE_PX / 2)
            moved = np.column_stack([np.eye(2) + linear, step[:, 2] - linear.sum(axis=1) * half])
            warp = warp @ np.vstack([cv2.invertAffineTransform(moved), (0, 0, 1)])
        explained = np.einsum("i,ip->p", amounts.astype(np.float32), self._changes)
        left_over = (difference - explained).reshape(SIDE_PX, SIDE_PX) * self._inside
        cells, since_last = _by_cell(left_over), _by_cell(left_over - self._left_over)
        self._left_over = left_over
        noise = min(np.sort(each[self._cells])[self._cells.sum() // 4] for each in (cells, since_last))
        return warp, cells / np.minimum(self._allowed + noise, MOST_WITH_NOISE * self._spread)


def _by_cell(levels: Floats) -> Floats:
    return np.sqrt(cv2.resize(levels**2, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA))


def _flat_changes(view: Floats) -> Floats:
    """Returns a row for each way in which a flat picture can change: six of motion, then blur, then light."""
    down, right = np.array(np.gradient(view))
    dx, dy, picture = _middle(right), _middle(down), _middle(view)
    motion = [slope * along for slope in (dx, dy) for along in (_X, _Y, 1)]
    blur = [_middle(each) for each in np.array([*np.gradient(right), np.gradient(down)[0]])]
    level = (picture - picture.mean()) / (float(picture.std()) + 1)
    light = [np.ones_like(level), level, level**2, _X, _Y, *(picture * each for each in (_X, _Y, _X**2, _Y**2, _Y**3))]
    return np.array([*motion, *blur, *light], np.float32).reshape(-1, SIDE_PX**2)


def _around(head: Region) -> Region:
    below = BELOW_HEADS * head.size
    moved = head.moved(-below * math.sin(head.angle), below * math.cos(head.angle))
    return moved.scaled(SPAN_HEADS * _VIEW_PX / SIDE_PX)


def _view(bgr: Image, head: Region) -> Floats:
    fine = cv2.cvtColor(_around(head).cut(bgr, 2 * _VIEW_PX), cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.GaussianBlur(cv2.resize(fine, (_VIEW_PX, _VIEW_PX), interpolation=cv2.INTER_AREA), (0, 0), SMOOTHING_PX)


def _middle(view: Floats) -> Floats:
    return view[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]


def _inside(bgr: Image, head: Region) -> Cells:
    """Returns which of the template's pixels are clear of the picture's edge."""
    region = _around(head)
    places = np.dstack([_X, _Y]) @ region.axes() * (SIDE_PX / 2 / _VIEW_PX) + region[:2]
    edge = EDGE_PX * region.size / _VIEW_PX
    return ((places > edge) & (places < np.subtract(bgr.shape[1::-1], edge))).all(axis=2)


def _levels(picture: Floats, mask: Image) -> tuple[float, float]:
    mean, spread = cv2.meanStdDev(picture, mask=mask)
    return mean.item(), spread.item() + 1e-3


def _moved(head: Region, warp: Floats) -> Region:
    (a, b, _), (c, d, _) = warp.tolist()
    centre = warp @ ((SIDE_PX - 1) / 2, (SIDE_PX - 1) / 2 - BELOW_HEADS / SPAN_HEADS * SIDE_PX, 1) + 0.5
    region = _around(head)
    x, y = ((centre / _VIEW_PX - 0.5) @ region.axes() + region[:2]).tolist()
    return Region(x, y, head.size * math.hypot(a + d, c - b) / 2, head.angle + math.atan2(c - b, a + d))
