"""Checks what differs between systems: NumPy's release, the GPU's driver, Windows, and llama.cpp's defaults."""

import subprocess
import sys
from types import SimpleNamespace

import onnxruntime
import pytest

from readroom.core.errors import ModelError
from readroom.core.options import Options
from readroom.diagnostics.doctor import models, packages
from readroom.runtime import providers


@pytest.mark.parametrize(
    ("installed", "status", "fix"),
    [
        ("numpy-1.26.4 ml_dtypes-0.5.4 opencv_python_headless-4.11.0.86 picamera2-0.3 numpy-1.24.2", "ok", None),
        ("numpy-1.26.4 ml_dtypes-0.7.0", "problem", '"numpy<2" "ml-dtypes<0.6"'),
        ("numpy-1.26.4 opencv_python_headless-5.1.0.95", "problem", '"opencv-python-headless<4.12"'),
        ("numpy-2.4.6 picamera2-0.3 numpy-1.24.2", "warning", '"numpy<2"'),
        ("numpy-2.4.6 cv_bridge-3.2 numpy-1.21.5", "warning", '"numpy<2"'),
        ("numpy-2.4.6 ml_dtypes-0.7.0 picamera2-0.3 numpy-2.2.4", "ok", None),
        ("numpy-2.4.6 numpy-1.24.2", "ok", None),
    ],
)
def test_a_numpy_that_does_not_fit_its_neighbours(installed, status, fix, monkeypatch):
    pairs = [each.split("-") for each in installed.split()]
    found = [SimpleNamespace(metadata={"Name": name}, version=version) for name, version in pairs]
    monkeypatch.setattr(packages.metadata, "distributions", lambda: found)
    (finding,) = packages.check(Options(), packages.installed())
    assert finding.status == status and (finding.fix is None if fix is None else fix in finding.fix)


@pytest.mark.parametrize(
    ("driver", "linked", "stated", "device", "status", "cause"),
    [
        ("12.8", ["libcudart.so.13"], "", "cuda", "problem", "built for CUDA 13, but the driver serves only CUDA 12.8"),
        ("12.8", [], "13.0", "auto", "warning", "built for CUDA 13"),
        ("12.2", ["libcudart.so.12"], "12.8", "cuda", "ok", None),
        ("12.2", ["libcudart.so.12"], "12.8", "tensorrt", "problem", "tensorrt is built for CUDA 13"),
        ("13.0", ["libcudart.so.12"], "12.8", "tensorrt", "ok", None),
    ],
)
def test_the_driver_must_serve_the_cuda_release(driver, linked, stated, device, status, cause, monkeypatch):
    monkeypatch.setattr(providers, "why_not", lambda _: None)
    monkeypatch.setattr(providers, "gpu", lambda: providers.Gpu("RTX", "8.9", driver))
    monkeypatch.setattr(providers, "linked_libraries", lambda _: linked)
    monkeypatch.setattr(onnxruntime, "cuda_version", stated, raising=False)
    monkeypatch.setattr(packages, "installed", lambda: {"tensorrt-cu13-libs": "10.16.1.11"})
    (finding,) = models.check_providers(Options(device=device))
    assert finding.status == status and (finding.fix is None if cause is None else cause in finding.fix)


def test_no_command_imports_what_windows_lacks():
    program = """
import importlib, pkgutil, sys
import readroom.cli, readroom.diagnostics
sys.modules |= dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"])
for package in (readroom.cli, readroom.diagnostics):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
assert readroom.diagnostics.bench.startup._peak_mb() > 10
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.needs("llama_cpp")
def test_the_language_model_stays_off_the_gpu(tmp_path, monkeypatch):
    from readroom.language import llama

    asked = []
    monkeypatch.setattr(llama.c, "llama_model_load_from_file", lambda _, settings: asked.append(settings.n_gpu_layers))
    with pytest.raises(ModelError):
        llama.Llama(tmp_path / "model.gguf")
    assert asked == [0]
