"""What follows the engine copes with a turned camera, and with an id that comes back."""

from unittest.mock import Mock

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.questions.facts import Facts
from readroom.questions.log_trace import trace_of
from readroom.ros import messages
from readroom.ros.mapping import Humans
from readroom.sinks.attached import Step
from testbed.presence import runner
from testbed.visitors import figure, wall


def test_sinks_see_the_upright_picture_and_a_recording_is_turned_once(tmp_path):
    picture, live, sink = figure(120), [], Mock()
    with readroom.Room(cues=[], rotate=90) as room:
        room.on(phase="all")(live.append)
        room.attach(sink)
        room.record(tmp_path / "a.readroom", lossless=True)
        for index in range(5):
            room.push_frame(np.rot90(picture), index / 10)
    assert np.array_equal(sink.step.call_args_list[0].args[0].item.bgr, picture)
    assert len(live) == 2 and list(readroom.replay(tmp_path / "a.readroom").events) == live


def test_a_face_has_shown_life_from_its_first_blink():
    frames = runner().frames(Frame.of(figure(shut=index == 6), index / 10) for index in range(9))
    assert [people[0].has_shown_life for _, people in frames[4:]] == [False, False, True, True, True]
    assert runner().frames([Frame.of(figure(), 0, still=True)])[0][1][0].has_shown_life


def test_two_stays_of_one_person():
    film = (Frame.of(wall() if 10 < index < 50 else figure(), index / 10) for index in range(65))
    steps = list(runner("proximity").steps(film))
    facts = Facts(trace_of([event for _, events, _ in steps for event in events]))
    assert [each.span.end for each in facts.of("proximity", 1)] == pytest.approx([1, 6.4])
    humans, header = Humans(Options(), False), messages.header(0, "camera")
    sent = [each for step in steps for each in humans.actions(Step(*step, None, None, 0.0), header, {})]
    assert sum(getattr(each, "topic", "") == "/humans/persons/p1/anonymous" for each in sent) == 2
