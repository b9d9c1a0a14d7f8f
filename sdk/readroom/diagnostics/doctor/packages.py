"""Packages that pip installs side by side without complaint, and that then break each other."""

import platform
import re
from collections.abc import Iterator, Mapping
from importlib import metadata

from readroom import __version__
from readroom.core.options import Options
from readroom.diagnostics.doctor.finding import Diagnosis
from readroom.vision.mediapipe_backend import VERSION as MEDIAPIPE_VERSION

# Those of one group write to the same folder.
RUNTIMES = ("onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-directml", "onnxruntime")
OPENCVS = ("opencv-contrib-python", "opencv-python", "opencv-contrib-python-headless", "opencv-python-headless")
MEDIAPIPE_BELOW = {"numpy": 2, "protobuf": 5}  # major versions
NEED_NUMPY_2 = {"ml-dtypes": "0.6"} | dict.fromkeys(OPENCVS, "4.12")  # from these releases on
BUILT_FOR_SYSTEM_NUMPY = ("picamera2", "cv-bridge")
SYSTEM_NUMPY = "hidden numpy"
OWN_ENVIRONMENT = 'Give it an environment of its own, with `pip install ".[mediapipe]"` there.'


def installed() -> dict[str, str]:
    """Those that would be imported. A NumPy that this environment's own hides is under `SYSTEM_NUMPY`."""
    versions: dict[str, str] = {}
    for each in metadata.distributions():
        if name := each.metadata.get("Name"):  # type: ignore[attr-defined]
            name = re.sub(r"[-_.]+", "-", name).lower()
            if versions.setdefault(name, each.version) != each.version and name == "numpy":
                versions[SYSTEM_NUMPY] = each.version
    return versions


def check(options: Options, versions: Mapping[str, str]) -> list[Diagnosis]:
    shown = [f"{name} {versions[name]}" for name in ("numpy", *RUNTIMES, *OPENCVS, "av") if name in versions]
    detail = ", ".join([f"readroom {__version__}", f"Python {platform.python_version()}", *shown])
    findings = [*_clashes(versions), *_numpy(versions), *_mediapipe(options, versions)]
    return findings or [Diagnosis("packages", "ok", detail)]


def _clashes(versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    for group in (RUNTIMES, OPENCVS):
        found = [name for name in group if name in versions]
        if len(found) > 1:
            detail = " and ".join(f"{name} {versions[name]}" for name in found) + " overwrite each other's files"
            fix = f"Run `pip uninstall {' '.join(found)}`, then `pip install {found[0]}=={versions[found[0]]}`."
            # Any whole build of OpenCV serves us, whereas the wrong runtime silently loses the GPU.
            yield Diagnosis("packages", "problem" if group is RUNTIMES else "warning", detail, fix)


def _numpy(versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    numpy, system = versions.get("numpy", ""), versions.get(SYSTEM_NUMPY, "")
    if numpy.startswith("1."):
        too_new = [name for name, first in NEED_NUMPY_2.items() if _release(versions.get(name, "")) >= _release(first)]
        if too_new:
            shown = " and ".join(f"{name} {versions[name]}" for name in too_new)
            pins = " ".join(f'"{name}<{NEED_NUMPY_2[name]}"' for name in too_new)
            detail = f"numpy {numpy} is too old for {shown}"
            yield Diagnosis("packages", "problem", detail, f'Run `pip install "numpy<2" {pins}`.')
    elif system.startswith("1.") and (broken := [name for name in BUILT_FOR_SYSTEM_NUMPY if name in versions]):
        detail = f"numpy {numpy} hides the system's {system}, which is needed by {' and '.join(broken)}"
        fix = 'Run `pip install "numpy<2" "ml_dtypes<0.6" "opencv-python-headless<4.12"`.'
        yield Diagnosis("packages", "warning", detail, fix)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]


def _mediapipe(options: Options, versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    version, is_used = versions.get("mediapipe"), options.backend == "mediapipe"
    if is_used and version != MEDIAPIPE_VERSION:
        detail = f"the mediapipe back end needs mediapipe {MEDIAPIPE_VERSION}, and this has {version or 'none'}"
        yield Diagnosis("packages", "problem", detail, OWN_ENVIRONMENT)
    elif version == MEDIAPIPE_VERSION:
        for name, limit in MEDIAPIPE_BELOW.items():
            if int(versions.get(name, "0").split(".")[0]) >= limit:
                detail = f"mediapipe {version} needs {name} below {limit}, and this has {versions[name]}"
                yield Diagnosis("packages", "problem" if is_used else "warning", detail, OWN_ENVIRONMENT)
