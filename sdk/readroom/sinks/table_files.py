"""Describes the columns of a table, and writes its rows as they come, to CSV or to parquet."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

Row = list[Any]
"""Holds a plain value for each column, and None for what is unknown."""
WriteRows = Callable[[Sequence[Row]], None]
BATCH_CELLS = 200_000  # beyond this, waiting rows are packed into Arrow's smaller arrays
ROW_GROUP_BYTES = 16 << 20  # the writer keeps a description of every group, so groups must not be small
ARROW_TYPES = {"int": "int64", "id": "int64", "float": "float64", "point": "float32", "bool": "bool", "text": "string"}
FORMULA_STARTS = ("=", "+", "-", "@")


class Column(NamedTuple):
    """Describes one column of a table."""

    name: str
    unit: str
    kind: Literal["int", "id", "float", "point", "bool", "text"] = "float"
    """An "id" is a whole number that may be unknown, and a "point" is a float of single precision."""


def escape_formula(text: str) -> str:
    """Returns text for a CSV cell, with an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


@contextmanager
def _csv(path: Path, columns: Sequence[Column]) -> Iterator[WriteRows]:
    """Yields a function that appends rows to a new CSV file."""

    def write(rows: Sequence[Row]) -> None:
        writer.writerows([escape_formula(each) if isinstance(each, str) else each for each in row] for row in rows)

    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(column.name for column in columns)
        yield write


@contextmanager
def _parquet(path: Path, columns: Sequence[Column]) -> Iterator[WriteRows]:
    """Yields a function that appends rows to a new parquet file."""
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema(
        pyarrow.field(each.name, ARROW_TYPES[each.kind], metadata={"unit": each.unit}) for each in columns
    )
    waiting: list[Row] = []
    batches: list[Any] = []

    def flush(min_bytes: int) -> None:
        if waiting:
            cells = [pyarrow.array(values, kind) for values, kind in zip(zip(*waiting), schema.types)]
            batches.append(pyarrow.record_batch(cells, schema=schema))
            waiting.clear()
        if batches and sum(batch.nbytes for batch in batches) >= min_bytes:
            writer.write_table(pyarrow.Table.from_batches(batches))
            batches.clear()

    def write(rows: Sequence[Row]) -> None:
        waiting.extend(rows)
        if len(waiting) * len(columns) >= BATCH_CELLS:
            flush(ROW_GROUP_BYTES)

    texts = [each.name for each in columns if each.kind == "text"]
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=texts) as writer:
        yield write
        flush(0)


FORMATS: dict[str, Callable[[Path, Sequence[Column]], AbstractContextManager[WriteRows]]] = {
    "csv": _csv,
    "parquet": _parquet,
}
