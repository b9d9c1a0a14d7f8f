"""A Pipecat processor that tells the language model what was seen in each turn."""

import asyncio
import logging
import time
from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.core.events import Event, Turn
from readroom.core.numeric import Image
from readroom.room import Room

extras.require("pipecat", "the Pipecat processor")

from pipecat.frames import frames  # noqa: E402
from pipecat.processors.aggregators.llm_context import LLMContext  # noqa: E402
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor  # noqa: E402

GAP_S = 0.5  # sound that stays away this long was not sent, as from a muted client
MUTED_S, POLL_S = 1.2, 0.05
TO_BGR = {"RGB": cv2.COLOR_RGB2BGR, "RGBA": cv2.COLOR_RGBA2BGR, "BGRA": cv2.COLOR_BGRA2BGR, "L": cv2.COLOR_GRAY2BGR}
log = logging.getLogger("readroom")


class ReadroomProcessor(FrameProcessor):  # type: ignore[misc]
    """Shows the pipeline's input to a room, and adds each turn's `context` to the model's. Every frame passes on.

    Just before the model, it holds a prompt for up to `max_wait_s` until the turn that prompted it has been added.
    It closes the room when the pipeline ends. Its event `on_turn` gives the whole `Turn`.

    >>> Pipeline([transport.input(), stt, user, ReadroomProcessor(context), llm, tts, transport.output(), assistant])
    """

    def __init__(
        self, context: LLMContext, room: Room | None = None, *, role: str = "system", max_wait_s: float = 1.0
    ) -> None:
        super().__init__()
        self.room = room or Room(echo_cancelled=True)  # as Pipecat itself assumes of its transports
        self._context, self._role, self._max_wait_s = context, role, max_wait_s
        self._loop: asyncio.AbstractEventLoop | None = None
        self._spoke_t = -1.0
        self._is_settled = asyncio.Event()
        self._is_settled.set()
        self._sound_t, self._sound_at = 0.0, time.monotonic()  # where the sound ends, and when that arrived
        self._rate, self._channels = 16000, 1
        self._problems: set[str] = set()
        self._register_event_handler("on_turn")
        self.room.on("speech", "turn")(self._hand_over)

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        self._loop = asyncio.get_running_loop()
        try:
            self._show(frame)
        except (InputError, ValueError) as error:
            if (problem := f"a {type(frame).__name__} was left out: {error}") not in self._problems:
                self._problems.add(problem)
                log.warning("%s", problem)
        if isinstance(frame, frames.LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._catch_up(), self._max_wait_s)
        elif isinstance(frame, frames.EndFrame):
            await asyncio.to_thread(self.room.close)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await asyncio.to_thread(self.room.close)
        await super().cleanup()

    def _show(self, frame: frames.Frame) -> None:
        """The count of samples is the clock, and the wall clock goes on from there."""
        since_s = time.monotonic() - self._sound_at
        if isinstance(frame, frames.InputAudioRawFrame):
            samples = np.frombuffer(frame.audio, np.int16).reshape(-1, frame.num_channels)
            self._hear(samples, frame.sample_rate, self._sound_t + (since_s if since_s > GAP_S else 0.0))
        elif isinstance(frame, frames.InputImageRawFrame):
            self.room.push_frame(_bgr(frame), self._sound_t + since_s)
        elif isinstance(frame, frames.BotStartedSpeakingFrame | frames.BotStoppedSpeakingFrame):
            self.room.set_speaking(isinstance(frame, frames.BotStartedSpeakingFrame))

    def _hear(self, samples: NDArray[np.int16], rate: int, t: float) -> None:
        self.room.push_audio(samples, rate, t)
        self._sound_t, self._sound_at = t + len(samples) / rate, time.monotonic()
        self._rate, self._channels = rate, samples.shape[1]

    async def _catch_up(self) -> None:
        await asyncio.to_thread(self.room.flush)
        while not self._is_settled.is_set():
            if time.monotonic() - self._sound_at > GAP_S:  # the pause that ends their turn will not be sent
                self._hear(np.zeros((round(MUTED_S * self._rate), self._channels), np.int16), self._rate, self._sound_t)
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._is_settled.wait(), POLL_S)

    def _hand_over(self, event: Event) -> None:
        if self._loop:
            asyncio.run_coroutine_threadsafe(self._take(event), self._loop)

    async def _take(self, event: Event) -> None:
        if not isinstance(event, Turn):
            self._spoke_t = event.onset
            self._is_settled.clear()
            return
        self._context.add_message({"role": self._role, "content": event.context})
        if event.end >= self._spoke_t:
            self._is_settled.set()
        await self._call_event_handler("on_turn", event)


def _bgr(frame: frames.InputImageRawFrame) -> Image:
    data, (width, height), form = np.frombuffer(frame.image, np.uint8), frame.size, (frame.format or "RGB").upper()
    if form == "BGR":
        return data.reshape(height, width, 3)
    if form in TO_BGR:
        return np.asarray(cv2.cvtColor(data.reshape(height, width, len(form)), TO_BGR[form]), np.uint8)
    if not len(data) or (decoded := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
        raise InputError(f"a picture in {form} can't be read; send JPEG, PNG, BGR or {', '.join(TO_BGR)}")
    return np.asarray(decoded, np.uint8)
