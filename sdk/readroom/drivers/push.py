"""Feeds the engine what a host pushes.

A host that keeps ahead of real time gets what a replay would give. Frames are dropped only when perception is slower
than the stream, or when so many wait that they would fill memory. A host that gets far ahead is made to wait.
"""

import math
import time
from collections import deque
from dataclasses import replace

from readroom.core.errors import InputError
from readroom.core.items import Command, Frame, Item, Sound, SoundDirection, Wakeup
from readroom.drivers.driver import LiveDriver, Outlet
from readroom.engine.engine import Engine
from readroom.sources.framer import HOP_S
from readroom.sources.host_clock import HostClock
from readroom.sources.sequencer import MAX_SKEW_S

MAX_LATE_S = 1.0  # a frame is dropped once it is this far behind the pace at which the frames were captured
MAX_WAITING_BYTES = 512 << 20
MAX_WAITING_FRAMES = 3600
MAX_WAITING_SOUND_S = 120.0
STUCK_S = 5.0  # a push waits no longer for perception to make room, and is dropped
MIN_STALL_S = 1.2  # sound that is not pushed for this long has stopped, as when a microphone is muted
STALL_RATIO = 1.5  # a host that pushes in longer bursts gets this many times its usual interval
BURST_S = 0.25
SILENCE_STEP_S = 0.1


class _SoundPace:
    """Tells from the pace of the host's pushes when its sound has stopped. Times are on `time.monotonic`."""

    def __init__(self) -> None:
        self.quiet_since = math.inf
        """When sound was last pushed. Time that the host has since spent waiting for us is added."""
        self._burst_at = math.inf
        self._burst_s = 0.0  # how much sound the latest burst of pushes held
        self._interval_s = 0.0  # between that burst and the one before

    @property
    def stalled_at(self) -> float:
        return self.quiet_since + max(MIN_STALL_S, STALL_RATIO * min(self._burst_s, self._interval_s))

    def add(self, sound: Sound, now: float) -> None:
        if not 0 <= now - self._burst_at <= BURST_S:
            self._interval_s, self._burst_at, self._burst_s = max(0.0, now - self._burst_at), now, 0.0
        self._burst_s += len(sound.samples) / sound.rate
        self.quiet_since = now


