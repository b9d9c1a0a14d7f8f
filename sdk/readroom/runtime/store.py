"""The cache of compiled networks."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

from readroom.core.errors import ModelError
from readroom.core.files import sha256, write_whole
from readroom.runtime import manifest
from readroom.runtime.manifest import Form

COMPILER_VERSION = 1  # raise it when the compiler's output changes, so that caches are rebuilt
NATIVE = "native-int8"
State = Literal["ready", "missing", "damaged"]
log = logging.getLogger("readroom")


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
        """An earlier release's store holds an ONNX graph in place of a program. It serves until one can be built."""
        graph, newest = self._graph(network, form, gpu), self._newest(network, form, gpu)
        return newest if newest.exists() or not graph.exists() or self.can_build(network) else graph

    def _graph(self, network: str, form: Form, gpu: bool) -> Path:
        calibration = manifest.calibration(network) if form == "int8" else None
        return self._named(network, f"gpu-{form}" if gpu else form, calibration and calibration.ranges)

    def _newest(self, network: str, form: Form, gpu: bool) -> Path:
        """What `pull` builds."""
        if gpu or form != "int8" or manifest.sources()[network].kind != "tflite":
            return self._graph(network, form, gpu)
        return self._named(network, NATIVE, sha256(manifest.channels_path(network)))

    def can_build(self, network: str) -> bool:
        """With no fetch."""
        originals = (self.folder / "originals").glob(f"{manifest.sources()[network].sha256[:12]}-*")
        return any(originals) and os.access(self.folder, os.W_OK)

    def try_to_get(self, network: str) -> bool:
        """Returns whether a network that can be done without is at hand, after fetching it if that is allowed.

        A store that is read-only, or was copied without its originals, is on a device that must not fetch at all.
        A failed fetch is remembered, so that no later start waits for it.
        """
        paths = [self.path(network, form, gpu) for gpu in (False, True) for form in forms(network, gpu)]
        if any(path.exists() for path in paths) or self.can_build(network):
            return True
        failure_mark = paths[0].with_suffix(".unfetched")
        is_new = not any(self.folder.glob("*.model"))
        if failure_mark.exists() or not (is_new or any(map(self.can_build, manifest.sources()))):
            return False
        try:
            self.pull(network, forms(network)[0])
        except ModelError as error:
            log.info("%s", error)
            if not is_new:  # a first start with no network fails anyway, and the next must try again
                with suppress(OSError):
                    failure_mark.touch()
            return False
        return True

    def is_native(self, network: str, form: Form) -> bool:
        """Whether that form is a program for our own kernels."""
        return f".{NATIVE}." in self.path(network, form).name

    def _named(self, network: str, kind: str, calibration: object) -> Path:
        source = manifest.sources()[network]
        recipe = repr((COMPILER_VERSION, source.sha256, source.outputs, calibration))
        return self.folder / f"{network}.{kind}.{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.model"

    def state(self, network: str, form: Form, gpu: bool = False) -> State:
        return _state(self.path(network, form, gpu))

    def load(self, network: str, form: Form, gpu: bool = False) -> bytes:
        """The ONNX graph, native program or GGUF file, fetched and compiled first if need be."""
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
        path = self._newest(network, form, gpu)
        if _state(path) == "ready":
            return
        from readroom.runtime import compiler  # a warm start does without importing onnx

        with self.writing(self.folder):
            if _state(path) != "ready":
                calibration = manifest.calibration(network) if form == "int8" else None
                source = manifest.sources()[network]
                if gpu:
                    graph = compiler.compile_for_gpu(source, self.original(network), form, calibration)
                elif form == "int8" and source.kind == "tflite":
                    graph = compiler.compile_native(source, self.original(network), manifest.channels(network))
                else:
                    companions = {name: self.original(network, name) for name in source.companions}
                    graph = compiler.compile_network(source, self.original(network), companions, calibration)
                write_sealed(path, graph)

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


def _state(path: Path) -> State:
    return "missing" if not path.exists() else "ready" if read_sealed(path) else "damaged"


def write_sealed(path: Path, content: bytes) -> None:
    write_whole(path, content + hashlib.sha256(content).digest())


def read_sealed(path: Path) -> bytes | None:
    content = path.read_bytes()
    graph, checksum = content[:-32], content[-32:]
    return graph if hashlib.sha256(graph).digest() == checksum else None
