"""Waits for one person's answer to a question that the host has asked."""

import asyncio
import math
import threading
import time
from collections.abc import Generator, Sequence
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from readroom.core.errors import ReadroomError
from readroom.core.events import Event, Presence, Speech, Transcript, Turn
from readroom.core.validation import checked
from readroom.cues.yes_no import YesNo
from readroom.language.answers import yes_or_no
from readroom.language.choices import Choices
from readroom.sinks.attached import Step
from readroom.sinks.dispatcher import Dispatcher

Timeout = Annotated[float, Meta(gt=0, le=3600, description="a number of seconds above 0, up to 3600")]
ROUNDING_S = 1e-3  # of the times in events
ANSWER_ENDS_AFTER_S = 1.5  # of silence, if no `turn` has ended the spoken answer first
WORDS_COME_WITHIN_S = 4.0  # after speech; the timeout waits this long for its transcript
MAX_OVERTIME_S = 15.0  # past the timeout, for someone who began to speak in time
MIN_STALL_S = 1.0  # the input has not stopped until it has been still for this long
MIN_LOCKSTEP_STALL_S = 60.0  # the same where the input waits for callbacks, so that a slow one changes no outcome
CHECK_EVERY_S = 0.1  # whether the input has stopped


@dataclass(frozen=True)
class AnswerResult:
    """Says how a wait for an answer ended. `Room.expect_answer` gives it.

    Example:
        >>> room.expect_answer(person, choices=["coffee", "tea"]).result()
        AnswerResult(outcome='answered', value='tea', text='Tea, please.', by='speech')
    """

    outcome: Literal["answered", "timeout", "left"]
    """A pause, or the end of the input, ends everyone's presence, and so gives `"left"`."""
    value: str | None = None
    """`"yes"`, `"no"` or one of the choices. None if there was no answer, or their words were none of those."""
    text: str | None = None
    """What they said, if they answered aloud."""
    by: str | None = None
    """How they answered: `"nod"`, `"head_shake"`, `"thumbs_up"`, `"thumbs_down"` or `"speech"`."""


class OpenQuestion:
    """Decides, from the engine's steps, how one person has replied. It reads no clock."""

    def __init__(
        self, person: int, asked_t: float, timeout_s: float, choices: Choices | None, hears_words: bool
    ) -> None:
        self.person = person
        self._asked_t, self._timeout_t = asked_t, asked_t + timeout_s
        self._choices, self._hears_words = choices, hears_words
        self._phrases: list[str] = []
        self._language: str | None = None
        self._has_been_silent = False  # speech that was going on at the call is no answer
        self._spoke_t = -math.inf

    @property
    def deadline_t(self) -> float:
        """The stream time at which the wait ends. It is put off for someone whose words are on their way."""
        words_due_t = min(self._spoke_t + WORDS_COME_WITHIN_S, self._timeout_t + MAX_OVERTIME_S)
        return max(self._timeout_t, words_due_t)

    def note_speaker(self, speaker: int | None, t: float) -> None:
        if speaker != self.person:
            self._has_been_silent = True
        elif self._hears_words and self._has_been_silent and self._asked_t <= t <= self.deadline_t:
            self._spoke_t = t

    def step(self, step: Step) -> AnswerResult | None:
        """Returns the reply, once there is one."""
        self.note_speaker(step.speaker.id if step.speaker else None, step.t)
        if any(isinstance(event, Speech) and event.person == self.person for event in step.events):
            self.note_speaker(self.person, step.t)  # short speech is often named only by its end
        for event in step.events:
            if event.person == self.person and event.t <= self.deadline_t and (reply := self._take(event)):
                return reply
        if step.t >= self.deadline_t - ROUNDING_S:
            return self.unanswered("timeout")
        if self._phrases and step.t - self._spoke_t >= ANSWER_ENDS_AFTER_S:
            return self._spoken()
        return self.unanswered("left") if step.is_last else None

    def unanswered(self, outcome: Literal["timeout", "left"]) -> AnswerResult:
        """Returns the reply for a wait that must end now. Words that have been heard are still an answer."""
        return self._spoken() if self._phrases else AnswerResult(outcome)

    def _take(self, event: Event) -> AnswerResult | None:
        """Takes one of the person's events, and returns the reply if it decides one."""
        if isinstance(event, Presence) and event.phase == "end":
            return self.unanswered("left")
        if isinstance(event, Turn) and self._phrases:
            return self._spoken()
        if event.onset < self._asked_t - ROUNDING_S:
            return None
        if isinstance(event, Turn) and event.text:
            self._phrases.append(event.text)
            return self._spoken()
        if isinstance(event, Transcript) and event.text:
            self._phrases.append(event.text)
            self._language = event.language
            # A choice waits for the end of their turn, since people correct themselves.
            if not self._choices and (reply := self._spoken()).value:
                return reply
        # People nod as they name their choice, and then it is the words that answer.
        is_naming_choice = self._choices and (self._phrases or event.t - self._spoke_t < ANSWER_ENDS_AFTER_S)
        if isinstance(event, YesNo) and not is_naming_choice:
            return AnswerResult("answered", self._spelled(event.value), " ".join(self._phrases) or None, event.by)
        return None

    def _spoken(self) -> AnswerResult:
        text = " ".join(self._phrases)
        value = self._choices.named_in(text) if self._choices else None
        if value is None and (agreement := yes_or_no(text, self._language)):
            value = self._spelled(agreement)
        return AnswerResult("answered", value, text, "speech")

    def _spelled(self, agreement: str) -> str:
        """Returns "yes" or "no" as the choices spell it, if it is one of them."""
        return (self._choices and self._choices.spelling_of(agreement)) or agreement


