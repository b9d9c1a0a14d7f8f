"""The processor in a whole pipeline, behind Pipecat's websocket transport on loopback.

The client sends real sound. Its other messages stand in for a speech recogniser, and the model only notes its prompts.
"""

import asyncio
import socket
from contextlib import asynccontextmanager

import numpy as np
import pytest

import readroom
from readroom.training.extract import read_sound
from testbed.scenes import SAMPLE

pytestmark = pytest.mark.needs("pipecat")
pytest.importorskip("pipecat", reason="it needs the pipecat extra")
websockets = pytest.importorskip("websockets", reason="it needs Pipecat's websocket extra")

from pipecat.frames import frames  # noqa: E402
from pipecat.pipeline.pipeline import Pipeline  # noqa: E402
from pipecat.pipeline.worker import PipelineWorker  # noqa: E402
from pipecat.processors.aggregators.llm_context import LLMContext  # noqa: E402
from pipecat.processors.aggregators.llm_response_universal import (  # noqa: E402
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor  # noqa: E402
from pipecat.serializers.protobuf import ProtobufFrameSerializer  # noqa: E402
from pipecat.services.llm_service import LLMService  # noqa: E402
from pipecat.transports.websocket import server  # noqa: E402
from pipecat.turns.user_turn_strategies import EagerUserTurnStrategies  # noqa: E402
from pipecat.workers.runner import WorkerRunner  # noqa: E402

from readroom.integrations.pipecat import ReadroomProcessor  # noqa: E402

RATE, BLOCK = 16000, 320
SPEECH = read_sound(SAMPLE)[round(3.0 * RATE) : round(4.5 * RATE)]
PAUSE = np.zeros(2 * RATE)
NOTE = "developer"


@pytest.fixture(autouse=True)
def _however_slow_this_machine_is(monkeypatch):
    monkeypatch.setattr("readroom.integrations.pipecat.GAP_S", 1e9)


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)


class Recogniser(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.InputTransportMessageFrame):
            return await self.push_frame(frame, direction)
        step, text = frame.message["step"], frame.message["text"]
        if step == "start":
            await self.push_frame(frames.ProposedUserStartedSpeakingFrame())
        elif step == "eager":
            await self.push_frame(frames.EagerTranscriptionFrame(text, "", ""))
        elif step == "withdraw":
            await self.push_frame(frames.UserTurnResponseCancelFrame())
        else:
            await self.push_frame(frames.TranscriptionFrame(text, "", "", finalized=True))
            await self.push_frame(frames.ProposedUserStoppedSpeakingFrame())


class Model(LLMService):
    def __init__(self, is_realtime):
        super().__init__()
        self.is_realtime, self.prompts, self.appended = is_realtime, [], []

    def service_metadata_frame(self):
        return frames.LLMServiceMetadataFrame(service_name="model", is_realtime_service=self.is_realtime)

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.LLMMessagesAppendFrame):
            self.appended.append(frame)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        self.prompts.append(told(frame.context))
        for each in (frames.LLMFullResponseStartFrame(), frames.LLMTextFrame("Hm."), frames.LLMFullResponseEndFrame()):
            await self.push_frame(each)


def told(context):
    """Returns the user's messages as their text, and the others as their role."""
    return [each["content"] if each["role"] == "user" else each["role"] for each in context.messages]


