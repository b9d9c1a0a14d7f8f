"""Reads a table of `path,label,subject`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.tables import Row, locate, plain, read_rows

COLUMNS = ("path", "label", "subject")


@dataclass(frozen=True)
class LabelledClip:
    """Holds a clip's path, its label, and a name for the person in it."""

    path: Path
    label: str
    subject: str


def read_labels(table: Path, columns: Sequence[str]) -> Iterator[Row]:
    """Yields a table's rows, but for any that repeats another's clip, label and subject in whatever spelling."""

    def identity(row: Row) -> object:
        path, label, subject = map(row.text, COLUMNS)
        return path and (locate(table.parent, path), plain(label), whole_number(subject))

    return read_rows(table, columns, identity)


def read_table(table: Path) -> tuple[list[LabelledClip], list[str]]:
    """Returns the clips, and a line for each row that was skipped. Paths in the table are relative to it."""
    clips: dict[Path, LabelledClip] = {}
    skipped = []
    for row in read_labels(table, COLUMNS):
        path, label, subject = map(row.text, COLUMNS)
        if missing := [name for name in COLUMNS if not row.text(name)]:
            skipped.append(f"{row.place}: no {' or '.join(missing)}")
            continue
        clip = LabelledClip(locate(table.parent, path), plain(label), whole_number(subject))
        if clips.setdefault(clip.path, clip) != clip:
            raise InputError(f"{row.place}: {path} is listed twice, with another label or subject")
    return list(clips.values()), skipped


def whole_number(text: str) -> str:
    """Returns a subject's name, with 01 and 1.0 both written as 1.

    A spreadsheet turns one into the other, and one person under two names would leak from training into the test.
    """
    number = re.fullmatch(r"0*(\d+?)([.,]0+)?", plain(text))
    return number[1] if number else plain(text)
