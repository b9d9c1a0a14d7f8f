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
from readroom.sources.media_file import MediaFile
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
    assert prompts == [[("user", "Hello"), ("system", "Person 1 spoke to you. They looked at you and smiled.")]]
    assert [each.person for each in turns] == [1] and not attempts


@pytest.mark.parametrize("form", ["RGB", "BGR", "RGBA", "image/png"])
def test_pictures_keep_their_colours(form):
    from pipecat.frames.frames import InputImageRawFrame

    from readroom.integrations.pipecat import _bgr

    bgr = portrait()
    forms = {"BGR": bgr, "RGB": bgr[..., ::-1], "RGBA": cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA)}
    data = forms.get(form, cv2.imencode(".png", bgr)[1]).tobytes()
    assert np.array_equal(_bgr(InputImageRawFrame(data, bgr.shape[1::-1], form)), bgr)
