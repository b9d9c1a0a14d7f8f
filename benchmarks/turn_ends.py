"""Measures `turn_end` beside a plain timeout, on real turns spoken to a voice agent."""

import itertools
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from readroom.conversation import turn_taking
from readroom.conversation.turn_taking import Ending, TurnEndTuning
from readroom.core.items import Sound
from readroom.sources.framer import HOP_S, RATE_HZ
from readroom.training.extract import read_sound
from testbed.shared_data import DATA, Runner, labelled, publish, spans, table

FOLDER = DATA / "sound/pauses"
TIMEOUTS_S = (0.6, 0.7, 0.8, 1.0)
SENSITIVITIES = (0.6, 0.5, 0.4, 0.3)
FOLDS = 5
CANDIDATES = list(itertools.product(np.arange(6, 17) / 20, np.arange(8, 18) / 10))  # the shortest and longest pause
EARLY_S = 0.5  # speech that is heard to stop this much before a labelled pause is taken as that pause
LATE_S = 0.8  # or this much after its start


class Pause(NamedTuple):
    """Holds one labelled pause, and what smart-turn made of the speech before it."""

    turn: str
    is_end: bool
    length_s: float
    """The time between detected speech. It is infinite at the end of a turn, and 0 for a hold too short to detect."""
    finality: float


def pauses() -> Iterator[Pause]:
    """Yields every pause. No turn is ended, so that one run gives the finality of each for every method."""
    runner = Runner(
        cues=["speech", "turn_end"], tuning={"turn_end": {"shortest_pause_s": 3600, "longest_pause_s": 3600}}
    )
    for path, rows in itertools.groupby(labelled(FOLDER), lambda row: row["path"]):
        endings: list[Ending] = []
        with patch.object(turn_taking, "Ending", _noting(endings)):
            sound = np.pad(read_sound(FOLDER / path), (0, RATE_HZ))
            heard = spans(runner.events([Sound(0.0, sound, RATE_HZ)]), "speech")
        stops = [(a[1], b[0] - a[1], x.finality) for a, b, x in zip(heard, [*heard[1:], (np.inf, 0)], endings)]
        for row in rows:
            start, is_end = float(row["pause_start"]), row["label"] == "eot"
            near = [each for each in stops if start - EARLY_S < each[0] < min(float(row["pause_end"]), start + LATE_S)]
            if near:
                yield Pause(path, is_end, *near[-1][1:])
            elif not is_end:
                yield Pause(path, False, 0.0, 0.0)


def _noting(endings: list[Ending]) -> Callable[..., Ending]:
    """Returns a stand-in for `Ending` that also keeps each one."""

    def noted(*arguments: Any) -> Ending:
        endings.append(Ending(*arguments))
        return endings[-1]

    return noted


def waited_s(found: Sequence[Pause], tuning: TurnEndTuning) -> list[float]:
    """Returns the wait at each pause, rounded up to the hop at whose end it is decided."""
    return [math.ceil(tuning.pause_needed_s(each.finality) / HOP_S - 1e-6) * HOP_S for each in found]


def score(found: Sequence[Pause], waits_s: Sequence[float]) -> tuple[int, float]:
    """Returns how many holds are cut, and the mean delay at the ends."""
    cuts = sum(each.length_s >= wait for each, wait in zip(found, waits_s) if not each.is_end)
    return cuts, float(np.mean([wait for each, wait in zip(found, waits_s) if each.is_end]))


def between(shortest_s: float, longest_s: float) -> TurnEndTuning:
    """Returns a tuning with these limits."""
    return TurnEndTuning(shortest_pause_s=shortest_s, longest_pause_s=longest_s)


def fitted(found: Sequence[Pause]) -> TurnEndTuning:
    """Returns the quickest tuning that cuts no more holds than the timeout of 0.8 s."""
    most = score(found, waited_s(found, between(0.8, 0.8)))[0]
    scored = ((score(found, waited_s(found, each := between(*pair))), each) for pair in CANDIDATES)
    return min(scored, key=lambda each: (each[0][0] > most, each[0][1]))[1]


def cross_validated(found: Sequence[Pause]) -> list[float]:
    """Returns the wait at each pause, by a tuning that was fitted on other folds' turns."""
    folds = [zlib.crc32(each.turn.encode()) % FOLDS for each in found]
    tunings = [fitted([each for each, fold in zip(found, folds) if fold != left]) for left in range(FOLDS)]
    return [waited_s([each], tunings[fold])[0] for each, fold in zip(found, folds)]


def report(found: Sequence[Pause]) -> str:
    """Returns the table of every method."""

    def row(title: str, waits_s: Sequence[float]) -> list[str]:
        cells = []
        for language in ("", "en", "hi"):
            cuts, delay_s = score(*zip(*(each for each in zip(found, waits_s) if each[0].turn.startswith(language))))
            cells.append(f"{cuts}, {delay_s:.2f} s")
        return [title, *cells]

    rows = [row(f"Timeout of {each} s", waited_s(found, between(each, each))) for each in TIMEOUTS_S]
    for each in SENSITIVITIES:
        rows.append(row(f"`turn_end`, sensitivity {each}", waited_s(found, TurnEndTuning(sensitivity=each))))
    rows.append(row("`turn_end`, from 0.4 to 1.2 s", waited_s(found, between(0.4, 1.2))))
    rows.append(row("**Cross-validated**", cross_validated(found)))
    ends = sum(each.is_end for each in found)
    text = table(["Holds cut, and mean delay", "All", "English", "Hindi"], rows)
    return f"{text}\n\nOf {len(found) - ends} holds and {ends} ends."


if __name__ == "__main__":
    publish("turn ends", report(list(pauses())))
