"""The cache of compiled networks."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

from readroom.core.errors import ModelError
from readroom.core.files import write_whole
from readroom.runtime import manifest
from readroom.runtime.manifest import Form

COMPILER_VERSION = 1  # raise it when the compiler's output changes, so that caches are rebuilt


def forms(network: str, gpu: bool = False) -> tuple[Form, ...]:
    """A network with one form stays on the CPU: it is tiny, or it quantizes on the fly, which TensorRT can't."""
    only = manifest.sources()[network].only
    if gpu:
        return () if only else ("fp32", "fp16", "int8")
    return (only,) if only else ("fp32", "int8")


class Store:
    """A folder of compiled networks: `folder`, else $READROOM_MODELS, else the user's cache.

    A file ends with the sha256 of what precedes it, so one atomic write stores both. Reading takes no lock and
    writes nothing, so a full store may be read-only.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or os.environ.get("READROOM_MODELS") or user_cache_path("readroom") / "models")

    def path(self, network: str, form: Form, gpu: bool = False) -> Path:
        calibration = manifest.calibration(network) if form == "int8" else None
        source = manifest.sources()[network]
        recipe = repr((COMPILER_VERSION, source.sha256, source.outputs, calibration and calibration.ranges))
        kind = f"gpu-{form}" if gpu else form
        return self.folder / f"{network}.{kind}.{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.model"

    def state(self, network: str, form: Form, gpu: bool = False) -> Literal["ready", "missing", "damaged"]:
        path = self.path(network, form, gpu)
        return "missing" if not path.exists() else "ready" if read_sealed(path) else "damaged"

    def load(self, network: str, form: Form, gpu: bool = False) -> bytes:
        """The ONNX graph or GGUF file, fetched and compiled first if need be."""
        path = self.path(network, form, gpu)
        if not path.exists():
            self.pull(network, form, gpu)
        if graph := read_sealed(path):
            return graph
        raise ModelError(f"the cached model {path} is corrupt. Run `readroom models pull` to rebuild it.")

    def original(self, network: str, companion: str | None = None) -> Path:
        from readroom.runtime.fetch import fetch

        source = manifest.sources()[network]
        return fetch(source.companion(companion) if companion else source, self.folder / "originals")

    def pull(self, network: str, form: Form, gpu: bool = False) -> None:
        """Makes a missing or damaged network ready. Of two processes that want it, one builds and one waits."""
        if self.state(network, form, gpu) == "ready":
            return
        from readroom.runtime import compiler  # a warm start does without importing onnx

        with self.writing(self.folder):
            if self.state(network, form, gpu) != "ready":
                calibration = manifest.calibration(network) if form == "int8" else None
                source = manifest.sources()[network]
                if gpu:
                    graph = compiler.compile_for_gpu(source, self.original(network), form, calibration)
                else:
                    companions = {name: self.original(network, name) for name in source.companions}
                    graph = compiler.compile_network(source, self.original(network), companions, calibration)
                write_sealed(self.path(network, form, gpu), graph)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[None]:
        """Holds the lock of a folder in the store."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                yield
        except OSError as error:
            raise ModelError(
                f"can't write models to {self.folder} ({error.strerror}). Set READROOM_MODELS to a writable folder."
            ) from None


def write_sealed(path: Path, content: bytes) -> None:
    write_whole(path, content + hashlib.sha256(content).digest())


def read_sealed(path: Path) -> bytes | None:
    content = path.read_bytes()
    graph, checksum = content[:-32], content[-32:]
    return graph if hashlib.sha256(graph).digest() == checksum else None
