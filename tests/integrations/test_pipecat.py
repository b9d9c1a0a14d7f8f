"""The processor between Pipecat's own aggregator and a model that only notes its prompts."""

import asyncio
import itertools
import socket
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import readroom
from readroom.core.items import Frame
from readroom.integrations.participants import ParticipantChooser
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.scenes import SAMPLE, portrait

pytestmark = pytest.mark.needs("pipecat")


@pytest.mark.parametrize("mutes", [False, True])
def test_a_prompt_waits_for_the_context_of_its_turn(mutes, monkeypatch):
    from pipecat.frames import frames
    from pipecat.pipeline.pipeline import Pipeline
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
    from pipecat.processors.frame_processor import FrameProcessor
    from pipecat.tests.utils import SleepFrame, run_test

    from readroom.integrations.pipecat import ReadroomProcessor

    prompts, turns, sent, attempts = [], [], [], []

    class Model(FrameProcessor):
        async def process_frame(self, frame, direction):
            await super().process_frame(frame, direction)
            if isinstance(frame, frames.LLMContextFrame):
                prompts.append([(each["role"], each["content"]) for each in frame.context.messages])
            await self.push_frame(frame, direction)

    def frame_of(piece):
        if isinstance(piece, Frame):
            return frames.InputImageRawFrame(piece.bgr[..., ::-1].tobytes(), (piece.width, piece.height), "RGB")
        return frames.InputAudioRawFrame((piece.samples * 32767).astype(np.int16).tobytes(), piece.rate, 1)

    pieces = [each for each in MediaFile(SAMPLE) if 1.2 < each.t < 6]
    sent += [frames.InputImageRawFrame(b"no picture", (64, 64), "RGB")]
    sent += [frame_of(each) for each in pieces if each.t < 4.4]
    sent += [frames.LLMMessagesAppendFrame([{"role": "user", "content": "Hello"}], run_llm=True), SleepFrame(sleep=0.1)]
    sent += [frame_of(each) for each in pieces if each.t >= 4.4 and not mutes]
    monkeypatch.setattr("readroom.integrations.pipecat.GAP_S", 0.5 if mutes else 1e9)
    clock = SimpleNamespace(monotonic=itertools.count(0, 0.01).__next__)  # pictures are stamped by it
    monkeypatch.setattr("readroom.integrations.pipecat.time", clock)

    async def run():
        context, room = LLMContext(), readroom.Room(cues=["speech", "turn", "smile"])
        processor = ReadroomProcessor(context, room, max_wait_s=100)
        processor.add_event_handler("on_turn", lambda _, turn: turns.append(turn))
        monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
        pipeline = Pipeline([LLMUserAggregator(context), processor, Model()])
        return await run_test(pipeline, frames_to_send=sent, expected_down_frames=None, start_timeout=100)

    asyncio.run(run())
    assert prompts == [[("developer", "Person 1 spoke to you. They looked at you and smiled."), ("user", "Hello")]]
    assert [each.person for each in turns] == [1] and not attempts


@pytest.mark.parametrize("named, followed, turn_count", [(None, "talker", 1), ("silent", "silent", 0)])
def test_one_participant_is_followed_and_screen_shares_are_ignored(named, followed, turn_count, monkeypatch, caplog):
    from pipecat.frames import frames
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.tests.utils import run_test

    from readroom.integrations.pipecat import ReadroomProcessor

    def sound(user, block, source=None):
        frame = frames.UserAudioRawFrame(block.tobytes(), 16000, 1, user_id=user)
        frame.transport_source = source
        return frame

    voice = (np.pad(read_sound(SAMPLE)[48000:72000], (8000, 32000)) * 32767).astype(np.int16).reshape(-1, 320)
    film = np.random.default_rng(0).normal(0, 8000, 320).astype(np.int16)
    sent, events = [], []
    for block in voice:
        sent += [sound("silent", 0 * block), sound("talker", block), sound("talker", film, "screenAudio")]
    for user, source in (("talker", "screenVideo"), ("other", "camera")):
        picture = frames.UserImageRawFrame(portrait()[..., ::-1].tobytes(), portrait().shape[1::-1], "RGB", user)
        picture.transport_source = source
        sent[200:200] = [picture]
    monkeypatch.setattr("readroom.integrations.pipecat.GAP_S", 1e9)
    monkeypatch.setattr("readroom.integrations.participants.GONE_S", 1e9)

    async def run():
        processor = ReadroomProcessor(LLMContext(), readroom.Room(cues=["speech", "turn"]), participant=named)
        processor.room.on("turn")(events.append)
        monkeypatch.setattr(processor.room, "push_frame", lambda *_: events.append("a picture"))
        await run_test(processor, frames_to_send=sent, expected_down_frames=None, start_timeout=100)
        return processor.participant

    assert asyncio.run(run()) == followed
    assert [(round(each.onset), round(each.end)) for each in events] == [(1, 2)] * turn_count
    assert ("video_in_sources" in caplog.text) == bool(turn_count)


def test_a_participant_who_has_spoken_is_kept_until_they_leave():
    chooser, loud = ParticipantChooser(None), np.array([9000, -9000] * 160, np.int16)
    assert chooser.takes_sound("first", loud // 9, 16000, now=0)
    chooser.keep()
    assert not chooser.takes_sound("second", loud, 16000, now=1)
    assert chooser.takes_picture("first", now=4) and not chooser.takes_sound("second", loud, 16000, now=8)
    assert chooser.takes_sound("second", loud, 16000, now=10)


@pytest.mark.parametrize("form", ["RGB", "BGR", "RGBA", "image/png"])
def test_pictures_keep_their_colours(form):
    from pipecat.frames.frames import InputImageRawFrame

    from readroom.integrations.pipecat import _bgr

    bgr = portrait()
    forms = {"BGR": bgr, "RGB": bgr[..., ::-1], "RGBA": cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA)}
    data = forms.get(form, cv2.imencode(".png", bgr)[1]).tobytes()
    assert np.array_equal(_bgr(InputImageRawFrame(data, bgr.shape[1::-1], form)), bgr)
