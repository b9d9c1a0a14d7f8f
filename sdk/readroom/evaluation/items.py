"""Defines a benchmark: its items, where its files are, and how a reply is read and scored."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.tables import locate, plain
from readroom.evaluation.metrics import ACCURACY, Labels, Metric

ANSWER_WRAPPERS = (r"\\boxed\{(.*?)\}", r"\[(.*?)\]", r"<answer>(.*?)</answer>")
MOST_NAMES_LISTED = 8


@dataclass(frozen=True)
class Ask:
    """Holds all of an item that a solver may see, apart from the media."""

    kind: str
    """`emotion`, `sentiment`, `question` for anything in words, or another task's name, such as `humour`."""
    question: str
    options: tuple[str, ...] = ()
    several: bool = False
    """Whether more than one option may be right."""
    words: str | None = None
    """The transcript, if the benchmark gives one."""
    earlier: tuple[str, ...] = ()
    """The utterances that came before this one."""


@dataclass(frozen=True)
class Item:
    """Holds one question of a benchmark, with its media and its true answer."""

    id: str
    task: str
    ask: Ask
    truth: Labels
    media: tuple[Path | bytes, ...] = ()
    """Files or their bytes. The picture comes from the first that has one, and so does the sound."""
    source: str = ""
    """The data set that it comes from."""
    letters: tuple[str, ...] = ()
    """The options' letters, where it is those that are scored."""
    person: Mapping[str, str] = field(default_factory=dict)
    """The sex, age and ethnicity of the person shown, as far as the data states them."""
    refusal: str | None = None
    """The reason why its media may not be opened, if there is one."""

    @property
    def choices(self) -> Labels:
        """The labels that an answer may have: the options' letters if those are scored, or else their texts."""
        return self.letters or tuple(map(plain, self.ask.options))


@dataclass(frozen=True)
class Data:
    """Locates a benchmark's annotation files and clips."""

    path: Path
    media: Path | None = None
    allow_outside: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    with_bytes: bool = True
    """Whether media that a table holds inside it is read. It is not while items are only counted."""

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def clips(self, *written: str, under: Sequence[Path] = ()) -> tuple[tuple[Path, ...], str | None]:
        """Returns the paths of the clips that an annotation names, and the reason if they are refused.

        Each is sought in the media folder or, without one, in the folders `under` and then beside the annotations. A
        path that leaves those is refused. A symbolic link inside them is followed, since the user put it there.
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
        """Returns the annotation file that the user named, or else the files of the first pattern that matches any."""
        if self.path.is_file():
            return [self.path]
        for pattern in patterns:
            any_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
            if found := sorted(each for each in self.path.glob(any_case) if not each.name.startswith(".")):
                return found
        raise self.wrong_layout(expected)

    def wrong_layout(self, expected: str) -> InputError:
        """Returns an error that says what the folder should hold, and what it does hold."""
        names = sorted(each.name for each in self.path.iterdir()) if self.path.is_dir() else [self.path.name]
        found = ", ".join(names[:MOST_NAMES_LISTED])
        if len(names) > MOST_NAMES_LISTED:
            found += f" and {len(names) - MOST_NAMES_LISTED} more"
        return InputError(f"{self.path}: expected {expected}; found {found or 'nothing'}")


@dataclass(frozen=True)
class Benchmark:
    """Holds a benchmark's loader and its rules of scoring."""

    title: str
    items: Callable[[Data], Iterator[Item | str]]
    """Yields the items, and for each row that was skipped a text that says why."""
    metrics: Callable[[str], Sequence[Metric]] = lambda task: [ACCURACY]
    """Returns a task's metrics, of which the first is its score."""
    parse: Callable[[str, Item], Labels] = lambda reply, item: named_options(reply, item.ask.options, item.ask.several)
    """Reads the answer out of a model's raw reply."""
    overall: str | None = None
    """The name of a group of every task, known to us or not."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Tasks that are reported together."""
    pools: bool = False
    """Whether a group is scored over all of its items, and not as the mean of its tasks."""
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Other models' published scores, by task or group and then by model."""
    unofficial: Callable[[str], bool] = lambda task: False
    notes: Sequence[str] = ()
    hears_words: bool = True
    """False where words can't help: the clips are silent, or everyone says the same."""

    def groups_of(self, tasks: Collection[str]) -> dict[str, list[str]]:
        """Returns the groups that hold any of these tasks, each with the ones that it holds."""
        found = {self.overall: sorted(tasks)} if self.overall else {}
        found |= {name: [task for task in members if task in tasks] for name, members in self.groups.items()}
        return {name: members for name, members in found.items() if members}


def unwrapped(reply: str) -> str:
    """Returns, in lower case, the part of a reply in `\\boxed{}`, brackets or answer tags, or else all of it."""
    found = (re.search(pattern, reply, re.DOTALL | re.IGNORECASE) for pattern in ANSWER_WRAPPERS)
    return plain(next((each[1] for each in found if each), reply))


def named_options(reply: str, options: Sequence[str], several: bool) -> tuple[str, ...]:
    """Returns the options that a reply names by text or letter. Naming two where one is wanted names none."""
    text, choices = unwrapped(reply), [plain(each) for each in options]
    if exact := [each for each in choices if each in (plain(reply), text, text.strip(" .\"'"))]:
        return (exact[0],)
    letter = re.fullmatch(r"(?:the |best |correct |answer|is|option|[ :(])*([a-z])(?:[.):].*)?", text)
    if letter and ord(letter[1]) - ord("a") < len(choices):
        return (choices[ord(letter[1]) - ord("a")],)
    found = []
    for choice in sorted(choices, key=len, reverse=True):  # so that "weak negative" is not also "negative"
        text, count = re.subn(rf"(?<!\w){re.escape(choice)}(?!\w)", " ", text)
        if count:
            found.append(choice)
    return tuple(sorted(found)) if several or len(found) == 1 else ()
