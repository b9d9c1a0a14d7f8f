"""Reads a table that gives a text for each item, such as another model's replies or transcripts."""

import json
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.label_table import whole_number
from readroom.datasets.tables import key, plain, read_rows
from readroom.evaluation.items import Item


class ById:
    """Looks up a table's texts by the id of a benchmark's item."""

    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        """Reads the table. Each row's text is taken from the first of `columns` that it has."""
        self.path, self.skipped, self.used = path, list[str](), 0
        self._texts: dict[str, str | list[str] | None] = {}
        for row in read_rows(path, ("id",)):
            column = next((each for each in columns if key(each) in row.cells), None)
            if not row.text("id") or column is None:
                self.skipped.append(f"{row.place}: no id, or none of {', '.join(columns)}")
                continue
            name, value = _name(row.text("id")), row.cells[key(column)]
            if row.text("task") and not name.startswith(f"{plain(row.text('task'))}/"):
                name = f"{plain(row.text('task'))}/{name}"
            text = [str(each) for each in value] if isinstance(value, list) else row.text(column) or None
            if self._texts.setdefault(name, text) != text:
                raise InputError(
                    f"{row.place}: the id {row.text('id')} is there twice, with another {column}; add a task column"
                )
        if not self._texts:
            raise InputError(
                f"{path}: expected the columns id and {' or '.join(columns)}; {json.dumps(self.skipped[:1])}"
            )

    def find(self, item: Item) -> list[str | list[str] | None]:
        """Returns a list with the item's text, or an empty list if it has no row. An id may leave out the task."""
        whole, task = _name(item.id), plain(item.task)
        names = (whole, f"{task}/{whole}", whole.removeprefix(f"{task}/"))
        found = [self._texts[name] for name in names if name in self._texts][:1]
        self.used += len(found)
        return found


def _name(written: str) -> str:
    """Returns an id in one spelling, whatever a spreadsheet or Windows made of it."""
    return whole_number(written.replace("\\", "/"))
