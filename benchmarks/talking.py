"""Counts every cue's events on people who only talk to a camera, against the model-made talking_labels.csv."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
from scipy.stats import chi2

from readroom import Event
from readroom.core.items import Frame, Sound
from readroom.sources.media_file import MediaFile
from testbed.shared_data import DATA, Runner, is_held_out, labelled, publish, table

FOLDER = DATA / "video/talking"
SLACK_S = 0.3
GESTURES = ("wave", "clap", "thumbs_up", "thumbs_down", "point", "hand_raised")
LABELLED = ("yes_no", "smile", "frown", "brow_raise", "eyes_closed", "hand_on_face", "arms_crossed", "shrug", "lean_in")
UNLABELLED = ("nod", "head_shake", "blink", "eye_contact", "disengaging", "proximity", "presence")
Pieces = Iterable[Frame | Sound]


def mirrored_and_small(pieces: Pieces) -> Iterator[Frame | Sound]:
    """Yields a clip with its pictures mirrored and about half the size."""
    for piece in pieces:
        if isinstance(piece, Frame) and piece.bgr is not None:
            small = cv2.resize(cv2.flip(piece.bgr, 1), None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA)
            piece = Frame.of(small, piece.t)
        yield piece


def dark_and_slow(pieces: Pieces) -> Iterator[Frame | Sound]:
    """Yields a clip with its pictures at 30% of their brightness, and about 15 a second."""
    shown_t = -math.inf
    for piece in pieces:
        if not isinstance(piece, Frame) or piece.bgr is None:
            yield piece
        elif piece.t - shown_t >= 0.06:
            shown_t = piece.t
            yield Frame.of(cv2.convertScaleAbs(piece.bgr, alpha=0.3), piece.t)


@dataclass
class Counts:
    """Holds, for each cue, its events and the false ones among them, and its labels and those that were found."""

    hours: float = 0.0
    events: Counter[str] = field(default_factory=Counter)
    false: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)

    def add(self, events: list[Event], labels: list[tuple[str, float, float]], seconds: float) -> None:
        """Counts one clip. An event is true if it overlaps a label of its own cue."""
        ends, found = {event.id: event.onset for event in events if event.phase == "end"}, set()
        for event in (each for each in events if each.phase != "end"):
            name, until = getattr(event, "level", event.type), ends.get(event.id, event.t)
            met = {x for x in labels if x[0] == name and x[1] - SLACK_S <= until and event.onset <= x[2] + SLACK_S}
            found |= met
            self.events[name] += 1
            self.false[name] += not met
        self.hours += seconds / 3600
        self.labels.update(label[0] for label in labels)
        self.found.update(label[0] for label in found)


def measure(change: Callable[[Pieces], Pieces] = iter) -> tuple[Counts, Counts]:
    """Returns the counts of everyone, and of the held-out people alone, after `change` has altered each clip."""
    labels = defaultdict(list)
    with Path(__file__).with_name("talking_labels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            labels[row["path"]].append((row["cue"], float(row["start_s"]), float(row["end_s"])))
    runner, everyone, held_out = Runner(cues_only=True), Counts(), Counts()
    for row in labelled(FOLDER):
        events = runner.events(change(MediaFile(FOLDER / row["path"])))
        for counts in (everyone, held_out) if is_held_out(row["subject"]) else (everyone,):
            counts.add(events, labels[row["path"]], events[-1].t if events else 0)
    return everyone, held_out


def rate(count: int, hours: float) -> str:
    """Returns the rate an hour in words, with the 95% interval of a Poisson count."""
    low, high = chi2.ppf(0.025, 2 * count) / 2 if count else 0, chi2.ppf(0.975, 2 * count + 2) / 2
    return f"{count / hours:.0f} ({low / hours:.0f} to {high / hours:.0f})"


def main() -> None:
    everyone, held_out = measure()
    changed = [measure(change)[0] for change in (mirrored_and_small, dark_and_slow)]

    def row(title: str, *cues: str) -> list[object]:
        def total(counter: Counter[str]) -> int:
            return sum(counter[cue] for cue in cues)

        found = f"{total(everyone.found)} of {total(everyone.labels)}" if total(everyone.labels) else "none there"
        false = total(everyone.false)
        others = [f"{total(each.false) / each.hours:.0f}" for each in (held_out, *changed)]
        if cues == ("eyes_closed",):  # its rule for talkers was made with everyone's mistakes in view
            others[0] = "none"
        return [title, found, total(everyone.events), false, rate(false, everyone.hours), *others]

    header = ["Cue", "Found", "Events", "False", "False an hour", "Held out", "Mirrored, small", "Dark, 15 fps"]
    rows = [row(f"`{cue}`", cue) for cue in GESTURES] + [row("**Those six together**", *GESTURES)]
    text = table(header, rows + [row(f"`{cue}`", cue) for cue in LABELLED])
    text += f"\n\nIn {60 * everyone.hours:.1f} minutes, of which {60 * held_out.hours:.1f} are held out."
    publish("talking", text)
    rows = [
        [f"`{cue}`", everyone.events[cue], rate(everyone.events[cue], everyone.hours)]
        + [f"{each.events[cue] / each.hours:.0f}" for each in (held_out, *changed)]
        for cue in UNLABELLED
    ]
    publish("unlabelled", table(["Cue", "Events", "An hour", *header[5:]], rows))


if __name__ == "__main__":
    main()
