"""Reads tables as people save them (CSV, JSON, JSON Lines or parquet), and finds the files that they name."""

import csv
import json
import re
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, tee
from pathlib import Path
from typing import IO, Any, NamedTuple

from readroom.core import extras
from readroom.core.errors import InputError, MediaWarning
from readroom.datasets.text import SAVE_AS_UTF8, open_text, read_lines

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
MAX_CELL_CHARS = 1 << 24
# A header may begin with the letters of a signature, but not with the bytes that follow them.
SPREADSHEET_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")
PARQUET_SIGNATURE = re.compile(rb"PAR1[^\s!-~]")
UNNAMEABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # characters that no file system takes


class Row(NamedTuple):
    """Holds one row of a table."""

    place: str
    """The file and the line or item, as an error message names them."""
    cells: dict[str, Any]
    """The values by the `key` of their column. It is empty for a line that could not be read."""
    can_repeat: bool = True
    """False in parquet, where rows may differ only in media that was not read."""

    def text(self, name: str) -> str:
        """Returns a cell as text without outer spaces, or an empty text if the row has no such cell."""
        value = self.cells.get(key(name))
        return "" if value is None else str(value).strip()


def plain(text: str) -> str:
    """Returns text in lower case, with normalised characters and single spaces, for comparing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\0", "").split()).lower()


def key(name: str) -> str:
    """Returns the form of a column's name in which `Question ID`, `question_id` and `QUESTION-ID` are the same."""
    return re.sub(r"[ _-]+", "_", plain(name))


def read_rows(path: Path, needed: Sequence[str], identity: Callable[[Row], object] | None = None) -> Iterator[Row]:
    """Yields the rows of a table, and warns of those that it leaves out as repeats.

    Args:
        path: The table.
        needed: The columns that it must have.
        identity: Returns a value that is equal for rows that repeat each other. By default all cells are compared.

    Raises:
        InputError: If the file can't be read as a table with those columns.
    """
    return (row for _, row in numbered_rows([path], needed, identity=identity))


def numbered_rows(
    paths: Iterable[Path],
    needed: Sequence[str],
    without: Collection[str] = (),
    identity: Callable[[Row], object] | None = None,
) -> Iterator[tuple[int, Row]]:
    """Yields the rows of several tables as `read_rows` does, each with its number from 0.

    A repeat is left out, but uses up its number. `without` names parquet columns that are not worth reading.
    """
    seen, repeats = set[int](), []
    for number, row in enumerate(row for path in paths for row in _rows(path, needed, without)):
        if row.can_repeat and (same := identity(row) if identity else sorted(row.cells.items())):
            if (digest := hash(repr(same))) in seen:
                repeats.append(row.place)
                continue
            seen.add(digest)
        yield number, row
    if repeats:
        message = f"{repeats[0]}: repeats an earlier row, which counts once ({len(repeats)} left out in all)"
        warnings.warn(message, MediaWarning, stacklevel=1)


