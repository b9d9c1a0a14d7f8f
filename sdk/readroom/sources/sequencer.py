"""Merges pictures and sound into one order that does not depend on how they arrived. Every driver goes through it."""

import math
from bisect import insort
from collections import deque
from dataclasses import replace

import numpy as np

from readroom.core.items import Command, DeviceChange, Frame, Hop, HostState, Item, Sound, SoundDirection
from readroom.sources.framer import HOP_S, JITTER_S, AudioFramer
from readroom.sources.playback import Playback

MAX_SKEW_S = 0.6  # picture and sound may arrive 0.5 s apart; one that is further behind is not waited for
HOP_DELAY_S = 0.00525  # hops sort this much late: the resampler's look-ahead, and no multiple of a frame's time
PLAYBACK_SKEW_S = 0.2  # playback that is under way may arrive this long after the sound that holds its echo
MAX_SILENCE_S = 3.0  # missing sound is silence for this long, which ends any turn; after that there is no sound
OVERDUE_S = 0.2  # sound is missing once it is this much further behind the picture than it may be
MOST_STATES = 4096
MAX_WAITING_DIRECTIONS = 8192


class Sequencer:
    """Takes input on its capture clock in any order, and gives the engine's items in order, in stream time."""

    def __init__(self, origin: float | None = None) -> None:
        self.origin = origin
        """The capture time that is stream time 0: by default, that of the earliest input."""
        self.start_t = 0.0
        """The stream time of the earliest input, if the origin is not given."""
        self.frames: deque[Frame] = deque()
        self.hops: deque[Hop] = deque()
        self.playback = Playback()
        self._commands: deque[Command] = deque()
        self._directions: list[SoundDirection] = []  # in order of time
        self._device_changes: deque[tuple[str, str]] = deque()
        self._framer, self._loopback = AudioFramer(), AudioFramer()  # given the same stamps, they stay in step
        self._stream_t = 0.0  # of the last frame or hop that was given out
        self._first_t = math.inf
        self._newest_t = -math.inf
        self._frame_t = -math.inf  # of the newest frame
        self._last_sound: Sound | None = None  # the newest real block, unless the sound has been ended
        self._sound_end_t = -math.inf  # of that block
        self._sound_lag_s = MAX_SKEW_S  # how far behind the picture the next block may come

    @property
    def newest_t(self) -> float | None:
        """The stream time of the newest input that was added, or None before the origin is known."""
        if self.origin is None or self._newest_t == -math.inf:
            return None
        return round(self._newest_t - self.origin, 4)

    @property
    def silence_s(self) -> float:
        """How much silence stands in for missing sound, since the newest real block."""
        return self._framer.end_t - self._sound_end_t if self._last_sound else 0.0

    def add(self, piece: Frame | Sound) -> None:
        if isinstance(piece, Frame):
            self.frames.append(piece)
            self._frame_t = piece.t
        elif len(piece.samples):
            self._bridge_to(piece.t)
            self._frame_sound(piece)
            self._last_sound, self._sound_end_t = piece, self._framer.end_t
            self._sound_lag_s = max(MAX_SKEW_S, self._frame_t - piece.t + JITTER_S)
        self._first_t, self._newest_t = min(self._first_t, piece.t), max(self._newest_t, piece.t)

    def add_silence(self, seconds: float) -> None:
        """Continues the sound with silence, because no more has come. If it comes after all, it keeps its own time."""
        if (last := self._last_sound) and seconds > 0:
            zeros = np.zeros(round(seconds * last.rate), np.float32)
            self._frame_sound(Sound(self._framer.end_t, zeros, last.rate, None if last.played is None else zeros))

    def add_direction(self, direction: SoundDirection) -> None:
        """Queues a direction for just before the first frame or hop that is no earlier."""
        insort(self._directions, direction, key=lambda each: each.t)
        del self._directions[MAX_WAITING_DIRECTIONS:]  # so a wild stamp is the first to go

    def command(self, command: Command) -> None:
        """Queues a command for after the input so far. If too many wait, a state that has been set again is dropped."""
        self._commands.append(replace(command, t=max(self._frame_t, self._framer.next_t)))
        if len(self._commands) > MOST_STATES and isinstance(command, HostState):
            same = (each for each in self._commands if isinstance(each, HostState) and each.name == command.name)
            if (oldest := next(same)) is not self._commands[-1]:
                self._commands.remove(oldest)

    def report(self, name: str, state: str) -> None:
        """Queues a device's new state, ahead of all that waits."""
        self._device_changes.append((name, state))

    def end_sound(self) -> None:
        """Queues the sound that is not yet a whole hop, since no more will follow it."""
        self._queue(self._framer.finish(), self._loopback.finish())
        self._last_sound = None

    def pop(self, wait: bool = True) -> Item | None:
        """Returns the next item, in stream time. With `wait`, it returns None while an earlier one may yet arrive."""
        if self._device_changes:
            return DeviceChange(self._stream_t, *self._device_changes.popleft())
        frame_t = self.frames[0].t if self.frames else math.inf
        if self.frames and frame_t - self._sound_lag_s > self._sound_end_t + OVERDUE_S:
            self._fill_until(frame_t - self._sound_lag_s)
        hop_t = self.hops[0].t + HOP_DELAY_S if self.hops else math.inf
        next_t = min(frame_t, hop_t)
        if self._commands and self._commands[0].t < next_t:
            return replace(self._commands.popleft(), t=self._stream_t)
        if next_t == math.inf or (wait and self._may_get_earlier_input(frame_t, hop_t)):
            return None
        if self.origin is None:
            self.origin = self._first_t - self.start_t
        # Times are rounded, so that a large origin such as a ROS stamp gives the same ones as a small one.
        if self._directions and self._directions[0].t <= next_t:
            direction = self._directions.pop(0)
            return replace(direction, t=round(direction.t - self.origin, 4))
        item = self.frames.popleft() if frame_t < hop_t else self.hops.popleft()
        if isinstance(item, Hop):
            item = self.playback.attach(item)
        self._stream_t = round(item.t - self.origin, 4)
        return replace(item, t=self._stream_t)

    def _may_get_earlier_input(self, frame_t: float, hop_t: float) -> bool:
        """Returns whether the other stream, or the playback for the next hop, is behind but still worth waiting for."""
        other_t = self._framer.next_t + HOP_DELAY_S if frame_t < hop_t else self._frame_t
        is_other_behind = max(frame_t, hop_t) == math.inf and other_t <= min(frame_t, hop_t)
        is_sound_missing = frame_t < hop_t and self.silence_s > 0
        if is_other_behind and not is_sound_missing and self._newest_t - max(other_t, self._first_t) <= MAX_SKEW_S:
            return True
        is_playback_behind = self.playback.end_t + 1e-4 < hop_t - HOP_DELAY_S and hop_t <= frame_t
        return is_playback_behind and self._newest_t - self.playback.end_t <= PLAYBACK_SKEW_S

    def _bridge_to(self, t: float) -> None:
        """Fills a gap before a block with that stamp, or takes back the silence that stood in for the block."""
        gap_s = t - self._framer.end_t
        if self.silence_s > 0 and gap_s < -JITTER_S:
            while self.hops and self.hops[-1].t - HOP_S >= max(t, self._sound_end_t):
                self.hops.pop()
            self._framer.rewind()
            self._loopback.rewind()
        elif self.silence_s > 0 or gap_s > JITTER_S:
            self._fill_until(t)

    def _fill_until(self, t: float) -> None:
        if self._last_sound:
            self.add_silence(min(t, self._sound_end_t + MAX_SILENCE_S) - self._framer.end_t)

    def _frame_sound(self, sound: Sound) -> None:
        played = [] if sound.played is None else self._loopback.add(Sound(sound.t, sound.played, sound.rate))
        self._queue(self._framer.add(sound), played)
        self.playback.follow(self._framer)

    def _queue(self, heard: list[Hop], played: list[Hop]) -> None:
        looped = {each.t: each.samples for each in played}
        self.hops.extend(replace(each, played=looped[each.t]) if each.t in looped else each for each in heard)
