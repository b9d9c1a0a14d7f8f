"""Opens tables and event logs as text."""

import re
import warnings
from pathlib import Path
from typing import IO

from readroom.core.errors import MediaWarning

# With more code pages to choose from, a short Windows-1252 file is often taken for one of the others.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAVE_AS_UTF8 = "save it as UTF-8"


def open_text(path: Path, errors: str = "strict") -> IO[str]:
    """Almost any bytes pass for Windows-1252, so a file that is read as that is shown to its user in a warning."""
    import chardet  # live input does without its start-up time

    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, no_match_encoding="utf-8")
    if found["encoding"] == "Windows-1252" and (first := re.search(rb"[\x80-\xff]", content)):
        sample = content[max(0, first.start() - 12) : first.start() + 12].decode("cp1252", "replace")
        message = f"{path}: read as Windows-1252, which gives {sample!r}. If that is not what it says, {SAVE_AS_UTF8}."
        warnings.warn(message, MediaWarning, stacklevel=1)
    return path.open(encoding=found["encoding"] or "utf-8", errors=errors)  # none: zeros, as a power cut leaves
