"""The zip files in which trained weights are kept."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from readroom.behavior.observer import FEATURES_VERSION, Modality
from readroom.core.errors import ModelError
from readroom.core.field_types import conforms
from readroom.core.files import write_whole
from readroom.runtime.session import BAD_GRAPH

FIELDS: dict[str, Any] = {
    "labels": list[str],
    "parts": dict[str, dict[str, Any]],
    "backbones": list[str],
    "descriptors": dict[Modality, int],
    "tasks": dict[str, list[str]],
    "scales": dict[str, float],
    "card": dict[str, Any],
}
"""Those of a model's JSON file, and of an adapter's."""
# zipfile raises a RuntimeError for a file that claims a password or an unknown method.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


@contextmanager
def opened(
    path: str | os.PathLike[str], index: str, newest_version: int, expected: str
) -> Iterator[tuple[Any, Callable[[str], bytes]]]:
    """The JSON file `index`, and a reader for the others. What the block fails to find is reported as damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read(index))
            if stored["v"] > newest_version or stored["features"] > FEATURES_VERSION:
                raise ModelError(f"{path} was trained with a newer readroom. Upgrade readroom to use it.")
            if not _is_sound(stored):
                raise ValueError
            yield stored, archive.read
    except OSError as error:
        raise ModelError(f"{path}: can't read the model ({error.strerror or error})") from None
    except (*DAMAGE, *BAD_GRAPH):
        raise ModelError(f"{path}: damaged, or not {expected}. Copy or train it again.") from None


def _is_sound(stored: dict[str, Any]) -> bool:
    return (
        all(conforms(stored[name], kind) for name, kind in FIELDS.items() if name in stored)
        and stored.get("tasks", {}).keys() <= stored.get("scales", {}).keys()
        and all(
            conforms(part["scale"], float)
            and conforms(part["bias"], list[float] | None)
            and len(part["bias"] or stored["labels"]) == len(stored["labels"]) > 0
            for part in stored.get("parts", {}).values()
        )
    )


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # undated, so that it repeats
    write_whole(path, content.getvalue())
