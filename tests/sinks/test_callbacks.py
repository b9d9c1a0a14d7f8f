"""Tests the delivery of events to consumers that are slow, stuck or `async`."""

import asyncio
import threading

import pytest

import readroom
from readroom.sinks.event_queue import LIMIT, EventQueue
from readroom.testing import ScriptedRoom
from testbed.scenes import HEIGHT, WIDTH, face

STAY = ["presence", "smile", "smile", "presence"]


def visit(room):
    for index in range(30):
        room.push_landmarks([readroom.Landmarks(face=face())], index / 25, width=WIDTH, height=HEIGHT)


def nod(number, phase):
    return readroom.Nod(id=number, phase=phase, t=0, onset=0, person=1, confidence=1)


def run(main):
    """Runs the work on a thread, so that a deadlock is a failure and not a hang."""
    results = []
    thread = threading.Thread(target=lambda: results.append(asyncio.run(main())), daemon=True)
    thread.start()
    thread.join(120)
    assert results
    return results[0]


class Slow:
    def __init__(self):
        self.log = []

    async def __call__(self, event):
        self.log.append(event.type)
        await asyncio.sleep(0.02)
        self.log.append("done")


IN_TURN = [entry for name in STAY for entry in (name, "done")]


@pytest.mark.parametrize("wrap", [lambda slow: slow, lambda slow: slow.__call__, lambda slow: lambda e: slow(e)])
def test_async_callbacks_take_turns_and_close_waits_for_them(wrap):
    async def main():
        room, slow = readroom.Room(cues=["smile"]), Slow()
        room.on()(wrap(slow))
        visit(room)
        await asyncio.to_thread(room.close)
        return list(slow.log)

    assert run(main) == IN_TURN


def test_async_with_waits_for_them():
    async def main():
        async with readroom.Room(cues=["smile"]) as room:
            slow = room.on()(Slow())
            visit(room)
        return list(slow.log)

    assert run(main) == IN_TURN


def test_closing_on_the_loops_thread_waits_for_plain_callbacks_and_lets_async_ones_follow():
    async def main():
        plain = []
        with readroom.Room(cues=["smile"]) as room:
            slow = room.on()(Slow())
            room.on()(lambda event: plain.append(event.type))
            visit(room)
            room.flush()
        at_close = list(plain), list(slow.log)
        await asyncio.to_thread(room.close)
        return at_close, slow.log

    assert run(main) == ((STAY, []), IN_TURN)


@pytest.mark.parametrize("on_a_thread", [False, True])
def test_an_async_callback_may_close_the_room(on_a_thread):
    async def main():
        room, closed = readroom.Room(cues=["smile"]), asyncio.Event()

        @room.on("smile")
        async def leave(_):
            await asyncio.to_thread(room.close) if on_a_thread else room.close()
            closed.set()

        visit(room)
        room.flush()
        return await closed.wait()

    assert run(main)


def test_callbacks_outlive_their_loop(caplog):
    room, heard = readroom.Room(cues=["smile"]), []

    async def main():
        began = asyncio.Event()

        @room.on()
        async def note(event):
            heard.append(event.type)
            if len(heard) == 1:
                began.set()
                await asyncio.Event().wait()

        for index in range(30):
            room.push_landmarks([readroom.Landmarks(face=face(smiling=False))], index / 25, width=WIDTH, height=HEIGHT)
        return await began.wait()

    run(main)
    room.close()
    assert heard == ["presence", "presence"] and "raised" not in caplog.text


@pytest.mark.parametrize("phase", ["start", "end", "all"])
def test_a_stuck_async_callback_and_an_unread_iterator_hold_a_bounded_number(phase):
    async def main():
        heard = []

        async def note(event):
            heard.append(event)

        async with ScriptedRoom() as room:
            room.on("nod", "speech", phase=phase)(note)
            stream = room.events("nod", "speech", phase=phase)
            room.start("speech")
            for _ in range(LIMIT + 50):  # the loop does not run meanwhile
                newest = room.emit("nod")
        return newest, (heard, room.dropped.events), (list(stream), stream.dropped)

    newest, *consumers = run(main)
    for events, dropped in consumers:
        assert LIMIT - 1 <= len(events) <= LIMIT + 1
        assert len(events) + dropped == (LIMIT + 51) * (2 if phase == "all" else 1)
        assert {newest.id, 1} <= {event.id for event in events}
        starts, ends = ({event.id for event in events if event.phase == each} for each in ("start", "end"))
        assert phase != "all" or starts == ends


def test_the_end_of_a_start_that_was_read_is_never_dropped():
    queue = EventQueue(limit=3)
    queue.put(nod(1, "start"))
    assert queue.get().id == 1
    for number, phase in [(1, "end"), (2, "start"), (3, "start"), (3, "end"), (4, "start"), (4, "end"), (2, "end")]:
        queue.put(nod(number, phase))
    queue.close()
    assert [(event.id, event.phase) for event in iter(queue.get, None)] == [(1, "end"), (2, "start"), (2, "end")]
    assert queue.dropped == 4
