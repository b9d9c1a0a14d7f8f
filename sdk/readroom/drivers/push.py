"""Feeds the engine what a host pushes.

A host that keeps ahead of real time gets what a replay would give. Frames are dropped only when perception is slower
than the stream, or when so many wait that they would fill memory. Sound is never dropped.
"""

import math
import time
from collections import deque

from readroom.core.errors import InputError
from readroom.core.items import Frame, Item, Nudge, Sound
from readroom.drivers.driver import LiveDriver, Outlet, log
from readroom.pipeline.engine import Engine
from readroom.sources.sequencer import MAX_SKEW_S

MAX_LATE_S = 1.0  # behind the pace at which the frames were captured
MAX_WAITING_BYTES = 512 << 20
OTHER_CLOCK_S = 60.0


class PushDriver(LiveDriver):
    def __init__(self, engine: Engine, outlet: Outlet) -> None:
        super().__init__(engine, outlet, origin=None)
        self._due: deque[float] = deque()  # for each waiting frame, on the wall clock
        self._last_frame = (-math.inf, math.inf)  # when it was due, and its capture time
        self._pushed_at = self._frame_due = 0.0
        self._dropped = self._flushes_asked = self._flushes_done = 0
        self._is_nudged = False
        self._stamps: dict[type, float] = {}
        if engine.language_stage:
            engine.language_stage.on_done = self._nudge

    @property
    def dropped_frames(self) -> int:
        return self._dropped

    def push(self, piece: Frame | Sound) -> None:
        with self._changed:
            self._raise_failure()
            if self._stopping:
                raise InputError("the room is closed")
            self._check_clocks(piece)
            self._pushed_at = time.monotonic()
            self.sequencer.add(piece)
            if isinstance(piece, Frame):
                due, t = self._last_frame
                self._due.append(max(self._pushed_at, due + min(piece.t - t, MAX_LATE_S)))
                self._last_frame = self._due[-1], piece.t
                if piece.bgr is not None and len(self._due) * piece.bgr.nbytes > MAX_WAITING_BYTES:
                    self._drop_frame()
            self._changed.notify_all()

    def report(self, name: str, state: str) -> None:
        with self._changed:
            self.sequencer.report(name, state)
            self._changed.notify_all()

    def flush(self) -> None:
        self._drain()
        if self._engine.language_stage:
            self._engine.language_stage.wait()
            self._drain()

    def _check_clocks(self, piece: Frame | Sound) -> None:
        """When the second of picture and sound begins."""
        is_first = type(piece) not in self._stamps
        self._stamps[type(piece)] = piece.t
        if not is_first:
            return
        apart_s = max(self._stamps.values()) - min(self._stamps.values())
        if apart_s > OTHER_CLOCK_S and time.monotonic() - self._pushed_at < OTHER_CLOCK_S:
            log.warning("picture and sound are stamped %.0f s apart. Give both in seconds, on one clock.", apart_s)

    def _nudge(self) -> None:
        with self._changed:
            self._is_nudged = True
            self._changed.notify_all()

    def _drain(self) -> None:
        with self._changed:
            goal = self._flushes_asked = self._flushes_asked + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._flushes_done >= goal or self._ended)
        self._raise_failure()

    def _run(self) -> None:
        while item := self._next():
            self._step(item, self._frame_due)

    def _next(self) -> Item | Nudge | None:
        with self._changed:
            while True:
                now = time.monotonic()
                while len(self._due) > 1 and now - self._due[0] > MAX_LATE_S:
                    self._drop_frame()
                if self._stopping:
                    self.sequencer.end_sound()
                patience_s = self._pushed_at + MAX_SKEW_S - now
                wait = patience_s > 0 and self._flushes_done == self._flushes_asked and not self._stopping
                item = self.sequencer.pop(wait)
                if isinstance(item, Frame):
                    self._frame_due = min(self._due.popleft(), now)
                if item or self._stopping:
                    return item
                if self._is_nudged:
                    self._is_nudged = False
                    return Nudge()
                if self._flushes_done < self._flushes_asked:
                    self._flushes_done = self._flushes_asked
                    self._changed.notify_all()
                self._changed.wait(patience_s if patience_s > 0 else None)

    def _drop_frame(self) -> None:
        self.sequencer.frames.popleft()
        self._due.popleft()
        self._dropped += 1
