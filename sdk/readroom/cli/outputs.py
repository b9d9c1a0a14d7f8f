"""The files that a command's flags name."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

from readroom.core.errors import InputError
from readroom.core.files import write_whole


def check(outputs: Mapping[str, Path | None], inputs: Iterable[Path]) -> None:
    """Before any work, so that none is lost. `outputs` are by their flags."""
    named, inputs = {flag: path for flag, path in outputs.items() if path}, list(inputs)
    for first, second in combinations(named, 2):
        if named[first].resolve() == named[second].resolve():
            raise InputError(f"{first} and {second} name the same file; give each its own")
    for path in named.values():
        if path.exists() and (path.is_dir() or any(each.exists() and path.samefile(each) for each in inputs)):
            raise InputError(f"{path}: that is a folder, or the log or the clip itself; give another name")


def write(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: can't be written ({error.strerror})") from None
