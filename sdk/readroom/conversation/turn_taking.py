"""Groups speech into turns, and decides from the way it ended how long a pause must be to end one."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, MEL, AudioPipeline
from readroom.conversation.speech import WELL_SUPPORTED_PROBABILITY, HostVoice, Utterance
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.numeric import ramp
from readroom.core.tuning import Seconds, Tuning
from readroom.runtime.session import Runs

WINDOW_FRAMES = 800  # smart-turn takes 8 s of Whisper's log-mel frames, of sound with a variance of 1
MEL_RANGE_LOG10 = 8.0  # Whisper's frames are clipped this far below their peak
QUIET_BEFORE_S = 0.3  # given to smart-turn with the speech
QUIET_AFTER_S = 0.2
UNKNOWN_FINALITY = 0.5
GAZE_FINALITY = 0.2  # added for someone who ends with their eyes on the device
JUDGING_HEAD_START_S = 0.2  # a second thread has this long to run smart-turn before the turn can be over


@dataclass(frozen=True, kw_only=True)
class TurnEndTuning(Tuning):
    """Holds the limits of the pause that ends a turn."""

    ordered = (("shortest_pause_s", "longest_pause_s"),)

    shortest_pause_s: Seconds = 0.6
    longest_pause_s: Seconds = 1.0

    def pause_needed_s(self, finality: float, looks: float = 0.0) -> float:
        """Returns the pause that ends a turn, from how final it sounded and how squarely they look at the device."""
        final = ramp(finality + GAZE_FINALITY * looks + 2 * (self.sensitivity - 0.5), 0, 1)
        return self.longest_pause_s - final * max(self.longest_pause_s - self.shortest_pause_s, 0)


class Ending:
    """Holds the speech before a pause. Most pauses are too short to end a turn, so it is judged only on demand."""

    def __init__(self, network: Runs, audio: AudioPipeline, onset: float, end_t: float) -> None:
        self._network = network
        self._frames = audio.frames(onset - QUIET_BEFORE_S, end_t + QUIET_AFTER_S)[1][-WINDOW_FRAMES:]
        self._judging: Future[float] | None = None
        self._finality: float | None = None

    def prepare(self, executor: Executor) -> None:
        """Starts to judge on another thread, since the network takes longer than a frame lasts."""
        with suppress(RuntimeError):  # the interpreter is shutting down
            self._judging = self._judging or executor.submit(self._judge)

    @property
    def finality(self) -> float:
        """The probability that the turn is complete, by Pipecat's smart-turn model."""
        if self._finality is None:
            self._finality = self._judging.result() if self._judging else self._judge()
        return self._finality

    def _judge(self) -> float:
        frames = self._frames
        if not len(frames):
            return UNKNOWN_FINALITY
        mel = frames[:, MEL] - np.log10((10 ** (frames[:, LOUDNESS_DB] / 10)).sum() / WINDOW_FRAMES)
        floor = mel.max() - MEL_RANGE_LOG10
        padded = np.pad(np.maximum(mel, floor), ((WINDOW_FRAMES - len(mel), 0), (0, 0)), constant_values=floor)
        return float(self._network(((padded.T[None] + 4) / 4).astype(np.float32))[0].item())


@dataclass
class Floor:
    """Holds one person's turn, while they have the floor and once it is over."""

    onset: float
    since_host_s: float
    """The time from the host's last sound to the onset."""
    speaker: int | None = None
    end_t: float = 0.0
    ending: Ending | None = None
    named_s: float = 0.0
    """How much of its speech was given to `speaker`."""
    unnamed_s: float = 0.0
    """How much of its speech was given to nobody."""
    has_interrupted: bool = False
    """Whether it began over another person's speech."""
    has_cut_in: bool = False
    """Whether it ran over the host's speech."""
    was_cut_off: bool = False
    is_off_screen: bool = False
    """Whether some of it was clearly from none of the mouths that were watched."""
    out_of_view_s: float = 0.0
    """How much of its speech came from out of view, with each utterance counted by its probability."""
    is_speaker_sure: bool = False
    """Whether the evidence for `speaker` was strong in any of its utterances."""

    @property
    def person(self) -> int | None:
        """Whose turn it was, if the evidence was strong and most of its speech was given to them."""
        return self.speaker if self.is_speaker_sure and self.named_s >= self.unnamed_s else None

    @property
    def out_of_view_probability(self) -> float:
        """The probability that the speaker was nobody in the picture."""
        return self.out_of_view_s / max(self.named_s + self.unnamed_s, 1e-6)

    @property
    def finality(self) -> float:
        """The probability that the turn is complete."""
        return self.ending.finality if self.ending else UNKNOWN_FINALITY

    @property
    def confidence(self) -> float:
        """The confidence of its `turn_end` and `turn` events."""
        return 0.5 + self.finality / 2


