"""Reads tables and event logs as streams of text, and makes the punctuation of text corpora plain."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from readroom.core.errors import InputError

# With more code pages to choose from, a short Windows-1252 file is often taken for one of the others.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
BUFFER_BYTES = 16 << 20  # the encoding is told from the first of these, which holds nearly any table whole
MAX_LINE_CHARS = 32 << 20
GZIP_SIGNATURE = b"\x1f\x8b"
SAVE_AS_UTF8 = "save it as UTF-8"

# The codes from \x85 to \x97 are Windows-1252's marks, as they appear in corpora that were once decoded as Latin-1.
PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2018\u2019\x91\x92", "'")
    | dict.fromkeys("\u201c\u201d\x93\x94", '"')
    | dict.fromkeys("\u2013\u2014\x96\x97", " - ")
    | dict.fromkeys("\u2026\x85", "...")
)


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[IO[str]]:
    """Opens a file, which may be gzipped or a pipe, as text in the encoding that chardet finds."""
    import chardet  # live input does without its start-up time

    with path.open("rb") as file:
        content: Any = gzip.open(file) if file.peek().startswith(GZIP_SIGNATURE) else file  # noqa: SIM115
        with io.BufferedReader(content, BUFFER_BYTES) as buffered:
            found = chardet.detect(
                buffered.peek(), max_bytes=BUFFER_BYTES, include_encodings=ENCODINGS, no_match_encoding="utf-8"
            )
            yield io.TextIOWrapper(buffered, found["encoding"] or "utf-8", errors)  # zeros have no encoding


def read_lines(text: IO[str], path: Path) -> Iterator[str]:
    """Yields the lines of an open file. Raises `InputError` at one that is too long, before it fills the memory."""
    while line := text.readline(MAX_LINE_CHARS):
        if len(line) == MAX_LINE_CHARS:
            raise InputError(f"{path}: not a table or an event log: a line is longer than {MAX_LINE_CHARS >> 20} MB")
        yield line


def as_spoken(text: str) -> str:
    """Returns a corpus's sentence as the transcriber would write it: with plain punctuation and no masked name."""
    return " ".join(text.translate(PLAIN_PUNCTUATION).replace("[NAME]", "Sam").split())
