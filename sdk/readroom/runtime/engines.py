"""Caches TensorRT engines. Each is good only for the graph, the GPU and the versions that it was built with."""

import hashlib
import logging
import platform
from pathlib import Path

from readroom.core.errors import ModelError
from readroom.runtime import providers
from readroom.runtime.manifest import Form
from readroom.runtime.store import Store, read_sealed, write_sealed

BUILDER_VERSION = 1  # raise it when the builder's settings change, so that engines are rebuilt
log = logging.getLogger("readroom")


def path(store: Store, network: str, form: Form) -> Path:
    """Returns the file for a network's engine on this GPU, whether or not it exists yet."""
    graph = store.path(network, form, gpu=True).name
    key = (BUILDER_VERSION, graph, *providers.gpu(), providers.tensorrt_version(), platform.machine())
    return store.folder / "engines" / f"{network}.{form}.{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.engine"


def load(store: Store, network: str, form: Form) -> bytes:
    """Returns the engine, wrapped in an ONNX model, after building it if need be."""
    file = path(store, network, form)
    if not file.exists():
        log.warning("building a TensorRT engine for %s, which can take minutes. It is kept for next time.", network)
        build(store, network, form)
    if engine := read_sealed(file):
        return engine
    raise ModelError(f"the cached engine {file} is corrupt. Run `readroom models build` to rebuild it.")


def build(store: Store, network: str, form: Form) -> Path:
    """Makes a missing or damaged engine ready, and returns its path.

    One is built at a time, since TensorRT picks kernels by timing them.
    """
    file = path(store, network, form)
    if not (file.exists() and read_sealed(file)):
        from readroom.runtime import tensorrt_builder  # a warm start does without importing onnx

        graph = store.load(network, form, gpu=True)
        with store.writing(file.parent):
            if not (file.exists() and read_sealed(file)):
                write_sealed(file, tensorrt_builder.build(network, graph, exact=form == "fp32"))
    return file
