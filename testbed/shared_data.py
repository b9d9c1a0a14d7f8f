"""Finds the shared data, replays it for tests and benchmarks, and prints their results."""

import csv
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from readroom.core.events import Event
from readroom.core.items import Frame, Item, Sound
from readroom.core.options import Options
from readroom.core.rates import LEVELS, Rates
from readroom.core.state import People
from readroom.core.trace import Trace
from readroom.drivers.replay import replay_pieces
from readroom.engine.models import Models
from readroom.engine.plan import Plan

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("READROOM_DATA", ROOT.parent / "shared" / "data"))
CLIPS = DATA / "clips"


class Runner:
    """Replays many inputs with one set of options, and shows the people after every step."""

    def __init__(self, rates: Rates = LEVELS[0], **options: Any) -> None:
        self.rates = rates
        self._plan = Plan.of(Options.of(options))
        self.types = self._plan.types
        self._models = Models(self._plan)
        self._models.prepare(self._plan)

    def steps(
        self, pieces: Iterable[Frame | Sound], trace: Trace | None = None
    ) -> Iterator[tuple[Item | None, list[Event], People]]:
        """Yields each item with the events that it caused and the people after it. The last item is None."""
        run = replay_pieces(self._plan, pieces, self._models, trace=trace)
        run.engine.schedule.rates = self.rates
        return ((step.given, list(step.events), step.people) for step in run)

    def events(self, pieces: Iterable[Frame | Sound]) -> list[Event]:
        return [event for _, events, _ in self.steps(pieces) for event in events]

    def frames(self, pieces: Iterable[Frame | Sound]) -> list[tuple[float, People]]:
        """Returns the time of each frame, and the people in it."""
        return [(item.t, people) for item, _, people in self.steps(pieces) if isinstance(item, Frame)]


@dataclass
class Tally:
    """Counts a detector's hits and mistakes."""

    hits: int = 0
    false: int = 0
    missed: int = 0
    others: int = 0
    minutes: float = 0.0

    def add(self, truth: bool, found: bool, seconds: float = 0.0) -> None:
        self.hits += truth and found
        self.false += found and not truth
        self.missed += truth and not found
        self.others += not truth
        self.minutes += seconds / 60

    @property
    def precision(self) -> float:
        return self.hits / max(self.hits + self.false, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.hits + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(2 * self.hits + self.false + self.missed, 1)


def is_held_out(subject: str) -> bool:
    """Says whether a subject is in the third of the talking video on which no threshold was set."""
    return zlib.crc32(subject.encode()) % 3 == 0


def labelled(folder: Path) -> list[dict[str, str]]:
    """Returns the rows of a folder's labels.csv."""
    with (folder / "labels.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def spans(events: Sequence[Event], kind: str) -> list[tuple[float, float]]:
    """Returns the onset and end of each event of one type."""
    onsets = {event.id: event.onset for event in events if event.type == kind and event.phase == "start"}
    return [(onsets[event.id], event.onset) for event in events if event.type == kind and event.phase == "end"]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name: str, text: str) -> None:
    """Prints a result and, with READROOM_PUBLISH=1, puts it between its markers in docs/measurements.md."""
    print(f"\n{name}\n{text}", flush=True)
    if os.environ.get("READROOM_PUBLISH"):
        path, opening, closing = ROOT / "docs" / "measurements.md", f"<!-- {name} -->\n", f"<!-- /{name} -->"
        before, rest = path.read_text().split(opening)
        path.write_text(f"{before}{opening}{text}\n{closing}{rest.split(closing)[1]}")
