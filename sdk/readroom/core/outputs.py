"""Guards the files that users name as outputs, so that a slip on the command line destroys nothing."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from readroom.core.errors import InputError
from readroom.core.files import is_stream, replacing

SIGNATURE_WITHIN_BYTES = 1 << 16


@dataclass(frozen=True)
class FileKind:
    """Describes a kind of file that readroom writes."""

    name: str
    """Completes the sentence "It is not ...", as in "a table of visits"."""
    recognizes: Callable[[Path], bool]
    """Returns whether an existing file is an earlier output of this kind."""


def begins_with(pattern: bytes) -> Callable[[Path], bool]:
    """Returns a test of whether the start of a file matches a regular expression, in which `.` is any byte."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(SIGNATURE_WITHIN_BYTES), re.DOTALL))

    return matches


@dataclass(frozen=True)
class Output:
    """Holds a file that is about to be written. Make it before the work begins, since making it checks the path.

    Raises:
        InputError: If the path is a folder or one of `sources`, or if it holds anything but an earlier output of the
            same kind and `force` is false.

    Example:
        >>> table = Output(Path("visits.csv"), VISITS_TABLE, sources=logs)
        >>> table.write(content)
    """

    path: Path
    kind: FileKind
    sources: Sequence[Path] = ()
    """The files that it is made from. It never replaces one of them, and is no more readable than they are."""
    force: bool = False

    def __post_init__(self) -> None:
        with self._naming_errors():
            self._check()

    def write(self, content: bytes) -> None:
        """Writes the whole file. Raises `InputError` if that fails, and then leaves any earlier file as it was."""
        with self.writing() as scratch:
            scratch.write_bytes(content)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields a scratch path whose content becomes the output. An `OSError` in the block becomes an `InputError`."""
        with self._naming_errors(), replacing(self.path, self.sources) as scratch:
            yield scratch
            self._check()  # someone may have edited the file while we worked

    def _check(self) -> None:
        path = self.path
        if path.is_dir():
            raise InputError(f"{path}: that is a folder; give a file's name")
        if not path.exists():
            nearest = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise InputError(f"{path}: can't be written, since {nearest} is not a folder that you may write to")
            return
        if not path.is_char_device() and any(_is_same_file(path, source) for source in self.sources):
            raise InputError(f"{path}: that is an input itself; give the output another name")
        if self.force or (is_stream(path) and not path.is_block_device()):
            return
        if path.is_block_device() or (path.stat().st_size and not self.kind.recognizes(path)):
            raise InputError(
                f"{path} exists, and is not {self.kind.name}. Give another name, or --force (force=True) to replace it."
            )

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: can't be written ({error.strerror or str(error).rstrip('.')})") from None


def check_distinct(paths: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Raises `InputError` if two outputs lead to one file. The keys name them, and a path of None is passed over."""
    given = {name: Path(path) for name, path in paths.items() if path}
    for first, second in combinations(given, 2):
        if _is_same_file(given[first], given[second]) and not given[first].is_char_device():  # such as /dev/null
            raise InputError(f"{first} and {second} name the same file; give each its own")


def _is_same_file(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
