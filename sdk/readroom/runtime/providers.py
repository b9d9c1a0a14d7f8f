"""Finds which of ONNX Runtime's providers work on this device, and why the others don't."""

import ctypes
import io
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import onnxruntime

from readroom.core import extras
from readroom.core.errors import ModelError

Provider = Literal["cpu", "cuda", "tensorrt"]
NAMES: dict[Provider, str] = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
}
DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
# These are members of the driver's enumeration CUdevice_attribute.
CAPABILITY_MAJOR = 75
CAPABILITY_MINOR = 76
SEE_MANUAL = "See docs/hardware.md."


class Gpu(NamedTuple):
    """Describes an NVIDIA GPU and its driver."""

    name: str
    capability: str
    """Its compute capability, such as 8.7."""
    cuda: str
    """The newest release of CUDA that the driver serves."""


def works(provider: Provider) -> bool:
    """Returns whether a provider can be used. It is quick where ONNX Runtime was built for the CPU alone."""
    return NAMES[provider] in onnxruntime.get_available_providers() and not why_not(provider)


def require(provider: Provider) -> None:
    """Raises a `ModelError` that says why, if a provider can't be used."""
    if reason := why_not(provider):
        raise ModelError(f'device "{provider}" can\'t be used: {reason}')


@cache
def why_not(provider: Provider) -> str | None:
    """Returns why a provider can't be used and how to fix that, or None. It loads the provider's libraries."""
    if provider == "cpu":
        return None
    if NAMES[provider] not in onnxruntime.get_available_providers():
        return clash() or (
            f"onnxruntime {onnxruntime.__version__} was built without {NAMES[provider]}. "
            f"Uninstall it, and install onnxruntime-gpu in its place. {SEE_MANUAL}"
        )
    try:
        gpu()
        version = tensorrt_version() if provider == "tensorrt" else None
    except ModelError as error:
        return str(error)
    if hasattr(onnxruntime, "preload_dlls"):  # from 1.21 on, it finds the CUDA and cuDNN that pip installed
        with redirect_stdout(io.StringIO()):  # its complaints would land in our JSON
            onnxruntime.preload_dlls()
    libraries = linked_libraries(provider)
    for major in re.findall(r"libnvinfer\.so\.(\d+)", " ".join(libraries)):
        if version and version.split(".")[0] != major:
            return (
                f"onnxruntime {onnxruntime.__version__} runs engines of TensorRT {major}, but the tensorrt package "
                f'is {version}. Run `pip install "tensorrt=={major}.*"`.'
            )
    if missing := [name for name in libraries if not _loads(name)]:
        return f"{NAMES[provider]} needs {', '.join(missing)}, which can't be loaded. {SEE_MANUAL}"
    return None


def clash() -> str | None:
    """Returns advice if the CPU's and the GPU's ONNX Runtime are both installed, since they write the same files."""
    from importlib import metadata

    try:
        both = [f"{name} {metadata.version(name)}" for name in ("onnxruntime", "onnxruntime-gpu")]
    except metadata.PackageNotFoundError:
        return None
    return (
        f"{' and '.join(both)} are both installed, and overwrite each other's files. "
        f"Uninstall both, then install onnxruntime-gpu alone. {SEE_MANUAL}"
    )


@cache
def gpu() -> Gpu:
    """Returns the first GPU that CUDA_VISIBLE_DEVICES leaves in view, or raises a `ModelError`.

    It asks the driver, since some Jetsons have no nvidia-smi.
    """
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        raise ModelError(
            f"NVIDIA's driver ({DRIVER}) is not installed. A container must be started with the GPU passed in."
        ) from None

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            text = ctypes.c_char_p()
            driver.cuGetErrorString(status, ctypes.byref(text))
            raise ModelError(
                f"NVIDIA's driver offers no GPU ({(text.value or b'error %d' % status).decode()}). "
                "Check CUDA_VISIBLE_DEVICES and, on a Jetson, that this user is in the video group."
            )

    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetAttribute", ctypes.byref(major), CAPABILITY_MAJOR, device)
    call("cuDeviceGetAttribute", ctypes.byref(minor), CAPABILITY_MINOR, device)
    call("cuDriverGetVersion", ctypes.byref(version))
    cuda = f"{version.value // 1000}.{version.value % 1000 // 10}"
    return Gpu(name.value.decode(errors="replace"), f"{major.value}.{minor.value}", cuda)


def tensorrt_version() -> str:
    """Returns the version of the tensorrt package, or raises a `ModelError`.

    Importing the package also loads its libraries, which ONNX Runtime would not find by itself.
    """
    try:
        import tensorrt
    except (ImportError, OSError) as error:
        if extras.has("tensorrt"):
            raise ModelError(
                f"the tensorrt package is installed, but can't be loaded ({error}). {SEE_MANUAL}"
            ) from None
        raise ModelError(
            'the tensorrt extra is not installed. In a checkout of readroom, run `pip install ".[tensorrt]"`; '
            f"on a Jetson, use JetPack's own package. {SEE_MANUAL}"
        ) from None
    if int(tensorrt.__version__.split(".")[0]) < 10:
        raise ModelError(f"TensorRT 10 or later is needed, and this is {tensorrt.__version__}. {SEE_MANUAL}")
    return tensorrt.__version__


def linked_libraries(provider: Provider) -> list[str]:
    """Returns the libraries of CUDA and TensorRT that a provider needs.

    If one is missing, ONNX Runtime only logs that, and takes the CPU.
    """
    library = Path(onnxruntime.__file__).parent / "capi" / f"libonnxruntime_providers_{provider}.so"
    with suppress(OSError):  # without ldd, the check on each session still holds
        listing = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
        names = dict.fromkeys(re.findall(r"^\s*(lib(?:cu|nv)\S+) =>", listing, re.MULTILINE))
        return [name for name in names if not re.search(r"-[0-9a-f]{8}\.", name)]  # less those that its wheel holds
    return []


def _loads(library: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(library))
    return False
