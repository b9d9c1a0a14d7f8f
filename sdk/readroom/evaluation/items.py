"""What a benchmark is made of."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.paths import locate
from readroom.datasets.tables import plain
from readroom.evaluation import replies
from readroom.evaluation.metrics import ACCURACY, Labels, Metric


@dataclass(frozen=True)
class Ask:
    """All of an item that a solver may see, beside the media."""

    kind: str
    """`emotion`, `sentiment`, `question` for anything in words, or another task's name, such as `humour`."""
    question: str
    options: tuple[str, ...] = ()
    several: bool = False
    """More than one option may be right."""
    words: str | None = None
    """The transcript, if the benchmark gives one."""
    earlier: tuple[str, ...] = ()
    """What was said before."""


@dataclass(frozen=True)
class Item:
    id: str
    task: str
    ask: Ask
    truth: Labels
    media: tuple[Path | bytes, ...] = ()
    """The picture is taken from the first that has one, and so is the sound."""
    source: str = ""
    """The data set that it comes from."""
    letters: tuple[str, ...] = ()
    """The options' letters, where it is those that are scored."""
    person: Mapping[str, str] = field(default_factory=dict)
    """Their sex, age and ethnicity, as far as the data states them."""
    refusal: str | None = None
    """Why its media may not be opened."""

    @property
    def choices(self) -> Labels:
        return self.letters or tuple(map(plain, self.ask.options))


@dataclass(frozen=True)
class Data:
    """Where a benchmark's files are."""

    path: Path
    media: Path | None = None
    allow_outside: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    with_bytes: bool = True
    """False while items are only counted."""

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def clips(self, *written: str, under: Sequence[Path] = ()) -> tuple[tuple[Path, ...], str | None]:
        """Each is sought in the media folder, or else under those folders and then beside the annotations.

        Also why they are refused, if they are. A link in the folder is followed: it is not the annotations' doing.
        """
        roots, found = [self.media] if self.media else [*under, self.folder], []
        for name in written:
            paths = [locate(root, name) for root in roots]
            found.append(next((path for path in paths if path.is_file()), paths[0]))
            inside = any(found[-1].absolute().is_relative_to(root.absolute()) for root in roots)
            if not self.allow_outside and (".." in name.replace("\\", "/").split("/") or not inside):
                return (), f"{name} is outside the data folder; --allow-outside permits that"
        return tuple(found), None

    def files(self, expected: str, *patterns: str) -> list[Path]:
        """The annotation files: the one named, or those that the first fruitful pattern finds."""
        if self.path.is_file():
            return [self.path]
        for pattern in patterns:
            any_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
            if found := sorted(each for each in self.path.glob(any_case) if not each.name.startswith(".")):
                return found
        raise self.wrong_layout(expected)

    def wrong_layout(self, expected: str) -> InputError:
        names = sorted(each.name for each in self.path.iterdir()) if self.path.is_dir() else [self.path.name]
        found = ", ".join(names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)
        return InputError(f"{self.path}: expected {expected}; found {found or 'nothing'}")


@dataclass(frozen=True)
class Benchmark:
    title: str
    items: Callable[[Data], Iterator[Item | str]]
    """A text says why a row was skipped."""
    metrics: Callable[[str], Sequence[Metric]] = lambda task: [ACCURACY]
    """For a task. The first is the score."""
    parse: Callable[[str, Item], Labels] = lambda reply, item: replies.named(reply, item.ask.options, item.ask.several)
    overall: str | None = None
    """The name of a group of every task, known to us or not."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Tasks that are reported together."""
    pools: bool = False
    """A group's score is over its items, and not the mean of its tasks."""
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """By task or group, then by model."""
    unofficial: Callable[[str], bool] = lambda task: False
    notes: Sequence[str] = ()
    hears_words: bool = True
    """False where words can't help: the clips are silent, or everyone says the same."""

    def groups_of(self, tasks: Collection[str]) -> dict[str, list[str]]:
        """The groups that have any of these tasks, each with those that it has."""
        found = {self.overall: sorted(tasks)} if self.overall else {}
        found |= {name: [task for task in members if task in tasks] for name, members in self.groups.items()}
        return {name: members for name, members in found.items() if members}
