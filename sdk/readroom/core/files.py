"""Writes files so that other processes see them whole or not at all, and computes checksums."""

import hashlib
import os
import re
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# These name an open descriptor. If the shell pointed it at a file, replacing that file would cut the shell off from it.
DESCRIPTOR_PATH = re.compile(r"/dev/std(out|err)|(/dev|/proc/\w+)/fd/\d+")
HASH_BLOCK_BYTES = 1 << 20


@contextmanager
def replacing(path: Path, sources: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields the path of an empty scratch file, whose content goes to `path` if the block succeeds.

    A symbolic link is followed, and a pipe or a device is written to. A file that is replaced keeps its mode and, where
    the system allows, its owner.

    Args:
        path: Where the content goes. Missing folders are made.
        sources: The files that the content is made from. Nobody who can't read them can read the result.
    """
    if is_stream(path):
        with tempfile.TemporaryDirectory() as folder:  # writers such as MP4's need to seek
            scratch = Path(folder, f"scratch{path.suffix}")
            scratch.touch()
            yield scratch
            with scratch.open("rb") as content, path.open("ab") as stream:
                shutil.copyfileobj(content, stream)
        return
    target = Path(os.path.realpath(path))
    with suppress(FileExistsError):  # a file in the folder's place gets the clearer "Not a directory" below
        target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    scratch.touch(exist_ok=False)
    try:
        mode = _take_over_owner_and_mode(scratch, target) & _allowed_mode(scratch, sources)
        _set_mode(scratch, mode | stat.S_IRUSR | stat.S_IWUSR)
        yield scratch
        _set_mode(scratch, mode)
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, sources: Iterable[Path] = ()) -> None:
    """Writes `content` to `path` in the way that `replacing` describes."""
    with replacing(path, sources) as scratch:
        scratch.write_bytes(content)


def is_stream(path: Path) -> bool:
    """Returns whether `path` leads to a pipe, a device or an open descriptor, which can't be replaced."""
    if DESCRIPTOR_PATH.fullmatch(os.path.abspath(path)):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def limit_access(path: Path, sources: Iterable[Path]) -> None:
    """Closes an existing file or folder to those who can't read all of `sources`."""
    _set_mode(path, stat.S_IMODE(path.stat().st_mode) & _allowed_mode(path, sources))


def sha256(path: Path) -> str:
    """Returns the SHA-256 of a file's content, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(HASH_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def _take_over_owner_and_mode(scratch: Path, target: Path) -> int:
    """Gives `scratch` the owner of `target`, and returns the mode that it should have in that file's place."""
    try:
        earlier = target.stat()
    except FileNotFoundError:
        return stat.S_IMODE(scratch.stat().st_mode)  # as the umask made it
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away, but any member may set its group
            os.chown(scratch, -1, earlier.st_gid)
            os.chown(scratch, earlier.st_uid, -1)
    return stat.S_IMODE(earlier.st_mode)


def _allowed_mode(path: Path, sources: Iterable[Path]) -> int:
    """Returns the permission bits that `path` may have without showing `sources` to anyone new."""
    allowed, group = 0o7777, path.stat().st_gid
    for source in sources:
        with suppress(OSError):
            for part in (source, *source.iterdir()) if source.is_dir() else (source,):  # a bag is a folder
                status = part.stat()
                if not status.st_mode & stat.S_IROTH:
                    allowed &= ~stat.S_IRWXO
                    if not status.st_mode & stat.S_IRGRP or status.st_gid != group:
                        allowed &= ~stat.S_IRWXG
    return allowed


def _set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # FAT and some network shares have no modes
        path.chmod(mode)