class Call:
    def __init__(self, is_realtime, max_wait_s):
        self.context, self.model, self.turns, self.client = LLMContext(), Model(is_realtime), [], None
        self.seeing = ReadroomProcessor(self.context, readroom.Room(cues=["speech", "turn"]), max_wait_s=max_wait_s)
        self.seeing.add_event_handler("on_turn", lambda _, turn: self.turns.append(turn))
        self.spans = []
        self.seeing.room.on("speech")(self.spans.append)

    async def send(self, frame):
        await self.client.send(await ProtobufFrameSerializer().serialize(frame))

    async def play(self, sound):
        for block in (sound * 32767).astype(np.int16).reshape(-1, BLOCK):
            await self.send(frames.OutputAudioRawFrame(block.tobytes(), RATE, 1))

    async def recognise(self, step, text=""):
        await self.send(frames.OutputTransportMessageFrame({"step": step, "text": text}))

    async def speak(self):
        before = len(self.spans)
        await self.recognise("start")
        await self.play(SPEECH)
        await until(lambda: len(self.spans) > before)

    async def reach(self, *history):
        await until(lambda: len(self.context.messages) >= len(history))
        assert told(self.context) == list(history)


@asynccontextmanager
async def calling(is_realtime=False, max_wait_s=100):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    params = server.SingleClientWebsocketServerParams(audio_in_enabled=True, serializer=ProtobufFrameSerializer())
    transport, ready = server.SingleClientWebsocketServerTransport(params, "127.0.0.1", port), []
    transport.add_event_handler("on_websocket_ready", ready.append)
    call, strategies = Call(is_realtime, max_wait_s), EagerUserTurnStrategies(speculation_timeout=100)
    user_params = LLMUserAggregatorParams(user_turn_strategies=strategies, user_turn_stop_timeout=100)
    user, assistant = LLMContextAggregatorPair(call.context, user_params=user_params)
    steps = [transport.input(), Recogniser(), user, call.seeing, call.model, transport.output(), assistant]
    worker, runner = PipelineWorker(Pipeline(steps), enable_rtvi=False), WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    try:
        await until(lambda: ready)
        async with websockets.connect(f"ws://127.0.0.1:{port}", proxy=None) as call.client:
            yield call
    finally:
        await worker.cancel()
        await running


def test_the_note_is_before_the_users_message_whichever_ends_the_turn_first():
    async def run():
        async with calling() as call:
            await call.speak()
            await call.play(PAUSE)
            await until(lambda: call.turns)
            await call.recognise("final", "One")
            await call.reach(NOTE, "One", "assistant")
            await call.speak()
            await call.recognise("final", "Two")
            await until(lambda: "Two" in told(call.context))
            await call.play(PAUSE)
            await call.reach(NOTE, "One", "assistant", NOTE, "Two", "assistant")
            assert call.model.prompts == [[NOTE, "One"], [NOTE, "One", "assistant", NOTE, "Two"]]
            assert call.context.messages[0]["content"] == call.turns[0].context

    asyncio.run(run())


def test_an_eager_prompt_gets_the_note_and_one_that_is_withdrawn_is_dropped():
    async def run():
        async with calling() as call:
            await call.speak()
            await call.recognise("eager", "Nice to")
            await asyncio.sleep(0.3)
            await call.recognise("withdraw")
            await call.recognise("eager", "Nice to meet you")
            await asyncio.sleep(0.3)
            await call.play(PAUSE)
            await until(lambda: call.model.prompts)
            await call.recognise("final", "Nice to meet you")
            await until(lambda: len(call.context.messages) == 3)
            assert call.model.prompts == [[NOTE, "Nice to meet you"]]
            assert told(call.context)[:2] == [NOTE, "Nice to meet you"]

    asyncio.run(run())


def test_a_note_that_comes_too_late_goes_with_its_own_turn_in_the_history():
    async def run():
        async with calling(max_wait_s=0.01) as call:
            await call.speak()
            await call.recognise("final", "One")
            await call.reach("One", "assistant")
            await call.play(PAUSE)
            await call.reach(NOTE, "One", "assistant")

    asyncio.run(run())


def test_a_realtime_model_is_sent_the_note_once_and_not_made_to_answer_it():
    async def run():
        async with calling(is_realtime=True) as call:
            await call.speak()
            await call.play(PAUSE)
            await call.reach(NOTE)
            (sent,) = call.model.appended
            assert sent.messages == call.context.messages and sent.run_llm is False

    asyncio.run(run())
