"""Reads and writes the zip files in which trained weights are kept."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from readroom.behavior.observer import FEATURES_VERSION, Modality
from readroom.core.errors import ModelError
from readroom.core.files import write_whole
from readroom.core.validation import Count, Finite
from readroom.runtime.session import BAD_GRAPH

# zipfile raises a RuntimeError for a file that claims a password or an unknown method.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


class _Calibration(msgspec.Struct):
    """Holds the stored calibration of one modality's network."""

    scale: Finite
    bias: list[Finite] | None
    familiar: tuple[Finite, Finite] | None = None
    baseline: bool = False


class _Index(msgspec.Struct):
    """Declares the fields of a model's JSON file, and of an adapter's."""

    card: dict[str, Any]
    labels: tuple[str, ...] = ()
    parts: dict[str, _Calibration] = msgspec.field(default_factory=dict)
    backbones: tuple[str, ...] = ()
    descriptors: dict[Modality, Count] = msgspec.field(default_factory=dict)
    tasks: dict[str, list[str]] = msgspec.field(default_factory=dict)
    scales: dict[str, Finite] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(len(part.bias or self.labels) == len(self.labels) > 0 for part in self.parts.values()):
            raise ValueError("a part needs a bias for each label")
        if self.tasks.keys() - self.scales.keys():
            raise ValueError("a task needs a scale")


@contextmanager
def opened(
    path: str | os.PathLike[str], index: str, newest_version: int, expected: str
) -> Iterator[tuple[Any, Callable[[str], bytes]]]:
    """Yields the JSON file `index`, and a function that reads the other files.

    Raises ModelError for a file that is unreadable, too new or damaged, or in which the block fails to find something.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read(index))
            if stored["v"] > newest_version or stored["features"] > FEATURES_VERSION:
                raise ModelError(f"{path} was trained with a newer readroom. Upgrade readroom to use it.")
            msgspec.convert(stored, _Index)
            yield stored, archive.read
    except OSError as error:
        raise ModelError(f"{path}: can't read the model ({error.strerror or error})") from None
    except (*DAMAGE, *BAD_GRAPH, msgspec.ValidationError):
        raise ModelError(f"{path}: damaged, or not {expected}. Copy or train it again.") from None


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files into one zip file. The same content always gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # undated, so that it repeats
    write_whole(path, content.getvalue())