class PushDriver(LiveDriver):
    """Queues pushed frames and sound, and runs the engine on them on the perception thread."""

    def __init__(self, engine: Engine, outlet: Outlet) -> None:
        super().__init__(engine, outlet, origin=None)
        self._clock, self._pace = HostClock(), _SoundPace()
        # The names that end in `at` or `due` hold times on `time.monotonic`.
        self._due: deque[float] = deque()  # when each waiting frame should be perceived
        self._last_frame = (-math.inf, math.inf)  # when the newest frame is due, and its capture time
        self._frame_due = 0.0  # of the frame in hand
        self._pushed_at = 0.0
        self._dropped_frames = self._dropped_blocks = 0
        self._flushes_asked = self._flushes_done = 0
        self._flushing = 0  # how many of the host's threads wait in `flush`
        self._rounds = 0  # how often the perception loop has looked for an item
        self._stuck_round = -1  # the one in which a push last gave up waiting
        if engine.language_stage:
            engine.language_stage.on_done = self._wake

    @property
    def dropped_frames(self) -> int:
        return self._dropped_frames + self._clock.picture.strays

    @property
    def dropped_blocks(self) -> int:
        return self._dropped_blocks + self._clock.sound.strays

    def push(self, piece: Frame | Sound) -> None:
        """Queues a piece. If the queue is full it waits for room, and drops the piece if perception is stuck."""
        with self._changed:
            while not self._has_room() and self._stuck_round != (rounds := self._rounds):
                if not self._changed.wait_for(lambda: self._rounds != rounds or self._has_room(), STUCK_S):
                    self._stuck_round = rounds
            self._raise_failure()
            if self._stopping:
                raise InputError("the room is closed")
            self._pushed_at = time.monotonic()
            if isinstance(piece, Sound):
                self._pace.add(piece, self._pushed_at)
            if self._has_room():
                self._add(self._clock.add(piece, self._pushed_at))
                self._changed.notify_all()
            elif isinstance(piece, Frame):
                self._dropped_frames += 1
            else:
                self._dropped_blocks += 1

    def command(self, command: Command) -> None:
        with self._changed:
            self._add(self._clock.settle(time.monotonic()))
            super().command(command)

    def add_direction(self, direction: SoundDirection) -> None:
        with self._changed:
            super().add_direction(replace(direction, t=direction.t + self._clock.sound.offset_s))

    def play(self, sound: Sound) -> None:
        with self._changed:
            super().play(replace(sound, t=sound.t + self._clock.sound.offset_s))

    def flush(self) -> None:
        """Waits until all that was pushed has been perceived, and its words reported."""
        with self._changed:
            began, self._flushing = time.monotonic(), self._flushing + 1
        try:
            self._drain()
            if self._engine.language_stage:
                self._engine.language_stage.wait()
                self._drain()
        finally:
            with self._changed:
                self._flushing -= 1
                self._pace.quiet_since += max(0.0, time.monotonic() - max(began, self._pace.quiet_since))
                self._changed.notify_all()

    def _has_room(self) -> bool:
        is_full = len(self._due) >= MAX_WAITING_FRAMES or len(self.sequencer.hops) * HOP_S >= MAX_WAITING_SOUND_S
        return not is_full or self._stopping or self._ended

    def _add(self, pieces: list[Frame | Sound]) -> None:
        for piece in pieces:
            self.sequencer.add(piece)
            if isinstance(piece, Frame):
                due, t = self._last_frame
                self._due.append(max(self._pushed_at, due + min(piece.t - t, MAX_LATE_S)))
                self._last_frame = self._due[-1], piece.t
                if piece.bgr is not None and len(self._due) * piece.bgr.nbytes > MAX_WAITING_BYTES:
                    self._drop_frame()

    def _drain(self) -> None:
        """Waits until the perception thread has taken all input, without waiting for a stream that is behind."""
        with self._changed:
            self._add(self._clock.settle(time.monotonic()))
            goal = self._flushes_asked = self._flushes_asked + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._flushes_done >= goal or self._ended)
        self._raise_failure()

    def _run(self) -> None:
        while item := self._next():
            self._step(item, self._frame_due)

    def _next(self) -> Item | Wakeup | None:
        """Waits for the engine's next item. It returns None once the driver is stopping and nothing is left."""
        with self._changed:
            while True:
                now, self._rounds = time.monotonic(), self._rounds + 1
                self._changed.notify_all()
                while len(self._due) > 1 and now - self._due[0] > MAX_LATE_S:
                    self._drop_frame()
                patience_s = self._pushed_at + MAX_SKEW_S - now
                if self._stopping:
                    self._add(self._clock.finish(now))
                    self.sequencer.end_sound()
                elif patience_s <= 0 and self._clock.newest_t == -math.inf:
                    self._add(self._clock.settle(now))
                wait = patience_s > 0 and self._flushes_done == self._flushes_asked and not self._stopping
                item = self.sequencer.pop(wait)
                if isinstance(item, Frame):
                    self._frame_due = min(self._due.popleft(), now)
                if item or self._stopping:
                    return item
                if self._has_news:
                    self._has_news = False
                    return Wakeup()
                self._flushes_done = self._flushes_asked
                if patience_s > 0:
                    self._changed.wait(patience_s)
                else:
                    self._wait_for_sound(now)

    def _wait_for_sound(self, now: float) -> None:
        """Waits for a push. If the sound has stopped in mid-turn, silence takes its place until the turn ends."""
        if self._flushing or not self._engine.is_mid_turn:
            self._changed.wait()
            return
        due_at = max(self._pace.stalled_at, self._pace.quiet_since + self.sequencer.silence_s + SILENCE_STEP_S)
        if now < due_at:
            self._changed.wait(min(due_at - now, STUCK_S))
        else:
            self.sequencer.add_silence(SILENCE_STEP_S)
            self._changed.wait(0 if self.sequencer.hops else SILENCE_STEP_S)

    def _drop_frame(self) -> None:
        self.sequencer.frames.popleft()
        self._due.popleft()
        self._dropped_frames += 1