class TurnTracker:
    """Tracks who has the floor, and writes `turn_end` when they have finished."""

    def __init__(self, emitter: Emitter, audio: AudioPipeline, host: HostVoice, turn_detector: Runs | None) -> None:
        self.floor: Floor | None = None
        self.tuning = TurnEndTuning()
        self.on_turn: Callable[[Floor], None] = lambda _: None
        """Called with each turn that is over, whether it was finished or cut short."""
        self._emitter = emitter
        self._audio = audio
        self._host = host
        self._turn_detector = turn_detector

    def open(self, onset: float) -> Floor:
        """Returns the turn that speech from `onset` continues, or a new one."""
        self.floor = self.floor or Floor(onset, max(0.0, onset - self._host.last_spoke_t))
        self.floor.ending = None
        return self.floor

    def assign(self, utterance: Utterance) -> Floor:
        """Returns the turn to which the utterance belongs. Speech that proves to be someone else's begins a new one."""
        floor = self.floor
        assert floor
        if utterance.speaker is None:
            is_another = utterance.is_off_screen and floor.speaker is not None
        elif floor.speaker is None:
            is_another = floor.is_off_screen
        else:
            is_another = floor.speaker != utterance.speaker
        if is_another:
            self.release()
            floor = self.floor = Floor(utterance.onset, floor.since_host_s + utterance.onset - floor.onset)
        floor.speaker = utterance.speaker or floor.speaker
        return floor

    def add(self, utterance: Utterance, end_t: float) -> None:
        """Adds an utterance that has ended to its turn."""
        floor = self.assign(utterance)
        floor.end_t = end_t
        floor.is_off_screen |= utterance.is_off_screen
        floor.is_speaker_sure |= utterance.confidence >= WELL_SUPPORTED_PROBABILITY
        floor.out_of_view_s += utterance.out_of_view_probability * (end_t - utterance.onset)
        if utterance.speaker is None:
            floor.unnamed_s += end_t - utterance.onset
        else:
            floor.named_s += end_t - utterance.onset

    def pause(self, t: float) -> None:
        """Keeps the sound before a pause that began at `t`, in case the pause grows long enough to be judged."""
        if self.floor and self._turn_detector:
            self.floor.ending = Ending(self._turn_detector, self._audio, self.floor.onset, t)

    def wait(self, looks: float, executor: Executor | None) -> None:
        """Ends the turn if the pause has become long enough. `looks` is how squarely they look at the device."""
        floor, tuning = self.floor, self.tuning
        assert floor
        pause_s = self._audio.t - floor.end_t
        least_s = min(tuning.shortest_pause_s, tuning.longest_pause_s)
        if executor and floor.ending and pause_s >= least_s - JUDGING_HEAD_START_S:
            floor.ending.prepare(executor)
        if pause_s >= least_s and pause_s >= tuning.pause_needed_s(floor.finality, looks):
            self.finish()

    def finish(self) -> None:
        """Ends the turn with a `turn_end`."""
        if floor := self.floor:
            self._emitter.instant(events.TurnEnd, floor.person, floor.end_t, floor.confidence)
            self.release()

    def release(self) -> None:
        """Ends the turn without a `turn_end`, since nobody was heard to finish it."""
        floor, self.floor = self.floor, None
        if floor:
            self.on_turn(floor)
