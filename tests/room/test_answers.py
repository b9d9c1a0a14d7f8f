"""Tests what counts as an answer for `expect_answer`, and that no wait hangs."""

import asyncio
import threading
from concurrent import futures

import pytest

import readroom
from readroom import AnswerResult, InputError
from readroom.room import answers
from readroom.testing import SAMPLE, ScriptedRoom
from testbed.scenes import HEIGHT, WIDTH, seen_face, sine
from testbed.scripts import write_log

NOD = AnswerResult("answered", "yes", None, "nod")
DRINKS = ["Coffee", "Tea"]


@pytest.fixture
def room():
    with ScriptedRoom(language=True) as room:
        yield room


def look(room, start_s, end_s, nods=False):
    for index in range(round(20 * start_s), round(20 * end_s)):
        face = seen_face(pitch=10 * sine(index / 20, 2) if nods else 0)
        room.push_landmarks([face], index / 20, width=WIDTH, height=HEIGHT)


def test_only_that_person_counts(room):
    ann, bob = room.arrive(), room.arrive()
    pending = room.expect_answer(room.people.get(ann))
    room.emit("yes_no", bob, value="no", by="head_shake")
    room.emit("transcript", bob, text="No.")
    room.emit("transcript", None, text="No.")
    room.leave(bob)
    assert not pending.done()
    room.emit("yes_no", ann, value="yes", by="nod")
    assert pending.result() == NOD and not pending.cancel()


def test_the_timeout_is_in_stream_time(room):
    pending = room.expect_answer(room.arrive(), timeout_s=5)
    room.wait(4.9)
    with pytest.raises(futures.TimeoutError):
        pending.result(timeout=0)
    room.wait(0.1)
    assert pending.result(timeout=0) == AnswerResult("timeout")


@pytest.mark.parametrize("end", [lambda room: room.leave(1), ScriptedRoom.pause, ScriptedRoom.close])
def test_leaving_a_pause_and_closing_end_the_wait(room, end):
    pending = room.expect_answer(room.arrive())
    end(room)
    assert pending.result(timeout=0) == room.expect_answer(1).result(timeout=0) == AnswerResult("left")


@pytest.mark.parametrize(
    "phrases, choices, value",
    [
        (["Yes, please."], None, "yes"),
        (["I have a parcel.", "It is for Ada."], None, None),
        (["Yes, tea please."], DRINKS, "Tea"),
        (["Coffee.", "No, tea."], DRINKS, "Tea"),
        (["No, thanks."], DRINKS, "no"),
        (["Juice."], DRINKS, None),
        (["Yeah."], ["YES", "Later"], "YES"),
    ],
)
def test_a_spoken_answer(room, phrases, choices, value):
    pending = room.expect_answer(ann := room.arrive(), choices=choices)
    for text in phrases:
        room.emit("speech", ann)
        room.emit("transcript", ann, text=text)
        room.wait(0.5)
    room.emit("turn", ann, text=" ".join(phrases))
    assert pending.result(timeout=0) == AnswerResult("answered", value, " ".join(phrases), "speech")


def test_a_nod_does_not_answer_for_someone_who_is_naming_a_choice(room):
    pending = room.expect_answer(ann := room.arrive(), choices=DRINKS)
    room.start("speech", ann)
    room.emit("yes_no", ann, value="yes", by="nod")
    room.emit("turn", ann, text="Tea.")
    assert pending.result(timeout=0).value == "Tea"


@pytest.mark.parametrize("is_speaking_already, expected", [(False, "answered"), (True, "timeout")])
def test_someone_who_began_in_time_may_finish(room, is_speaking_already, expected):
    ann = room.arrive()
    speech = room.start("speech", ann) if is_speaking_already else None
    pending = room.expect_answer(ann, timeout_s=2)
    room.wait(1.5)
    speech = speech or room.start("speech", ann)
    room.wait(2)
    room.end(speech)
    room.wait(1)
    room.emit("transcript", ann, text="Yes.")
    assert pending.result(timeout=0).outcome == expected


