"""Tells a Pipecat pipeline's language model what was seen in each turn."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.core.events import Event, Turn
from readroom.core.numeric import Image
from readroom.integrations.participants import ParticipantChooser
from readroom.room import Room

extras.require("pipecat", "the Pipecat processor")

from pipecat.frames import frames  # noqa: E402
from pipecat.processors.aggregators.llm_context import LLMContext  # noqa: E402
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor  # noqa: E402

GAP_S = 0.5  # sound that stays away this long was not sent, as from a muted client
MUTED_SILENCE_S = 1.2  # this much silence then stands in for the pause that ends the turn
POLL_S = 0.05
SCREEN_SOURCES = ("screenVideo", "screenAudio")
TO_BGR = {"RGB": cv2.COLOR_RGB2BGR, "RGBA": cv2.COLOR_RGBA2BGR, "BGRA": cv2.COLOR_BGRA2BGR, "L": cv2.COLOR_GRAY2BGR}
NO_PICTURE = (
    "the participant's camera is not arriving, so only their voice is read. Give the transport video_in_enabled=True "
    'and video_in_sources={"camera": VideoInSourceParams(framerate=15)}: Daily sends no video until it is asked.'
)
log = logging.getLogger("readroom")


class ReadroomProcessor(FrameProcessor):  # type: ignore[misc]
    """Shows a pipeline's sound and picture to a room, and gives each turn's `context` to the language model.

    Put it between the user's aggregator and the model. The note on a turn stands just before the user's message, also
    in the provisional context of an eager end of turn. A realtime speech model is sent the note when the turn ends,
    which may be after it has begun its reply. The event `on_turn` gives the whole `Turn`.

    It follows one participant, and ignores screen shares. It closes the room when the pipeline ends.

    Args:
        context: The pipeline's context, which gets the notes.
        room: The room that perceives. By default it is `Room(echo_cancelled=True)`, as Pipecat assumes of transports.
        participant: The id of the participant to follow. By default it is the first who speaks, until they leave.
        role: The role of the notes.
        max_wait_s: How long a prompt is held for the turn that prompted it. A later note still goes into the history.

    Example:
        >>> seeing = ReadroomProcessor(context)
        >>> Pipeline([transport.input(), stt, user, seeing, llm, tts, transport.output(), assistant])
    """

    def __init__(
        self,
        context: LLMContext,
        room: Room | None = None,
        *,
        participant: str | None = None,
        role: str = "developer",
        max_wait_s: float = 1.0,
    ) -> None:
        super().__init__()
        self.room = room or Room(echo_cancelled=True)
        """The room that perceives."""
        self._notes, self._role, self._max_wait_s = _Notes(context), role, max_wait_s
        self._chooser = ParticipantChooser(participant)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._is_realtime = self._has_seen_picture = self._is_withdrawn = False
        self._spoke_t = -1.0  # the onset of the latest speech
        self._is_settled = asyncio.Event()  # set while no speech waits for its turn to end
        self._is_settled.set()
        self._sound_t = 0.0  # where the sound so far ends, on the room's clock
        self._sound_at = time.monotonic()  # when that sound arrived
        self._rate, self._channels = 16000, 1
        self._warnings: set[str] = set()
        self._register_event_handler("on_turn")
        self.room.on("speech", "turn")(self._hand_over)

    @property
    def participant(self) -> str | None:
        """The id of the participant who is followed. Set it to follow another, or to None for the next who speaks."""
        return self._chooser.followed

    @participant.setter
    def participant(self, participant: str | None) -> None:
        self._chooser = ParticipantChooser(participant)

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        """Looks at a frame and passes it on. Pipecat calls this."""
        await super().process_frame(frame, direction)
        self._loop = asyncio.get_running_loop()
        try:
            self._show(frame)
        except (InputError, ValueError) as error:
            self._warn_once(f"a {type(frame).__name__} was left out: {error}")
        if isinstance(frame, frames.LLMServiceMetadataFrame):
            self._is_realtime = frame.is_realtime_service
        elif isinstance(frame, frames.UserTurnResponseCancelFrame):
            self._is_withdrawn = True
        elif isinstance(frame, frames.LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            if not self._is_realtime and not await self._prepare(frame):
                return
        elif isinstance(frame, frames.EndFrame):
            await asyncio.to_thread(self.room.close)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        """Closes the room. Pipecat calls this."""
        await asyncio.to_thread(self.room.close)
        await super().cleanup()

    def _show(self, frame: frames.Frame) -> None:
        """Pushes a frame into the room. The count of samples is the clock, and the wall clock goes on from there."""
        if frame.transport_source in SCREEN_SOURCES:
            return
        now, sender = time.monotonic(), getattr(frame, "user_id", None)
        since_s = now - self._sound_at
        if isinstance(frame, frames.InputAudioRawFrame):
            samples = np.frombuffer(frame.audio, np.int16).reshape(-1, frame.num_channels)
            if not sender or self._chooser.takes_sound(sender, samples, frame.sample_rate, now):
                self._hear(samples, frame.sample_rate, self._sound_t + (since_s if since_s > GAP_S else 0.0))
        elif isinstance(frame, frames.InputImageRawFrame):
            if not sender or self._chooser.takes_picture(sender, now):
                self._has_seen_picture = True
                self.room.push_frame(_bgr(frame), self._sound_t + since_s)
        elif isinstance(frame, frames.BotStartedSpeakingFrame | frames.BotStoppedSpeakingFrame):
            self.room.set_speaking(isinstance(frame, frames.BotStartedSpeakingFrame))

    def _hear(self, samples: NDArray[np.int16], rate: int, t: float) -> None:
        self.room.push_audio(samples, rate, t)
        self._sound_t, self._sound_at = t + len(samples) / rate, time.monotonic()
        self._rate, self._channels = rate, samples.shape[1]

    async def _prepare(self, prompt: frames.LLMContextFrame) -> bool:
        """Holds a prompt for its turn's note, puts the note in place, and returns whether the prompt still stands.

        The withdrawal of an eager prompt overtakes it here. A model that got the two in that order would keep its
        answer to half a sentence, and speak it when the turn ends.
        """
        self._is_withdrawn = False
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._catch_up(prompt), self._max_wait_s)
        if prompt.speculation and self._is_withdrawn:
            return False
        self._notes.place(prompt.context, None if self._is_settled.is_set() else self._spoke_t)
        return True

    async def _catch_up(self, prompt: frames.LLMContextFrame) -> None:
        """Waits until the room has ended the turn of all the speech that it was given."""
        await asyncio.to_thread(self.room.flush)
        while not self._is_settled.is_set() and not (prompt.speculation and self._is_withdrawn):
            if time.monotonic() - self._sound_at > GAP_S:
                silence = np.zeros((round(MUTED_SILENCE_S * self._rate), self._channels), np.int16)
                self._hear(silence, self._rate, self._sound_t)
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._is_settled.wait(), POLL_S)

    def _hand_over(self, event: Event) -> None:
        """Passes an event from the room's thread to the pipeline's loop."""
        if self._loop:
            asyncio.run_coroutine_threadsafe(self._take(event), self._loop)

    async def _take(self, event: Event) -> None:
        if not isinstance(event, Turn):
            self._spoke_t = event.onset
            self._is_settled.clear()
            self._chooser.keep()
            return
        note = {"role": self._role, "content": event.context}
        if self._is_realtime:  # it keeps its own history, and the assistant's aggregator copies this to the context
            await self.push_frame(frames.LLMMessagesAppendFrame([note], run_llm=False))
        else:
            self._notes.add(note, event.onset)
        if event.end >= self._spoke_t:
            self._is_settled.set()
        if self.participant and not self._has_seen_picture:
            self._warn_once(NO_PICTURE)
        await self._call_event_handler("on_turn", event)

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)


class _Notes:
    """Keeps the note on each turn just before the user's message, whichever of the two reaches the context first."""

    def __init__(self, context: LLMContext) -> None:
        self._context = context
        self._unplaced: list[Any] = []  # they are in the context, but their user's message has not been seen
        self._owed_t: float | None = None  # a prompt has gone on without the note on the speech that began then
        self._owed_index = 0

    def add(self, note: Any, onset: float) -> None:
        """Adds the note on a turn that began at `onset`."""
        messages = list(self._context.messages)
        if self._owed_t is not None and onset <= self._owed_t:
            messages.insert(self._owed_index, note)
            self._owed_index += 1
        else:
            messages.append(note)
            self._unplaced.append(note)
        self._context.set_messages(messages)

    def place(self, prompt: LLMContext, owed_t: float | None) -> None:
        """Moves the new notes before the user's message that ends the prompt. `owed_t` is of speech still unnoted.

        An eager prompt is a copy of the context with that message added, so the place is the same in both.
        """
        others = self._without_unplaced(prompt)
        roles = [each.get("role") if isinstance(each, dict) else None for each in others]
        index = max((index for index, role in enumerate(roles) if role in ("user", "assistant")), default=None)
        if index is None or roles[index] != "user":
            return
        for context in (prompt, self._context):
            others = self._without_unplaced(context)
            context.set_messages([*others[:index], *self._unplaced, *others[index:]])
        self._owed_t, self._owed_index, self._unplaced = owed_t, index + len(self._unplaced), []

    def _without_unplaced(self, context: LLMContext) -> list[Any]:
        return [each for each in context.messages if not any(each is note for note in self._unplaced)]


def _bgr(frame: frames.InputImageRawFrame) -> Image:
    """Returns the frame's picture, whether it is raw pixels, a JPEG or a PNG."""
    data, (width, height), form = np.frombuffer(frame.image, np.uint8), frame.size, (frame.format or "RGB").upper()
    if form == "BGR":
        return data.reshape(height, width, 3)
    if form in TO_BGR:
        return np.asarray(cv2.cvtColor(data.reshape(height, width, len(form)), TO_BGR[form]), np.uint8)
    if not len(data) or (decoded := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
        raise InputError(f"a picture in {form} can't be read; send JPEG, PNG, BGR or {', '.join(TO_BGR)}")
    return np.asarray(decoded, np.uint8)
