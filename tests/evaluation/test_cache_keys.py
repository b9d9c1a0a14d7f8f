"""Checks that the caches of `eval` and `train` are not used after anything that their results depend on has changed."""

import shutil
from importlib import metadata

import av
import cv2
import onnxruntime
import pytest

from readroom import _core
from readroom.behavior.model import EMOTION_MODEL
from readroom.datasets.label_table import LabelledClip
from readroom.engine import fingerprint
from readroom.evaluation import evaluate, perception
from readroom.runtime import manifest, processor
from readroom.runtime.store import Store
from readroom.training import extract
from testbed.scenes import portrait


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Returns a folder with a copy of the code and weights, which the keys are made from while the real ones run."""
    root = tmp_path / "install"
    shutil.copytree(fingerprint.PACKAGE_DIR, root / "readroom", ignore=shutil.ignore_patterns("__pycache__", "*.mp4"))
    shutil.copy(_core.__file__, root / "core")
    monkeypatch.setattr(fingerprint, "PACKAGE_DIR", root / "readroom")
    monkeypatch.setattr(_core, "__file__", str(root / "core"))
    return root


def edit(path):
    with path.open("ab") as file:
        file.write(b"\n")


def test_eval_and_train_perceive_afresh_after_a_change_to_the_code(install, tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.png"), portrait())
    (tmp_path / "labels.csv").write_text("path,label\na.png,happy")
    runs, perceive, observe = [], perception.Perceiver._run, extract.observe
    monkeypatch.setattr(perception.Perceiver, "_run", lambda *given: runs.append("eval") or perceive(*given))
    monkeypatch.setattr(extract, "observe", lambda *given: runs.append("train") or observe(*given))

    def perceived():
        runs.clear()
        evaluate("folder", tmp_path, out=tmp_path / "out", cache=tmp_path / "cache", commercial=True)
        extractor = extract.ExampleExtractor(tmp_path / "cache", frozenset({"pixels"}))
        extractor.examples([LabelledClip(tmp_path / "a.png", "happy", "1")], "data", workers=1)
        return runs

    assert perceived() == ["eval", "train"]
    edit(install / "readroom/questions/grammar.txt")
    assert perceived() == []
    for changed in ("core", "readroom/vision/__init__.py"):
        edit(install / changed)
        assert perceived() == ["eval", "train"]


@pytest.mark.parametrize("name", ["manifest.json", "calibration/pose.json", "commercial.model"])
def test_the_key_covers_networks_calibration_and_weights(name, tmp_path, monkeypatch):
    manifest.sources()
    monkeypatch.setattr(Store, "try_to_get", lambda *_: True)
    monkeypatch.setattr(manifest, "MODELS_DIR", shutil.copytree(manifest.MODELS_DIR, tmp_path / "models"))
    unused = [tmp_path / "models" / EMOTION_MODEL.name]
    before = fingerprint.fingerprint([], unused_weights=unused)
    edit(unused[0])
    assert fingerprint.fingerprint([], unused_weights=unused) == before
    edit(tmp_path / "models" / name)
    assert fingerprint.fingerprint([], unused_weights=unused) != before


@pytest.mark.parametrize(
    "owner, name, value",
    [
        (av, "__version__", "0"),
        (av, "library_versions", {}),
        (cv2, "__version__", "0"),
        (onnxruntime, "__version__", "0"),
        (metadata, "version", lambda _: "0"),
        (processor, "name", lambda: "another"),
        (Store, "try_to_get", lambda *_: False),
    ],
)
def test_the_key_covers_libraries_the_processor_and_missing_networks(owner, name, value, monkeypatch):
    before = fingerprint.fingerprint([])
    monkeypatch.setattr(owner, name, value)
    assert fingerprint.fingerprint([]) != before


def test_a_file_among_the_settings_counts_by_its_content(tmp_path):
    def key(name, text):
        (tmp_path / name).write_text(text)
        return fingerprint.fingerprint({"gestures": [str(tmp_path / name)]})

    assert key("a", "one") == key("b", "one") != key("a", "another")


def test_degraded_copies_are_cached_by_the_content_of_their_noises(tmp_path):
    def folders(noise):
        (tmp_path / "noise.wav").write_text(noise)
        return extract.ExampleExtractor(tmp_path, frozenset({"voice"}), 1, (tmp_path / "noise.wav",))._folders()

    (clean, noisy), (same_clean, other_noisy) = folders("rain"), folders("traffic")
    assert clean == same_clean and noisy != other_noisy
