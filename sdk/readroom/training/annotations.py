"""Reads what a corpus says about its clips beyond one label: people's votes, or the intensity that was asked for."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from readroom.core.errors import InputError
from readroom.datasets.tables import Row, read_rows
from readroom.training.examples import Example

OWN_VOTES = 2  # for the corpus's own label, which knows the rare classes better than a glance does
MIN_KNOWN_SHARE = 0.3  # of the votes must be for labels that are trained


def with_votes(examples: Sequence[Example], table: Path, label_for: Callable[[str], str | None]) -> list[Example]:
    """Returns the examples with their votes, each relabelled by the majority.

    A clip that has no row, or shows none of the labels, is left out.
    """
    rows, voted = _by_name(table, "path"), []
    for each in examples:
        if each.name not in rows:
            continue
        counts = _counts(rows[each.name])
        votes = Counter[str]()
        for name, count in counts.items():
            if label := label_for(name):
                votes[label] += count
        if votes.total() > MIN_KNOWN_SHARE * sum(counts.values()):
            winner, total = votes.most_common(1)[0][0], sum(counts.values()) + OWN_VOTES
            votes[each.label] += OWN_VOTES
            voted.append(replace(each, label=winner, votes={label: count / total for label, count in votes.items()}))
    return voted


def with_intensity(examples: Sequence[Example], table: Path, by_level: Mapping[str, float]) -> list[Example]:
    """Returns the examples with the intensity that `by_level` gives the table's `level` column."""
    levels = {name: row.text("level") for name, row in _by_name(table, "path", "level").items()}
    return [replace(each, intensity=by_level.get(levels.get(each.name, ""), 0.0)) for each in examples]


def _by_name(table: Path, *columns: str) -> dict[str, Row]:
    return {PurePosixPath(row.text("path").replace("\\", "/")).stem: row for row in read_rows(table, columns)}


def _counts(row: Row) -> dict[str, int]:
    written = {name: row.text(name) or "0" for name in row.cells if name != "path"}
    if not all(text.isdecimal() for text in written.values()):
        raise InputError(f"{row.place}: votes must be whole numbers")
    return {name: int(text) for name, text in written.items()}