def test_cancelling(room):
    async def give_up(pending):
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(pending, 0.01)

    first, second = room.expect_answer(ann := room.arrive()), room.expect_answer(ann)
    assert first.cancel()
    asyncio.run(give_up(second))
    room.emit("yes_no", ann, value="yes", by="nod")
    for pending in (first, second):
        with pytest.raises(futures.CancelledError):
            pending.result()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"person": None}, "person must be"),
        ({"timeout_s": 0}, "timeout_s must be"),
        ({"timeout_s": None}, "timeout_s must be"),
        ({"timeout_s": float("nan")}, "timeout_s must be"),
        ({"choices": "tea"}, "choices must be"),
        ({"choices": []}, "choices must be"),
        ({"choices": ["tea", "?"]}, "must hold a word"),
        ({"choices": ["tea", "Tea!"]}, "sound the same"),
    ],
)
def test_bad_arguments(room, arguments, cause):
    with pytest.raises(InputError, match=cause):
        room.expect_answer(**{"person": room.arrive()} | arguments)


def test_a_room_that_can_notice_no_answer_says_so():
    with ScriptedRoom(cues=["focus"]) as room, pytest.raises(InputError, match="add 'yes_no'"):
        room.expect_answer(room.arrive())


@pytest.mark.parametrize("nods_until_s, expected", [(1.5, "timeout"), (0, "answered")])
def test_a_nod_that_was_captured_before_the_call_is_no_answer(nods_until_s, expected):
    with readroom.Room(cues=["yes_no"]) as room:
        look(room, 0, 1)
        room.flush()
        look(room, 1, 1 + nods_until_s, nods=True)  # not flushed, so it may still be in the queue
        pending = room.expect_answer(1, timeout_s=4)
        look(room, 1 + nods_until_s, 3, nods=nods_until_s > 0)
        look(room, 3, 4.5, nods=True)
        look(room, 4.5, 6)
        assert pending.result().outcome == expected


def test_the_wait_ends_when_the_input_stops(monkeypatch):
    monkeypatch.setattr(answers, "MIN_STALL_S", 0.05)
    results, is_over = [], threading.Event()
    with readroom.Room(cues=["yes_no"]) as room:

        @room.on("presence")
        def ask(event):
            results.append(room.expect_answer(event.person, timeout_s=1.5).result())
            is_over.set()

        look(room, 0, 1)
        room.flush()
        assert is_over.wait(60) and results == [AnswerResult("timeout")]


def test_waiting_in_a_cues_function_raises():
    errors = []

    def wait(person):
        try:
            room.expect_answer(person).result()
        except readroom.ReadroomError as error:
            errors.append(str(error))

    with readroom.Room(cues=["yes_no"]) as room:
        room.cue("waits")(wait)
        look(room, 0, 1)
    assert errors and "wait in a callback" in errors[0]


def test_callbacks_may_wait_in_a_replay_of_a_clip_and_of_its_log(tmp_path):
    expected = [("timeout", None), ("answered", "yes"), ("answered", "no"), ("left", None)]
    timeouts_s, plain, awaited = (1, 8, 8, 8), [], []

    def ask(event):
        if event.person:
            plain.extend(room.expect_answer(event.person, each).result() for each in timeouts_s)

    async def await_answers(event):
        if event.person:
            awaited.extend([await room.expect_answer(event.person, each) for each in timeouts_s])

    async def replay():
        room.on("focus")(await_answers)
        return await asyncio.to_thread(room.replay, SAMPLE)

    with readroom.Room(cues=["focus", "yes_no"]) as room:
        room.on("focus")(ask)
        timeline = asyncio.run(replay())
        assert [(each.outcome, each.value) for each in plain] == expected and awaited == plain
        room.off(await_answers)
        timeouts_s, plain[:] = (8, 8, 8), []
        room.replay(write_log(tmp_path / "run.jsonl", [event.to_dict() for event in timeline]))
        assert plain == awaited[1:]