def _rows(path: Path, needed: Sequence[str], without: Collection[str]) -> Iterator[Row]:
    """Yields all rows of one file, whose format is told by its content."""
    try:
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(SPREADSHEET_SIGNATURES):
            raise InputError(f"{path}: a spreadsheet or an archive; save the table as CSV")
        if PARQUET_SIGNATURE.match(start):
            yield from (row._replace(can_repeat=False) for row in _with_keys(path, needed, _parquet(path, without)))
            return
        # JSON has no \x, so in JSON Lines a byte that is not text costs only its line.
        with open_text(path, "backslashreplace" if path.suffix.lower() == ".jsonl" else "strict") as text:
            is_json = re.match(r'\s*(\[\s*[{\]]|\{\s*")', text.read(4096)) or path.suffix.lower() in (".json", ".jsonl")
            text.seek(0)
            yield from _with_keys(path, needed, _json(path, text)) if is_json else _delimited(path, text, needed)
    except UnicodeError:
        raise InputError(f"{path}: not text in an encoding that can be read; {SAVE_AS_UTF8}") from None
    except (EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged or cut off ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: can't be read ({error.strerror or error})") from None


def _delimited(path: Path, text: IO[str], needed: Sequence[str]) -> Iterator[Row]:
    """Yields the rows of a CSV file, using the first separator with which a header with the needed columns is found."""
    wanted = set(map(key, needed))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
    for separator in SEPARATORS:
        text.seek(0)
        # The extra line makes an open quote in the last row run on, as one in any other row does.
        lines, written = tee(chain((line.replace("\0", "") for line in read_lines(text, path)), ["\n"]))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        header: list[str] = []
        line = 1
        try:
            for index, row in enumerate(reader):
                spanned, keys = list(islice(written, reader.line_num + 1 - line)), [*map(key, row)]
                if not header and wanted <= set(keys):
                    header = keys
                    if repeated := [name for name in sorted(wanted) if header.count(name) > 1]:
                        raise InputError(f"{path}, line {line}: two columns are named {repeated[0]}; rename one")
                if not header and index >= HEADER_WITHIN_ROWS:
                    break
                if header and len(spanned) > 1:  # a cell may hold line breaks, if its quote is properly closed
                    list(csv.reader((re.sub('" +', '"', each) for each in spanned), reader.dialect, strict=True))
                if header and any(keys) and keys != header:
                    yield Row(f"{path}, line {line}", dict(zip(header, row)))
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: a quote is not closed ({error}); close or remove it") from None
        if header:
            return
    text.seek(0)
    first = next((each.strip() for each in read_lines(text, path) if each.strip()), "")[:80]
    raise InputError(f"{path}: expected a header with the columns {', '.join(needed)}; the file begins {first!r}")


def _json(path: Path, text: IO[str]) -> Iterator[tuple[str, Any]]:
    """Yields the place and the value of each item of a JSON array, or of each line. A bad line's value is None."""
    is_array = text.read(4096).lstrip().startswith("[")
    text.seek(0)
    if is_array:
        whole = text.read()
        try:
            yield from ((f"item {number}", each) for number, each in enumerate(json.loads(whole), 1))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON ({error})") from None
        return
    for number, line in enumerate(read_lines(text, path), 1):
        if line := line.strip("\ufeff \t\n"):
            try:
                yield f"line {number}", json.loads(line, strict=False)
            except (ValueError, RecursionError):
                yield f"line {number}", None


def _parquet(path: Path, without: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yields the place and the cells of each row of a parquet file."""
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
    """Turns records into rows. Some may be bad, but if none of the first has the needed keys, it is the wrong file."""
    rows = (
        Row(f"{path}, {place}", {key(name): value for name, value in each.items()} if isinstance(each, dict) else {})
        for place, each in records
    )
    first = []
    for row in islice(rows, HEADER_WITHIN_ROWS):
        first.append(row)
        if set(map(key, needed)) <= row.cells.keys():
            yield from first
            yield from rows
            return
    found = ", ".join(next((row.cells for row in first if row.cells), ["no records"]))
    raise InputError(f"{path}: expected records with the keys {', '.join(needed)}; found {found[:200]}")


def locate(folder: Path, written: str) -> Path:
    """Returns the file that a table in `folder` means by a path, whether or not it exists.

    Paths from Windows are followed too: with backslashes, in any letter case, and with another machine's drive and
    folders before them.
    """
    written = UNNAMEABLE.sub("\ufffd", written.rstrip("\0"))
    path = folder / written
    try:
        if path.exists():
            return path
        parts = [part for part in re.split(r"[\\/]", written) if part not in ("", ".")]
        is_absolute = re.match(r"[A-Za-z]:|[\\/]", written)
        for start in range(len(parts) if is_absolute else 1):
            found = folder
            for part in parts[start:]:
                if found.is_dir() and not (found / part).exists():
                    part = _listing(found, found.stat().st_mtime_ns).get(plain(part), part)
                found /= part
            if found.exists():
                return found
    except OSError:  # such as a name that is too long
        return folder / re.sub(r"[\\/]", "_", written[:60])
    return path


@lru_cache(maxsize=64)
def _listing(folder: Path, changed_ns: int) -> dict[str, str]:
    """Returns a folder's entries by their plain names. `changed_ns` is only there to renew the cache."""
    return {plain(each.name): each.name for each in folder.iterdir()}
