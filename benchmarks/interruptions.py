"""Measures how speech is heard over the host's playback, in measured rooms and on real devices."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from readroom.core.events import Event, Transcript
from readroom.core.numeric import Floats
from readroom.sources.framer import RATE_HZ
from testbed.echo_scenes import SAID_S, Scene, blocks, events_of, onset_of, scenes, sound_of, with_slip
from testbed.shared_data import DATA, Runner, publish, table

SCENES = 48
WITHIN_S = 0.6  # an interruption is prompt if it is reported this soon
RINGS_S = 1.0  # one that is reported this long after the words is still theirs
TRANSCRIBED_SCENES = 16
FAULTY_SCENES = 4
FAULTS = {  # how far the echo slips 4 s in, and how wrong the playback's stamp is, in seconds
    "An underrun of 0.08 s": (0.08, 0.0),
    "An underrun of 0.5 s": (0.5, 0.0),
    "An underrun of 2 s": (2.0, 0.0),
    "0.3 s of the microphone's samples lost": (-0.3, 0.0),
    "Playback stamped 1 s late": (0.0, 1.0),
    "Playback on another clock": (0.0, 1.8e9),
}
FOLDER = DATA / "sound/echo"


class Outcome(NamedTuple):
    """Holds how soon each real interruption of a scene was found, and how many false ones came in how long."""

    delays_s: list[float]
    false: int
    host_alone_s: float


def times_of(events: Sequence[Event]) -> list[float]:
    return [event.t for event in events if event.type == "interruption"]


def outcome_of(runner: Runner, scene: Scene) -> Outcome:
    found = times_of(runner.events(blocks(scene.echo + scene.said, scene.played)))
    during = [[t - onset for t in found if 0 <= t - onset <= SAID_S + RINGS_S] for onset in scene.onsets]
    alone_s = len(scene.played) / RATE_HZ - len(scene.onsets) * (SAID_S + RINGS_S)
    return Outcome([min(each, default=np.inf) for each in during], len(found) - sum(map(len, during)), alone_s)


def row(title: str, outcomes: Sequence[Outcome]) -> list[object]:
    """Returns a row of the table, with the upper end of a 95% Poisson interval for the false interruptions."""
    delays = np.concatenate([each.delays_s for each in outcomes])
    false, minutes = sum(each.false for each in outcomes), sum(each.host_alone_s for each in outcomes) / 60
    most = chi2.ppf(0.975, 2 * false + 2) / 2
    return [
        title,
        len(delays),
        f"{np.mean(delays <= WITHIN_S):.0%}",
        f"{np.mean(np.isfinite(delays)):.0%}",
        f"{np.median(delays):.2f} s",
        f"{false} in {minutes:.1f} min (at most {10 * most / minutes:.1f} in ten)",
    ]


def in_rooms(held_out: bool = True, count: int = SCENES) -> list[list[object]]:
    """Returns the table's rows for all scenes, and for those with the loudest echo."""
    runner = Runner(cues=["interruption"])
    done = [(scene.echo_louder_db, outcome_of(runner, scene)) for scene in scenes(count, held_out)]
    loud = [outcome for louder_db, outcome in done if louder_db == 10]
    return [row("All", [outcome for _, outcome in done]), row("Echo 10 dB louder", loud)]


def on_devices() -> list[list[str]]:
    """Returns a row for each recorded pair. The real double talk's onset is model-labelled, from the levels."""
    runner, rows = Runner(cues=["interruption"]), []
    pairs = [("farend_singletalk", "never"), ("doubletalk", "from 4.2 s"), ("nearend_singletalk", "with no playback")]
    cases = [(f"Real, `{name}`", f"{name}_mic", f"{name}_lpb", speaks) for name, speaks in pairs]
    for path in sorted(FOLDER.glob("nearend_speech_*")):
        number, speaks = path.stem.split("_")[-1], f"from {onset_of(sound_of(path)) / RATE_HZ:.1f} s"
        cases.append((f"Synthetic, {number}", f"nearend_mic_fileid_{number}", f"farend_speech_fileid_{number}", speaks))
    for title, heard, played, speaks in cases:
        found = times_of(runner.events(blocks(*(sound_of(FOLDER / f"{name}.flac") for name in (heard, played)))))
        rows.append([title, speaks, ", ".join(f"{t:.1f} s" for t in found) or "none"])
    return rows


def after_faults(held_out: bool = True, count: int = FAULTY_SCENES) -> list[list[object]]:
    """Returns a row for each fault of timing. The person speaks once, from 8 s in at the earliest."""
    rows: list[list[object]] = []
    for title, (slip_s, clock_error_s) in FAULTS.items():
        false_turns = false_interruptions = heard = 0
        for scene in scenes(count, held_out, seconds=16):
            onset = scene.onsets[1]
            said = np.where(np.arange(len(scene.said)) >= onset * RATE_HZ, scene.said, 0)
            events = events_of(with_slip(scene.echo, 4.0, slip_s) + said, scene.played, clock_error_s)
            theirs = [each for each in events if -0.2 <= each.onset - 1 - onset <= SAID_S + RINGS_S]
            false = [each.type for each in events if each not in theirs]
            false_turns += false.count("turn")
            false_interruptions += false.count("interruption")
            heard += any(each.type == "interruption" for each in theirs)
        rows.append([title, count, false_turns, false_interruptions, heard])
    return rows


def words_kept(held_out: bool = True, count: int = TRANSCRIBED_SCENES) -> str:
    """Returns a sentence on how many words are transcribed as they are with the loudspeaker off."""
    runner, kept, total = Runner(cues=["transcript"]), 0, 0

    def words(heard: Floats, played: Floats | None) -> list[str]:
        texts = (each.text for each in runner.events(blocks(heard, played)) if isinstance(each, Transcript))
        return ["".join(filter(str.isalnum, word)) for word in " ".join(texts).lower().split()]

    for scene in scenes(count, held_out):
        alone, over = words(scene.said, None), words(scene.echo + scene.said, scene.played)
        kept += sum(each.size for each in SequenceMatcher(None, alone, over).get_matching_blocks())
        total += len(alone)
    return (
        f"Of {total} words that are transcribed with the loudspeaker off, {kept / total:.0%} are the same with it on."
    )


if __name__ == "__main__":
    header = ["Scenes", "Interruptions", f"Within {WITHIN_S} s", "At all", "Median delay", "False"]
    publish("rooms", f"{table(header, in_rooms())}\n\n{words_kept()}")
    publish("devices", table(["Pair", "The person speaks", "`interruption` at"], on_devices()))
    header = ["Fault", "Scenes", "False turns", "False interruptions", "The person is heard afterwards"]
    publish("echo-faults", table(header, after_faults()))
