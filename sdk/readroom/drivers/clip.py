"""Reads a file that has been replayed once more, for some of its pictures."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from readroom.core.errors import MediaWarning
from readroom.core.items import Frame
from readroom.core.numeric import Image
from readroom.drivers.replay import Source
from readroom.vision.rotation import upright


@dataclass(frozen=True)
class ReplayedClip:
    """Remembers where a timeline's pictures can be found."""

    source: Source
    origin: float | None
    """The time in the file that is stream time 0."""
    rotate: int

    def pictures(self, times: Iterable[float]) -> Iterator[tuple[float, Image]]:
        """Yields each stream time, in order, with the upright picture that was then in view."""
        due = sorted(times, reverse=True)
        shown: Frame | None = None
        with warnings.catch_warnings(), closing(iter(self.source)) as pieces:
            warnings.simplefilter("ignore", MediaWarning)  # the replay has told of it
            for frame in (each for each in pieces if isinstance(each, Frame) and each.bgr is not None):
                while due and shown and due[-1] < round(frame.t - (self.origin or 0), 3):
                    yield due.pop(), self._upright(shown)
                if not due:
                    break
                shown = frame
        yield from ((t, self._upright(shown)) for t in reversed(due) if shown)

    def _upright(self, frame: Frame) -> Image:
        bgr = (upright(frame, self.rotate) if self.rotate else frame).bgr
        assert bgr is not None
        return bgr
