"""Defines a recording's file: a signature, then records that stand alone, so that a torn tail costs no others."""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

SIGNATURE = b"readroom recording "
FORMAT_VERSION = 1
FIRST_LINE = b"%s%d\n" % (SIGNATURE, FORMAT_VERSION)
HEAD = struct.Struct("<II")  # the length and the CRC-32 of a body, which is a line of JSON and then any bytes


class Record(NamedTuple):
    """Holds one record: its JSON fields, and any bytes of picture or sound."""

    fields: dict[str, Any]
    content: bytes = b""

    def packed(self) -> bytes:
        """Returns the record as the file holds it."""
        body = json.dumps(self.fields, separators=(",", ":")).encode() + b"\n" + self.content
        return HEAD.pack(len(body), zlib.crc32(body)) + body


def version_of(file: IO[bytes]) -> int | None:
    """Reads the first line, and returns the format's version, or None if the file is not a recording."""
    line = file.readline(len(SIGNATURE) + 10)
    version = line.removeprefix(SIGNATURE).removesuffix(b"\n")
    return int(version) if line.startswith(SIGNATURE) and version.isdigit() else None


def read_records(file: IO[bytes]) -> Iterator[Record]:
    """Yields the records up to the first one that is not whole."""
    size = os.fstat(file.fileno()).st_size
    while len(head := file.read(HEAD.size)) == HEAD.size:
        length, checksum = HEAD.unpack(head)
        # A power cut can leave zeros, whose checksum is right.
        if not 0 < length <= size - file.tell() or zlib.crc32(body := file.read(length)) != checksum:
            return
        line, _, content = body.partition(b"\n")
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            return
        if not isinstance(fields, dict) or not isinstance(fields.get("kind"), str):
            return
        yield Record(fields, content)
