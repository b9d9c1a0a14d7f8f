"""Merges pictures and sound into one order that does not depend on how they arrived. Every driver goes through it."""

import math
from collections import deque
from dataclasses import replace
from typing import Literal

from readroom.core.items import DeviceChange, Frame, Hop, HostState, Item, Sound
from readroom.sources.framer import AudioFramer
from readroom.sources.playback import Playback

MAX_SKEW_S = 0.6  # picture and sound may arrive 0.5 s apart; one that is further behind is not waited for
HOP_DELAY_S = 0.00525  # hops sort this much late: the resampler's look-ahead, and no multiple of a frame's time
PLAYBACK_SKEW_S = 0.2  # playback that is under way may arrive this long after the sound that holds its echo
MOST_STATES = 4096


class Sequencer:
    def __init__(self, origin: float | None = None) -> None:
        self.origin = origin
        """The capture time that is stream time 0: by default, that of the earliest input."""
        self.frames: deque[Frame] = deque()
        self.hops: deque[Hop] = deque()
        self.playback = Playback()
        self._states: deque[HostState] = deque()
        self._changes: deque[tuple[str, str]] = deque()
        self._framer, self._loopback = AudioFramer(), AudioFramer()  # given the same stamps, they stay in step
        self._stream_t = 0.0
        self._first_t, self._newest_t, self._frame_t = math.inf, -math.inf, -math.inf

    def add(self, piece: Frame | Sound) -> None:
        if isinstance(piece, Frame):
            self.frames.append(piece)
            self._frame_t = piece.t
        elif len(piece.samples):
            played = [] if piece.played is None else self._loopback.add(Sound(piece.t, piece.played, piece.rate))
            self._queue(self._framer.add(piece), played)
            self.playback.follow(self._framer)
        self._first_t, self._newest_t = min(self._first_t, piece.t), max(self._newest_t, piece.t)

    def set_state(self, name: Literal["speaking", "moving"], on: bool) -> None:
        """Takes effect after the input so far."""
        self._states.append(HostState(max(self._frame_t, self._framer.next_t), name, on))
        if len(self._states) > MOST_STATES:
            self._states.remove(next(each for each in self._states if each.name == name))

    def report(self, name: str, state: str) -> None:
        """A device's new state goes ahead of whatever waits."""
        self._changes.append((name, state))

    def end_sound(self) -> None:
        self._queue(self._framer.finish(), self._loopback.finish())

    def _queue(self, heard: list[Hop], played: list[Hop]) -> None:
        looped = {each.t: each.samples for each in played}
        self.hops.extend(replace(each, played=looped[each.t]) if each.t in looped else each for each in heard)

    def pop(self, wait: bool = True) -> Item | None:
        """The next item, in stream time. With `wait`, None if something earlier may yet arrive."""
        if self._changes:
            return DeviceChange(self._stream_t, *self._changes.popleft())
        frame_t = self.frames[0].t if self.frames else math.inf
        hop_t = self.hops[0].t + HOP_DELAY_S if self.hops else math.inf
        if self._states and self._states[0].t < min(frame_t, hop_t):
            return replace(self._states.popleft(), t=self._stream_t)
        if min(frame_t, hop_t) == math.inf:
            return None
        other_t = self._framer.next_t + HOP_DELAY_S if frame_t < hop_t else self._frame_t
        pending = max(frame_t, hop_t) == math.inf and other_t <= min(frame_t, hop_t)
        if wait and pending and self._newest_t - max(other_t, self._first_t) <= MAX_SKEW_S:
            return None
        is_playback_behind = self.playback.end_t + 1e-4 < hop_t - HOP_DELAY_S and hop_t <= frame_t
        if wait and is_playback_behind and self._newest_t - self.playback.end_t <= PLAYBACK_SKEW_S:
            return None
        if self.origin is None:
            self.origin = self._first_t
        item = self.frames.popleft() if frame_t < hop_t else self.hops.popleft()
        if isinstance(item, Hop) and (played := self.playback.take(item.t)) is not None:
            item = replace(item, played=played)
        # Rounded, so that a large origin such as a ROS stamp gives the same times as a small one.
        self._stream_t = round(item.t - self.origin, 4)
        return replace(item, t=self._stream_t)
