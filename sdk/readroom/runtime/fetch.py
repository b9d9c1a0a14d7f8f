"""Gets a network's original file from its maker, and checks it against the manifest."""

import sys
from pathlib import Path

from readroom.core.errors import ModelError
from readroom.core.files import sha256, write_whole
from readroom.runtime import downloads
from readroom.runtime.downloads import Unreachable, download
from readroom.runtime.manifest import RemoteFile, Source, sources

OFFLINE_ADVICE = (
    "Or run `readroom models pull --to DIR` on a machine where it works, copy DIR here and set READROOM_MODELS=DIR."
)


def fetch(source: Source, folder: Path) -> Path:
    """Returns a network's verified file in `folder`, after downloading it if it is not there.

    Raises:
        ModelError: No source gave the file. It is an `Unreachable` if one of them could not even be asked.
    """
    for file in source.files:
        if path := _verified(file, folder):
            return path
    failures: list[ModelError] = []
    for file in source.files:
        if failures:
            print(f"{source.origin} can't be had, so {file.origin} is tried", file=sys.stderr)
        try:
            return _download(file, folder)
        except ModelError as error:
            failures.append(error)
    kind = Unreachable if any(isinstance(each, Unreachable) for each in failures) else ModelError
    raise kind(f"{' Its second source failed too: '.join(map(str, failures))} {OFFLINE_ADVICE}")


def _whole_path(file: RemoteFile, folder: Path) -> Path:
    return folder / f"{file.sha256[:12]}-{Path(file.path).name}"


def _verified(file: RemoteFile, folder: Path) -> Path | None:
    """Returns the path of the file, or of its needed tail, if that is in `folder` with the right checksum."""
    whole = _whole_path(file, folder)
    checksums = {whole: file.sha256} | ({whole.with_suffix(".tail"): file.tail.sha256} if file.tail else {})
    return next((path for path, expected in checksums.items() if path.exists() and sha256(path) == expected), None)


def _download(file: RemoteFile, folder: Path) -> Path:
    path = _whole_path(file, folder)
    if file.hub is None:
        _unpack(file, folder)
    elif file.tail is None:
        download(file.hub, file.path, path, file.revision)
    else:
        path = path.with_suffix(".tail")
        download(file.hub, file.path, path, file.revision, file.tail.size)
        # The hub's cache gives the whole file, and so does a mirror that takes no ranges.
        write_whole(path, path.read_bytes()[-file.tail.size :])
    if _verified(file, folder) is None:
        path.unlink()
        raise ModelError(
            f"{file.path} from {file.origin} does not have the expected sha256. "
            "Check your mirror or proxy, then run `readroom models pull`."
        )
    return path


def _unpack(wanted: RemoteFile, folder: Path) -> None:
    """Downloads a package, and keeps each network that came with it, so that it is downloaded only once."""
    listed = [file for source in sources().values() for file in source.files if file.origin == wanted.origin]
    paths = {file.path for file in listed} - {wanted.path}
    read = downloads.from_wheel if wanted.wheel else downloads.from_npm
    contents = read(wanted.origin, wanted.path, paths)
    for file in [*listed, wanted]:
        if file.path in contents and not _verified(file, folder):
            content, part = contents[file.path], file.byte_range
            write_whole(_whole_path(file, folder), content[part.start : part.start + part.size] if part else content)
