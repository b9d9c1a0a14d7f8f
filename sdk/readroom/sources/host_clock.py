"""Puts the stamps that a host pushes on one line of time: a stray one is dropped, and a clock that jumps is followed.

A stamp that is out of line could be either, so its piece is held until the next of its kind tells which.
"""

import logging
import math
from dataclasses import dataclass, field, replace

from readroom.core.items import Frame, Sound

Piece = Frame | Sound
JUMP_S = 1.0  # a stamp that is this far ahead of all input, or behind the last of its kind, is out of line
MAX_PAUSE_S = 10.0  # a gap of up to this is believed where there is no other evidence
OTHER_CLOCK_S = 60.0  # picture and sound that begin further apart than this are on different clocks
USUAL_FRAME_S = 0.04
MAX_HELD_PIECES = 2
log = logging.getLogger("readroom")


@dataclass
class _Stream:
    """Holds the timing of the pictures, or of the sound."""

    start: float = -math.inf
    """When its last piece began, with the offset added."""
    end: float = -math.inf
    """When its last piece ended, with the offset added."""
    step_s: float = math.inf
    """The time between its last two pieces."""
    offset_s: float = 0.0
    """What is added to the host's stamps, after the jumps so far."""
    earlier_offset_s: float = 0.0
    """The offset before the last jump, in case the host's clock jumps back again."""
    held: list[Piece] = field(default_factory=list)
    """The pieces that wait for evidence."""
    strays: int = 0
    """How many pieces have been dropped."""


class HostClock:
    """Restamps pushed pictures and sound, so that their time never leaps back and the two stay together."""

    def __init__(self) -> None:
        self.picture, self.sound = _Stream(), _Stream()
        self._passed_at = 0.0

    @property
    def newest_t(self) -> float:
        """The end of the newest input that has been passed on."""
        return max(self.picture.end, self.sound.end)

    def add(self, piece: Piece, now: float) -> list[Piece]:
        """Takes a piece, and returns those that may now go on, restamped.

        `now` is the time on a steady clock. A gap in the stamps that took as long to pass is no jump.
        """
        stream, other = (self.picture, self.sound) if isinstance(piece, Frame) else (self.sound, self.picture)
        stream.held.append(piece)
        return self._judge(stream, other, now) + self._judge(other, stream, now)

    def settle(self, now: float) -> list[Piece]:
        """Returns the held pieces that can be believed with no more evidence: all but a far one in a steady stream."""
        return self._judge(self.picture, self.sound, now, True) + self._judge(self.sound, self.picture, now, True)

    def finish(self, now: float) -> list[Piece]:
        """Returns what `settle` does, and drops the rest as strays."""
        passed = self.settle(now)
        for stream in (self.picture, self.sound):
            stream.strays += len(stream.held)
            stream.held.clear()
        return passed

    def _judge(self, stream: _Stream, other: _Stream, now: float, settles: bool = False) -> list[Piece]:
        """Passes on or drops a stream's held pieces, oldest first, until one needs more evidence."""
        passed = []
        while stream.held:
            piece = stream.held[0]
            offset_s = self._offset_s(stream, other, piece)
            ahead_s = piece.t + offset_s - self.newest_t
            fits, *later_fit = (self._fits(stream, other, each, now) for each in stream.held)
            is_believed = settles and (stream.step_s > JUMP_S or 0 < ahead_s <= MAX_PAUSE_S)
            if not fits and not any(later_fit) and (is_believed or _is_confirmed(stream.held, 0 < ahead_s < math.inf)):
                fits, offset_s = True, self._follow(stream, other, piece, offset_s)
            if fits:
                if offset_s != stream.offset_s:
                    stream.earlier_offset_s, stream.offset_s = stream.offset_s, offset_s
                piece = replace(piece, t=piece.t + offset_s)
                stream.step_s, stream.start, stream.end, self._passed_at = (
                    piece.t - stream.start,
                    piece.t,
                    _end(piece),
                    now,
                )
                passed.append(piece)
            elif any(later_fit) or len(stream.held) > MAX_HELD_PIECES:
                stream.strays += 1
            else:
                break
            del stream.held[0]
        return passed

    def _offset_s(self, stream: _Stream, other: _Stream, piece: Piece) -> float:
        """Returns the offset that puts the piece nearest to the newest input.

        After a break, its clock may be the one that the other stream has gone over to, or the one from before a jump.
        """
        if abs(piece.t + stream.offset_s - stream.end) <= JUMP_S:
            return stream.offset_s
        ideal_s = self.newest_t - _end(piece)
        offsets = [stream.offset_s, other.offset_s]
        if abs(stream.earlier_offset_s - ideal_s) <= MAX_PAUSE_S:
            offsets.append(stream.earlier_offset_s)
        forward = (each for each in offsets if piece.t + each >= stream.start - JUMP_S)
        return min(forward, key=lambda each: abs(each - ideal_s), default=stream.offset_s)

    def _fits(self, stream: _Stream, other: _Stream, piece: Piece, now: float) -> bool:
        """Returns whether the piece is neither behind its own stream nor implausibly far ahead of all input."""
        offset_s = self._offset_s(stream, other, piece)
        if stream.start == -math.inf:
            is_behind, pace_s = _end(piece) + offset_s < other.start - JUMP_S, 0.0
        else:
            is_behind = piece.t + offset_s < stream.start - JUMP_S
            pace_s = 2 * stream.step_s if JUMP_S < stream.step_s < math.inf else 0.0
        return not is_behind and piece.t + offset_s <= self.newest_t + JUMP_S + max(pace_s, now - self._passed_at)

    def _follow(self, stream: _Stream, other: _Stream, piece: Piece, offset_s: float) -> float:
        """Returns the offset after a real jump. Time leaps with a jump forward, and just goes on after a jump back."""
        ahead_s, is_first = piece.t + offset_s - self.newest_t, stream.start == -math.inf
        if is_first and OTHER_CLOCK_S < abs(ahead_s) < math.inf:
            log.warning("picture and sound are stamped %.0f s apart. Give both in seconds, on one clock.", abs(ahead_s))
        frame_s = stream.step_s if stream.step_s <= MAX_PAUSE_S else USUAL_FRAME_S
        due = stream.end if stream.end > stream.start else stream.start + frame_s
        if due < other.start - JUMP_S:
            due = other.start
        if ahead_s <= 0:
            return offset_s if is_first and ahead_s >= -MAX_PAUSE_S else due - piece.t
        if other.end >= self.newest_t - JUMP_S > -math.inf and (stream.step_s <= JUMP_S or ahead_s > MAX_PAUSE_S):
            other.offset_s += piece.t + offset_s - due  # in case its own clock stays behind
        return offset_s


def _end(piece: Piece) -> float:
    return piece.t + len(piece.samples) / piece.rate if isinstance(piece, Sound) else piece.t


def _is_confirmed(held: list[Piece], is_ahead: bool) -> bool:
    """Returns whether a later piece goes on from the first: soon, or at the pace of a slow stream."""
    first, *later = held
    reach_s = math.inf if is_ahead else max(MAX_PAUSE_S, 2 * (later[-1].t - later[0].t) if later else 0)
    return any(first.t - JUMP_S <= each.t <= _end(first) + reach_s for each in later)
