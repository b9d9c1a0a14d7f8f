"""What the benchmarks share: the data folder, and the form of a result."""

import csv
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from readroom.core.emitter import Emitter
from readroom.core.items import Frame, Item, Sound
from readroom.core.options import Options
from readroom.core.rates import LEVELS, Rates
from readroom.core.state import People
from readroom.core.trace import Trace
from readroom.drivers.replay import steps
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.events import Event

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("READROOM_DATA", ROOT.parent / "shared" / "data"))
CLIPS = DATA / "clips"


class Runner:
    """The replay driver, with the state after every step in view."""

    def __init__(self, rates: Rates = LEVELS[0], **options: Any) -> None:
        self.rates = rates
        self._plan = Plan.of(Options.of(options))
        self.types = self._plan.types
        self._models = Models(self._plan)
        self._models.prepare(self._plan)

    def steps(
        self, pieces: Iterable[Frame | Sound], trace: Trace | None = None
    ) -> Iterator[tuple[Item | None, list[Event], People]]:
        engine = self._models.engine(self._plan, Emitter(self._plan.types), trace)
        engine.schedule.rates = self.rates
        for item, events in steps(engine, pieces):
            yield item, events, engine.people
        yield None, engine.finish(), People()

    def events(self, pieces: Iterable[Frame | Sound]) -> list[Event]:
        return [event for _, events, _ in self.steps(pieces) for event in events]

    def frames(self, pieces: Iterable[Frame | Sound]) -> list[tuple[float, People]]:
        return [(item.t, people) for item, _, people in self.steps(pieces) if isinstance(item, Frame)]


@dataclass
class Tally:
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
    """A third of the people in the talking video, on whom no threshold was set."""
    return zlib.crc32(subject.encode()) % 3 == 0


def labelled(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def spans(events: Sequence[Event], kind: str) -> list[tuple[float, float]]:
    onsets = {event.id: event.onset for event in events if event.type == kind and event.phase == "start"}
    return [(onsets[event.id], event.onset) for event in events if event.type == kind and event.phase == "end"]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name: str, text: str) -> None:
    """Prints a result and, with READROOM_PUBLISH=1, puts it between its markers in docs/measurements.md."""
    print(f"\n{name}\n{text}", flush=True)
    if os.environ.get("READROOM_PUBLISH"):
        path, opening, closing = ROOT / "docs" / "measurements.md", f"<!-- {name} -->\n", f"<!-- /{name} -->"
        before, rest = path.read_text().split(opening)
        path.write_text(f"{before}{opening}{text}\n{closing}{rest.split(closing)[1]}")
