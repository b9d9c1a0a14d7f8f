"""Reads tables as people save them: CSV with any separator, encoding or title, JSON, JSON Lines and parquet."""

import codecs
import csv
import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from readroom.core import extras
from readroom.core.errors import InputError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows
LONGEST_CELL = 1 << 24


class Row(NamedTuple):
    place: str
    """The file, and the line or item."""
    cells: dict[str, Any]
    """By `key`. Empty for a line that could not be read."""

    def text(self, name: str) -> str:
        value = self.cells.get(key(name))
        return "" if value is None else str(value).strip()


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\0", "").split()).lower()


def key(name: str) -> str:
    """`Question ID`, `question_id` and `QUESTION-ID` are one column."""
    return re.sub(r"[ _-]+", "_", plain(name))


def read_rows(path: Path, needed: Sequence[str], without: Collection[str] = ()) -> Iterator[Row]:
    """Streams them, except from a JSON array. `without` names parquet columns that are not worth reading."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if start.startswith(b"PK"):
            raise InputError(f"{path}: a spreadsheet or an archive; save the table as CSV")
        if start.startswith(b"PAR1"):
            yield from _with_keys(path, needed, _parquet(path, without))
            return
        with path.open(encoding=_encoding(path, start), errors="replace") as text:
            is_json = re.match(r'\s*(\[\s*[{\]]|\{\s*")', text.read(4096)) or path.suffix.lower() in (".json", ".jsonl")
            text.seek(0)
            yield from _with_keys(path, needed, _json(path, text)) if is_json else _delimited(path, text, needed)
    except OSError as error:
        raise InputError(f"{path}: can't be read ({error.strerror or error})") from None


def _encoding(path: Path, start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    with suppress(UnicodeDecodeError), path.open(encoding="utf-8") as text:
        while text.read(1 << 20):
            pass
        return "utf-8-sig"
    # What Excel writes in western Europe and the Americas. JSON is always UTF-8, however damaged.
    return "utf-8-sig" if path.suffix.lower() in (".json", ".jsonl") else "cp1252"


def _delimited(path: Path, text: IO[str], needed: Sequence[str]) -> Iterator[Row]:
    """By the separator that reveals the header."""
    wanted = set(map(key, needed))
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    for separator in SEPARATORS:
        text.seek(0)
        reader = csv.reader((line.replace("\0", "") for line in text), delimiter=separator, skipinitialspace=True)
        try:
            header = next(
                (each for row in islice(reader, HEADER_WITHIN) if wanted <= set(each := [*map(key, row)])), None
            )
            if header is None:
                continue
            if repeated := [name for name in sorted(wanted) if header.count(name) > 1]:
                raise InputError(f"{path}, line {reader.line_num}: two columns are named {repeated[0]}; rename one")
            for row in reader:
                if any(map(str.strip, row)) and [*map(key, row)] != header:
                    yield Row(f"{path}, line {reader.line_num}", dict(zip(header, row)))
            return
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: not CSV ({error})") from None
    text.seek(0)
    first = next((line.strip() for line in text if line.strip()), "")[:80]
    raise InputError(f"{path}: expected a header with the columns {', '.join(needed)}; the file begins {first!r}")


def _json(path: Path, text: IO[str]) -> Iterator[tuple[str, Any]]:
    is_array = text.read(4096).lstrip().startswith("[")
    text.seek(0)
    if is_array:
        try:
            yield from ((f"item {number}", each) for number, each in enumerate(json.load(text), 1))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON ({error})") from None
        return
    for number, line in enumerate(text, 1):
        if line := line.strip("\ufeff \t\n"):
            try:
                yield f"line {number}", json.loads(line, strict=False)
            except (ValueError, RecursionError):
                yield f"line {number}", None


def _parquet(path: Path, without: Collection[str]) -> Iterator[tuple[str, Any]]:
    extras.require("parquet", f"{path}: reading parquet")
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            columns = [name for name in file.schema_arrow.names if key(name) not in without]
            batches = file.iter_batches(1000 if without else 1, columns=columns, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"{path}: damaged or cut off ({error}). Download it again.") from None


def _with_keys(path: Path, needed: Sequence[str], records: Iterator[tuple[str, Any]]) -> Iterator[Row]:
    """Some rows may be bad. If the first ones all are, it is the wrong file."""
    rows = (
        Row(f"{path}, {place}", {key(name): value for name, value in each.items()} if isinstance(each, dict) else {})
        for place, each in records
    )
    first = []
    for row in islice(rows, HEADER_WITHIN):
        first.append(row)
        if set(map(key, needed)) <= row.cells.keys():
            yield from first
            yield from rows
            return
    found = ", ".join(next((row.cells for row in first if row.cells), ["no records"]))
    raise InputError(f"{path}: expected records with the keys {', '.join(needed)}; found {found[:200]}")
