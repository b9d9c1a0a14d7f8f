"""Finds packages that pip installs side by side without complaint, and that then break each other."""

import platform
import re
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from readroom import __version__
from readroom.core.options import Options
from readroom.diagnostics.doctor import Diagnosis
from readroom.vision.mediapipe_backend import VERSION as MEDIAPIPE_VERSION

# The packages of each group write to the same folder. The first that is installed is the one to keep.
RUNTIMES = ("onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-directml", "onnxruntime")
OPENCVS = ("opencv-contrib-python", "opencv-python", "opencv-contrib-python-headless", "opencv-python-headless")
HEADLESS_OPENCV = "opencv-python-headless"
MEDIAPIPE_BELOW = {"numpy": 2, "protobuf": 5}  # major versions
NEED_NUMPY_2 = {"ml-dtypes": "0.6"} | dict.fromkeys(OPENCVS, "4.12")  # from these releases on
BUILT_FOR_SYSTEM_NUMPY = ("picamera2", "cv-bridge")
SYSTEM_NUMPY = "hidden numpy"
OWN_ENVIRONMENT = 'Give it an environment of its own, with `pip install ".[mediapipe]"` there.'


def installed() -> dict[str, str]:
    """Returns the version of each package that would be imported. A NumPy that is hidden is under `SYSTEM_NUMPY`."""
    versions: dict[str, str] = {}
    for each in metadata.distributions():
        if name := each.metadata.get("Name"):  # type: ignore[attr-defined]
            name = re.sub(r"[-_.]+", "-", name).lower()
            if versions.setdefault(name, each.version) != each.version and name == "numpy":
                versions[SYSTEM_NUMPY] = each.version
    return versions


def check(options: Options, versions: Mapping[str, str]) -> list[Diagnosis]:
    """Returns a finding for each clash among these packages, or one that lists their versions."""
    shown = [f"{name} {versions[name]}" for name in ("numpy", *RUNTIMES, *OPENCVS, "av") if name in versions]
    detail = ", ".join([f"readroom {__version__}", f"Python {platform.python_version()}", *shown])
    findings = [*_clashes(versions), *_hidden_opencv(versions), *_numpy(versions), *_mediapipe(options, versions)]
    return findings or [Diagnosis("packages", "ok", detail)]


def _clashes(versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    """Yields findings on packages that overwrite each other's files."""
    for group in (RUNTIMES, OPENCVS):
        found = [name for name in group if name in versions]
        if len(found) < 2:
            continue
        detail = " and ".join(f"{name} {versions[name]}" for name in found) + " overwrite each other's files"
        fix = f"Run `pip uninstall {' '.join(found)}`, then `pip install {found[0]}=={versions[found[0]]}`."
        if group is OPENCVS and HEADLESS_OPENCV in found and not found[0].endswith("headless"):
            detail += ". readroom brought the headless one, which has no windows, so cv2.imshow may fail"
            fix += " readroom works with any build of OpenCV."
        # Any whole build of OpenCV serves us, whereas the wrong runtime silently loses the GPU.
        yield Diagnosis("packages", "problem" if group is RUNTIMES else "warning", detail, fix)


def _hidden_opencv(versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    """Yields a finding if the headless OpenCV hides another further down the path, such as JetPack's or Debian's."""
    if HEADLESS_OPENCV not in versions:
        return
    found = (PathFinder.find_spec("cv2", [folder]) for folder in sys.path)
    builds = list(dict.fromkeys(Path(spec.origin).resolve() for spec in found if spec and spec.origin))
    if len(builds) > 1 and any(builds[0].parents[1].glob("opencv_python_headless-*")):
        detail = f"{HEADLESS_OPENCV} hides the OpenCV in {builds[1].parent}, so cv2.imshow fails"
        fix = f"To use that one, run `pip uninstall {HEADLESS_OPENCV}`. readroom works with any build from 4.8 on."
        yield Diagnosis("packages", "warning", detail, fix)


def _numpy(versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    """Yields a finding if NumPy is too old for its neighbours, or too new for the system's own packages."""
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
    """Returns the major and minor number of a version."""
    return [int(part) for part in re.findall(r"\d+", version)[:2]]


def _mediapipe(options: Options, versions: Mapping[str, str]) -> Iterator[Diagnosis]:
    """Yields findings if MediaPipe is not the release that its back end needs, or does not fit its neighbours."""
    version, is_used = versions.get("mediapipe"), options.backend == "mediapipe"
    if is_used and version != MEDIAPIPE_VERSION:
        detail = f"the mediapipe back end needs mediapipe {MEDIAPIPE_VERSION}, and this has {version or 'none'}"
        yield Diagnosis("packages", "problem", detail, OWN_ENVIRONMENT)
    elif version == MEDIAPIPE_VERSION:
        for name, limit in MEDIAPIPE_BELOW.items():
            if int(versions.get(name, "0").split(".")[0]) >= limit:
                detail = f"mediapipe {version} needs {name} below {limit}, and this has {versions[name]}"
                yield Diagnosis("packages", "problem" if is_used else "warning", detail, OWN_ENVIRONMENT)
