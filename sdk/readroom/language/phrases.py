"""Cuts speech into phrases, each one person's and short enough to transcribe."""

import math
from typing import NamedTuple

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, MEL, AudioPipeline
from readroom.conversation.conversation import Conversation, Utterance
from readroom.core.numeric import Floats

PAUSE_S, MARGIN_S, SHORTEST_S = 0.5, 0.2, 0.15
ANY_PAUSE_AFTER_S, LONGEST_S = 10.0, 25.0
QUIET_SEARCH_FRAMES = 150  # speech with no pause is cut at the quietest moment of its last frames


class Phrase(NamedTuple):
    onset: float
    end_t: float
    person: int | None
    mel: Floats
    is_over_playback: bool = False


class PhraseCutter:
    def __init__(self) -> None:
        self._said: list[Utterance] = []
        self._blocks: list[tuple[Floats, Floats]] = []
        self._taken_t = self._cut_t = self._played_t = -math.inf

    def hear(self, audio: AudioPipeline, conversation: Conversation) -> list[Phrase]:
        now = conversation.utterance
        self._played_t = audio.played_t if now else self._played_t
        if now and not (self._said and self._said[-1] is now):
            self._said.append(now)
        if not self._said:
            return []
        onset = max(self._said[0].onset, self._cut_t)
        times, frames = audio.frames(max(self._taken_t + 0.005, onset - MARGIN_S), audio.t)
        if len(times):
            self._blocks.append((times, frames))
            self._taken_t = times[-1]
        long_s, paused_s = audio.t - onset, audio.t - (self._said[-1].end_t or audio.t)
        is_over = not now and (paused_s >= PAUSE_S or long_s >= ANY_PAUSE_AFTER_S)
        return self.cut() if is_over or long_s >= LONGEST_S else []

    def cut(self, before_t: float = math.inf) -> list[Phrase]:
        """The utterances that began before then. The next speaker's are kept whole for a later phrase."""
        said, later = ([each for each in self._said if (each.onset < before_t) == is_so] for is_so in (True, False))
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
        phrases, turns = [], _turns(said)
        for index, turn in enumerate(turns):
            onset, end_t = max(turn[0].onset, began_t), min(turn[-1].end_t or math.inf, self._cut_t)
            before = (turns[index - 1][-1].end_t or 0) if index else -math.inf
            after = turns[index + 1][0].onset if index + 1 < len(turns) else math.inf if turn[-1].end_t else end_t
            inside = (times >= max(onset - MARGIN_S, before)) & (times < min(end_t + MARGIN_S, after))
            person = next((each.speaker for each in turn if each.speaker is not None), None)
            if end_t - onset >= SHORTEST_S and inside.sum() > 2:
                phrases.append(Phrase(onset, float(end_t), person, frames[inside, MEL], self._played_t > onset))
        return phrases


def _turns(said: list[Utterance]) -> list[list[Utterance]]:
    """Speech that was given to nobody goes with its neighbours, unless it is clearly from off screen."""
    turns: list[list[Utterance]] = []
    for each in said:
        if not turns or len({one.speaker for one in (*turns[-1], each) if one.speaker or one.is_off_screen}) > 1:
            turns.append([])
        turns[-1].append(each)
    return turns
