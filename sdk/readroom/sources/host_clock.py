"""Puts the stamps that a host pushes on one line of time: a stray one is dropped, and a clock that jumps is followed.

A stamp that is out of line could be either, so its piece is held until the next of its kind tells which.
"""

import logging
import math
from dataclasses import dataclass, field, replace

from readroom.core.items import Frame, Sound

Piece = Frame | Sound
JUMP_S = 1.0  # a stamp that is this far ahead of all input, or behind the last of its kind, is out of line
PAUSE_S = 10.0  # a gap of up to this is believed where there is no other evidence
OTHER_CLOCK_S = 60.0
log = logging.getLogger("readroom")


@dataclass
class _Line:
    """Picture's or sound's. `start` and `end` are those of its last piece, with the offset added."""

    start: float = -math.inf
    end: float = -math.inf
    step_s: float = math.inf  # between its last two pieces
    offset_s: float = 0.0
    earlier_offset_s: float = 0.0
    held: list[Piece] = field(default_factory=list)
    strays: int = 0


class HostClock:
    def __init__(self) -> None:
        self.picture, self.sound = _Line(), _Line()
        self._passed_at = 0.0

    @property
    def newest_t(self) -> float:
        return max(self.picture.end, self.sound.end)

    def add(self, piece: Piece, now: float) -> list[Piece]:
        """What may go on, restamped. `now` is on a steady clock: a gap that took as long to pass is in line."""
        line, other = (self.picture, self.sound) if isinstance(piece, Frame) else (self.sound, self.picture)
        line.held.append(piece)
        return self._judge(line, other, now) + self._judge(other, line, now)

    def settle(self, now: float) -> list[Piece]:
        """What is held and can be believed with no further evidence: all but a far stamp in a steady stream."""
        return self._judge(self.picture, self.sound, now, True) + self._judge(self.sound, self.picture, now, True)

    def finish(self, now: float) -> list[Piece]:
        passed = self.settle(now)
        for line in (self.picture, self.sound):
            line.strays += len(line.held)
            line.held.clear()
        return passed

    def _judge(self, line: _Line, other: _Line, now: float, settles: bool = False) -> list[Piece]:
        passed = []
        while line.held:
            piece = line.held[0]
            offset_s = self._offset_s(line, other, piece)
            ahead_s = piece.t + offset_s - self.newest_t
            fits, *later_fit = (self._fits(line, other, each, now) for each in line.held)
            is_believed = settles and (line.step_s > JUMP_S or 0 < ahead_s <= PAUSE_S)
            if not fits and not any(later_fit) and (is_believed or _is_confirmed(line.held, 0 < ahead_s < math.inf)):
                fits, offset_s = True, self._follow(line, other, piece, offset_s)
            if fits:
                if offset_s != line.offset_s:
                    line.earlier_offset_s, line.offset_s = line.offset_s, offset_s
                piece = replace(piece, t=piece.t + offset_s)
                line.step_s, line.start, line.end, self._passed_at = piece.t - line.start, piece.t, _end(piece), now
                passed.append(piece)
            elif any(later_fit) or len(line.held) > 2:
                line.strays += 1
            else:
                break
            del line.held[0]
        return passed

    def _offset_s(self, line: _Line, other: _Line, piece: Piece) -> float:
        """After a break, the clock may be the one that the other stream has gone over to, or the one before."""
        if abs(piece.t + line.offset_s - line.end) <= JUMP_S:
            return line.offset_s
        ideal_s = self.newest_t - _end(piece)
        offsets = [line.offset_s, other.offset_s]
        if abs(line.earlier_offset_s - ideal_s) <= PAUSE_S:
            offsets.append(line.earlier_offset_s)
        forward = (each for each in offsets if piece.t + each >= line.start - JUMP_S)
        return min(forward, key=lambda each: abs(each - ideal_s), default=line.offset_s)

    def _fits(self, line: _Line, other: _Line, piece: Piece, now: float) -> bool:
        offset_s = self._offset_s(line, other, piece)
        if line.start == -math.inf:
            is_behind, pace_s = _end(piece) + offset_s < other.start - JUMP_S, 0.0
        else:
            is_behind = piece.t + offset_s < line.start - JUMP_S
            pace_s = 2 * line.step_s if JUMP_S < line.step_s < math.inf else 0.0
        return not is_behind and piece.t + offset_s <= self.newest_t + JUMP_S + max(pace_s, now - self._passed_at)

    def _follow(self, line: _Line, other: _Line, piece: Piece, offset_s: float) -> float:
        """The offset after a real jump. Time leaps with one forward, and goes on from where it was after one back."""
        ahead_s, is_first = piece.t + offset_s - self.newest_t, line.start == -math.inf
        if is_first and OTHER_CLOCK_S < abs(ahead_s) < math.inf:
            log.warning("picture and sound are stamped %.0f s apart. Give both in seconds, on one clock.", abs(ahead_s))
        due = line.end if line.end > line.start else line.start + (line.step_s if line.step_s <= PAUSE_S else 0.04)
        if due < other.start - JUMP_S:
            due = other.start
        if ahead_s <= 0:
            return offset_s if is_first and ahead_s >= -PAUSE_S else due - piece.t
        if other.end >= self.newest_t - JUMP_S > -math.inf and (line.step_s <= JUMP_S or ahead_s > PAUSE_S):
            other.offset_s += piece.t + offset_s - due  # in case its own clock stays behind
        return offset_s


def _end(piece: Piece) -> float:
    return piece.t + len(piece.samples) / piece.rate if isinstance(piece, Sound) else piece.t


def _is_confirmed(held: list[Piece], is_ahead: bool) -> bool:
    """Whether a later piece goes on from the first: soon, or at the pace of a slow stream."""
    first, *later = held
    reach_s = math.inf if is_ahead else max(PAUSE_S, 2 * (later[-1].t - later[0].t) if later else 0)
    return any(first.t - JUMP_S <= each.t <= _end(first) + reach_s for each in later)
