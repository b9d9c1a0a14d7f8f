"""Finds the files that tables name."""

import re
from functools import lru_cache
from pathlib import Path

from readroom.datasets.tables import plain

UNNAMEABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # what no file system takes


def locate(folder: Path, written: str) -> Path:
    """Follows Windows paths too: backslashes, any letter case, and another machine's drive and folders."""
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
def _listing(folder: Path, changed: int) -> dict[str, str]:
    return {plain(each.name): each.name for each in folder.iterdir()}
