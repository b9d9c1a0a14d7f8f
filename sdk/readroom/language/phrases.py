"""Cuts speech into phrases, each one person's and short enough to transcribe."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, MEL, AudioPipeline
from readroom.conversation.conversation import Conversation
from readroom.conversation.speech import Utterance
from readroom.core.numeric import Floats
from readroom.sources.framer import HOP_S

PAUSE_S = 0.5  # a pause this long ends a phrase
ANY_PAUSE_AFTER_S = 10.0  # once a phrase is this long, any pause ends it
LONGEST_S = 25.0
SHORTEST_S = 0.15
MARGIN_S = 0.2  # a phrase keeps this much of the quiet on each side, where soft consonants lie
QUIET_SEARCH_FRAMES = 150  # speech with no pause is cut at the quietest moment of its last frames
SAMPLES = slice(MEL.stop, None)  # each kept frame has its sound in further columns, so that the two are cut alike


class Phrase(NamedTuple):
    """Holds one person's speech between two pauses."""

    onset: float
    end_t: float
    person: int | None
    mel: Floats
    """Its log-mel frames, with the margins."""
    samples: Floats
    """The same stretch as sound at 16 kHz."""
    speech_probability: float
    """The speech detector's mean, from its onset to its end."""
    is_over_playback: bool


class PhraseCutter:
    """Gathers the conversation's utterances and their sound until a phrase is complete."""

    def __init__(self) -> None:
        self._said: list[Utterance] = []
        self._blocks: list[tuple[Floats, Floats]] = []  # the times and frames since the last cut
        self._taken_t = -math.inf  # the time of the last frame in those blocks
        self._cut_t = -math.inf
        self._played_t = -math.inf  # when the host last played a sound during speech
        self._detections: deque[tuple[float, float]] = deque(maxlen=round((LONGEST_S + 5) / HOP_S))  # by hop

    def hear(self, audio: AudioPipeline, conversation: Conversation) -> list[Phrase]:
        """Takes the sound since the last call, and returns the phrases that have ended with it."""
        self._detections.append((audio.t, audio.speech_probability))
        if audio.echo_since_t is not None:
            self._said = [each for each in self._said if each.onset < audio.echo_since_t]
            self._blocks = self._blocks if self._said else []
        if audio.t < self._taken_t:  # sound that was taken for missing has come after all
            self._blocks = [block for block in self._blocks if block[0][-1] < audio.t - HOP_S]
            self._taken_t = audio.t - HOP_S
        now = conversation.utterance
        self._played_t = audio.played_t if now else self._played_t
        if now and not (self._said and self._said[-1] is now):
            self._said.append(now)
        if not self._said:
            return []
        onset = max(self._said[0].onset, self._cut_t)
        times, frames = audio.frames(max(self._taken_t + 0.005, onset - MARGIN_S), audio.t)
        if len(times):
            self._blocks.append((times, np.hstack([frames, audio.samples(times)])))
            self._taken_t = times[-1]
        long_s, paused_s = audio.t - onset, audio.t - (self._said[-1].end_t or audio.t)
        is_over = not now and (paused_s >= PAUSE_S or long_s >= ANY_PAUSE_AFTER_S)
        return self.cut() if is_over or long_s >= LONGEST_S else []

    def cut(self, before_t: float = math.inf) -> list[Phrase]:
        """Returns the phrases of the utterances that began before then. Later ones are kept whole for the next cut."""
        said = [each for each in self._said if each.onset < before_t]
        later = [each for each in self._said if each.onset >= before_t]
        if not said:
            return []
        blocks, self._said, self._blocks = self._blocks, later, []
        if not blocks:
            return []
        times, frames = (np.concatenate(each) for each in zip(*blocks))
        began_t, self._cut_t = self._cut_t, times[-1]
        if later:
            self._cut_t = said[-1].end_t or later[0].onset
            kept = times >= max(self._cut_t, later[0].onset - MARGIN_S)
            self._blocks, times, frames = [(times[kept], frames[kept])], times[~kept], frames[~kept]
        elif said[-1].end_t is None:
            recent = frames[-QUIET_SEARCH_FRAMES:, LOUDNESS_DB]
            index = len(frames) - len(recent) + int(recent.argmin())
            self._said, self._blocks, self._cut_t = said[-1:], [(times[index:], frames[index:])], times[index]
        else:
            self._taken_t = self._cut_t = said[-1].end_t  # the next phrase may want the pause as its margin
        return self._phrases(said, began_t, times, frames)

    def _phrases(self, said: list[Utterance], began_t: float, times: Floats, frames: Floats) -> list[Phrase]:
        """Returns a phrase for each speaker's run of utterances. No margin reaches into a neighbour's speech."""
        phrases, runs = [], _by_speaker(said)
        for index, run in enumerate(runs):
            onset, end_t = max(run[0].onset, began_t), min(run[-1].end_t or math.inf, self._cut_t)
            before = (runs[index - 1][-1].end_t or 0) if index else -math.inf
            after = runs[index + 1][0].onset if index + 1 < len(runs) else math.inf if run[-1].end_t else end_t
            inside = (times >= max(onset - MARGIN_S, before)) & (times < min(end_t + MARGIN_S, after))
            person = _speaker_of(run, end_t)
            if end_t - onset >= SHORTEST_S and inside.sum() > 2:
                mel, samples = frames[inside, MEL], frames[inside, SAMPLES].ravel()
                detected = float(np.mean([each for t, each in self._detections if onset < t <= end_t] or [0.0]))
                phrases.append(Phrase(onset, float(end_t), person, mel, samples, detected, self._played_t > onset))
        return phrases


def _speaker_of(run: list[Utterance], end_t: float) -> int | None:
    """Returns the run's one named speaker, if most of its speech was given to them."""
    named = [each for each in run if each.speaker is not None]
    named_s, all_s = (sum((each.end_t or end_t) - each.onset for each in part) for part in (named, run))
    return named[0].speaker if named and 2 * named_s >= all_s else None


def _by_speaker(said: list[Utterance]) -> list[list[Utterance]]:
    """Groups utterances into runs of one speaker.

    Speech that was given to nobody goes with its neighbours, unless it is clearly from off screen.
    """
    runs: list[list[Utterance]] = []
    for each in said:
        if not runs or len({one.speaker for one in (*runs[-1], each) if one.speaker or one.is_off_screen}) > 1:
            runs.append([])
        runs[-1].append(each)
    return runs
