"""Makes the keys under which evaluation and training cache their results."""

import hashlib
import inspect
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import av
import cv2
import onnxruntime

from readroom.core.files import sha256
from readroom.runtime import manifest, processor
from readroom.runtime.store import Store

PACKAGE_DIR = Path(__file__).resolve().parents[1]
# These only read or pass on what was perceived. Any other part of the package, such as a new one, counts as perceiving.
DOWNSTREAM_PARTS = frozenset(
    {"cli", "diagnostics", "evaluation", "integrations", "questions", "reports", "ros", "sinks", "training", "web"}
)
COMPUTING_LIBRARIES = (
    "llama-cpp-python",
    "mediapipe",
    "numpy",
    "onnx",
    "pi-heif",
    "pillow",
    "pywebrtc-audio",
    "scipy",
)


def fingerprint(settings: object, *, code: Collection[str] = (), unused_weights: Collection[Path] = ()) -> str:
    """Returns a short text that changes whenever the result of perceiving a given clip could.

    It covers the compiled core, all perceiving Python code, our weights, the networks' checksums and calibration,
    which optional networks are at hand, the libraries that decode and compute, and the kind of processor.

    Args:
        settings: The options, precisions and whatever else the caller's result depends on, in nested lists and
            mappings. A file counts by its content, and a function by the text of its module.
        code: More files and folders that the result depends on, relative to the package, such as `"questions"`.
        unused_weights: Files under `models/` that the caller never loads. They are not opened.
    """
    store = Store()
    optional = [name for name, source in manifest.sources().items() if source.without and store.try_to_get(name)]
    files = [
        *_source_files(code),
        Path(inspect.getfile(import_module("readroom._core"))),
        *_weight_files(unused_weights),
    ]
    contents = [(path.name, _checksum(path)) for path in files]
    parts = contents, optional, _library_versions(), processor.name(), _described(settings)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _source_files(more: Collection[str]) -> Iterator[Path]:
    for path in sorted([*PACKAGE_DIR.rglob("*.py"), *PACKAGE_DIR.rglob("*.txt")]):
        name = path.relative_to(PACKAGE_DIR)
        if name.parts[0] not in DOWNSTREAM_PARTS or any(name.is_relative_to(each) for each in more):
            yield path


def _weight_files(unused: Collection[Path]) -> list[Path]:
    found = sorted(path for path in manifest.MODELS_DIR.rglob("*.*") if path.is_file())
    return [path for path in found if path not in unused and not path.name.endswith(".recipe.json")]


def _checksum(path: Path) -> str:
    status = path.stat()
    return _remembered_checksum(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _remembered_checksum(path: Path, *size_and_times: int) -> str:
    return sha256(path)


def _library_versions() -> dict[str, object]:
    # These three come in several distributions, or link to the system's libraries, so the loaded build is asked.
    versions: dict[str, object] = {
        "av": (av.__version__, sorted(av.library_versions.items())),
        "cv2": cv2.__version__,
        "onnxruntime": onnxruntime.__version__,
    }
    for name in COMPUTING_LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _described(value: Any) -> object:
    """Returns a form of a setting whose `repr` is the same in every process, and differs if its effect may."""
    if isinstance(value, Mapping):
        return sorted((str(name), _described(each)) for name, each in value.items())
    if isinstance(value, list | tuple):
        return [_described(each) for each in value]
    if isinstance(value, str | os.PathLike) and os.path.isfile(value):
        return _checksum(Path(value))
    return _function_version(value) if callable(value) else value


def _function_version(function: Callable[..., Any]) -> str:
    """Identifies a function by its module's text. A closure or an object may hold state, so it never matches again."""
    if inspect.isfunction(function) and "<" not in function.__qualname__:
        with suppress(OSError):
            return f"{function.__module__}:{function.__qualname__} {_checksum(Path(inspect.getfile(function)))}"
    return os.urandom(8).hex()