class PendingAnswer:
    """Holds an answer that is being waited for. `Room.expect_answer` returns it. Any thread may use it.

    Example:
        >>> pending = room.expect_answer(person)
        >>> reply = await pending  # or pending.result()
    """

    def __init__(self, question: OpenQuestion, watcher: "AnswerWatcher") -> None:
        self._question, self._watcher = question, watcher
        self._future: futures.Future[AnswerResult] = futures.Future()
        self._made_at = time.monotonic()

    def done(self) -> bool:
        """Returns whether there is a reply, or the wait was cancelled. It never waits."""
        if not self._watcher.is_lockstep:
            self._end_if_stalled(self._made_at, MIN_STALL_S)
        return self._future.done()

    def result(self, timeout: float | None = None) -> AnswerResult:
        """Waits for the reply.

        Args:
            timeout: The most seconds of wall-clock time that this call may block. The question stays open after it.

        Returns:
            The reply. No answer in time is a reply too, with the outcome `"timeout"`.

        Raises:
            concurrent.futures.CancelledError: The wait was cancelled.
            concurrent.futures.TimeoutError: `timeout` has passed.
            ReadroomError: It was called from a cue's function or a sink, where it would stop perception.
        """
        if not self._future.done() and self._watcher.perception_thread is threading.current_thread():
            raise ReadroomError("a cue's function or a sink can't wait for an answer; wait in a callback instead")
        began_at = time.monotonic()
        until = math.inf if timeout is None else began_at + timeout
        with self._watcher.dispatcher.waiting_for(self._future):
            while not self._is_over(began_at) and (left_s := until - time.monotonic()) > 0:
                with suppress(futures.TimeoutError):
                    return self._future.result(min(CHECK_EVERY_S, left_s))
        return self._future.result(0)

    def cancel(self) -> bool:
        """Stops waiting. Cancelling a task that awaits it does the same.

        Returns:
            False if the reply had already come.
        """
        return self._future.cancel()

    def __await__(self) -> Generator[Any, None, AnswerResult]:
        return self._awaited().__await__()

    async def _awaited(self) -> AnswerResult:
        began_at, reply = time.monotonic(), asyncio.wrap_future(self._future)
        try:
            with self._watcher.dispatcher.waiting_for(self._future):
                while not self._is_over(began_at):
                    await asyncio.wait([reply], timeout=CHECK_EVERY_S)
            return await reply
        except asyncio.CancelledError:
            self.cancel()
            raise

    def _is_over(self, waiting_since: float) -> bool:
        if not self._watcher.is_lockstep:
            return self.done()
        in_callback = self._watcher.dispatcher.in_callback
        self._end_if_stalled(waiting_since, MIN_LOCKSTEP_STALL_S if in_callback else MIN_STALL_S)
        return self._future.done()

    def _end_if_stalled(self, since: float, min_stall_s: float) -> None:
        """Lets the wall clock run the timeout out, while the stream time stands still."""
        with self._watcher.lock:
            stalled_s = time.monotonic() - max(since, self._watcher.advanced_at)
            if stalled_s >= max(self._question.deadline_t - self._watcher.t, min_stall_s):
                self._settle(self._question.unanswered("timeout"))

    def _settle(self, reply: AnswerResult) -> None:
        with suppress(futures.InvalidStateError):  # it has been cancelled or settled
            self._future.set_result(reply)


class AnswerWatcher:
    """Shows every step to the questions that are open in a room."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.dispatcher = dispatcher
        self.lock = threading.RLock()
        self.is_lockstep = False
        """Whether the input waits for callbacks, as in a replay or a script."""
        self.t = 0.0
        """The stream time of the last step."""
        self.advanced_at = -math.inf
        """When the stream time last moved, on `time.monotonic`."""
        self.perception_thread: threading.Thread | None = None
        self._present: set[int | None] = set()  # from events, since the replay of an event log has no people
        self._speaker: int | None = None
        self._open: list[PendingAnswer] = []

    @property
    def next_deadline_t(self) -> float:
        """The stream time at which the first open question times out. It is infinite if there is none."""
        with self.lock:
            return min((pending._question.deadline_t for pending in self._open), default=math.inf)

    def expect(
        self, person: int, timeout_s: float, choices: Sequence[str] | None, hears_words: bool, newest_t: float | None
    ) -> PendingAnswer:
        """Opens a question. It is asked at the time of the last step, or at `newest_t` if that is later."""
        timeout_s = checked("timeout_s", timeout_s, Timeout)
        matcher = None if choices is None else Choices(choices)
        with self.lock:
            question = OpenQuestion(person, max(self.t, newest_t or 0.0), timeout_s, matcher, hears_words)
            question.note_speaker(self._speaker, self.t)
            pending = PendingAnswer(question, self)
            if person in self._present:
                self._open.append(pending)
            else:
                pending._settle(AnswerResult("left"))
        return pending

    def step(self, step: Step) -> None:
        """Settles the questions that this step decides. The caller holds `lock`."""
        if step.t != self.t:
            self.t, self.advanced_at = step.t, time.monotonic()
        self._speaker = step.speaker.id if step.speaker else None
        if step.given or step.is_last:
            self.perception_thread = None if step.is_last else threading.current_thread()
        for event in step.events:
            if isinstance(event, Presence) and event.phase == "start":
                self._present.add(event.person)
            elif isinstance(event, Presence):
                self._present.discard(event.person)
        if step.is_last:
            self._present.clear()
        for pending in self._open:
            if reply := pending._question.step(step):
                pending._settle(reply)
        self._open = [pending for pending in self._open if not pending._future.done()]
