"""Tests the C++ rings against plain models of them, under seeded runs of writes and reads."""

from collections import deque

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom._core import AudioRing, FrameRing

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
RATE = 100
READ = None


@seeded
@given(st.integers(1, 40), st.integers(1, 3), st.lists(st.just(READ) | st.integers(0, 45), min_size=10, max_size=80))
def test_sound_comes_out_whole_and_in_order_or_is_counted_as_lost(capacity, channels, steps):
    ring = AudioRing(capacity, channels, RATE)
    queued = deque()  # each frame's number, which is also its value and its time, and whether a gap precedes it
    held, held_copy = np.zeros(0), np.zeros(0)
    made = overruns = lost = 0
    gap = False
    for step in [*steps, *[READ] * (capacity + 1)]:
        if step is READ:
            block = ring.read()
            assert (block is None) == (not queued)
            held = held_copy = np.zeros(0)
            if block:
                held, t, after_gap = block
                held_copy = held.copy()
                numbers, gaps = zip(*(queued.popleft() for _ in held))
                assert held.tolist() == [[number + channel / 4 for channel in range(channels)] for number in numbers]
                assert abs(t - numbers[0] / RATE) < 1e-9 and after_gap == gaps[0] and not any(gaps[1:])
            continue
        numbers = range(made, made + step)
        samples = np.add.outer(np.array(numbers), np.arange(channels) / 4).astype(np.float32)
        fits = step + len(queued) + len(held) <= capacity
        if ring.write(samples, made / RATE):
            assert fits
            for number in numbers:
                queued.append((number, gap))
                gap = False
        else:
            assert not fits or len(queued) >= 15  # it also holds a limited number of blocks, however short
            overruns, lost, gap = overruns + 1, lost + step, True
        made += step
        assert (ring.overruns, ring.lost_frames) == (overruns, lost) and (held == held_copy).all()
    assert not queued


@seeded
@given(st.integers(3, 6), st.lists(st.sampled_from([READ, READ, "free", (1, 1), (2, 3), (4, 3)]), min_size=10))
def test_the_newest_frame_wins_and_a_held_one_never_changes(slots, steps):
    ring = FrameRing(12, slots)
    held, waiting, written, read = [], None, 0, 0
    for step in steps:
        if step is READ:
            held.append(ring.read())
            if waiting is None:
                assert held.pop() is None
            else:
                assert (held[-1][0].shape[:2], held[-1][1]) == waiting
                waiting, read = None, read + 1
        elif step == "free":
            del held[:1]
        else:
            written += 1
            has_room = len(held) < slots
            assert ring.write(np.full((*step, 3), written % 256, np.uint8), written) == has_room
            waiting = (step, written) if has_room else None
        assert ring.dropped == written - read - (waiting is not None)
        assert all((pixels == t % 256).all() for pixels, t in held)
