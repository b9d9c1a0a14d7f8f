"""What the replay driver needs of a reader."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Protocol

from readroom.core.items import Frame, Sound


class Source(Protocol):
    path: Path

    @property
    def has_picture(self) -> bool: ...

    def sounds(self) -> Iterator[Sound]: ...


class Stream(Source, Protocol):
    """Frames and sound with their capture times, which are yet to be merged into one order."""

    def __iter__(self) -> Generator[Frame | Sound, None, None]: ...
