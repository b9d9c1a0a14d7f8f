"""Checks the vision networks on our own kernels. cpp/tests/test_network.cpp holds each operator to its definition."""

import shutil

import cv2
import numpy as np
import pytest

from readroom._core import kernel_names
from readroom.runtime import compiler, manifest, to_native
from readroom.runtime.native import NativeNetwork, Program
from readroom.runtime.networks import MAX_INT8_ERROR, Networks
from readroom.runtime.session import Network
from readroom.runtime.store import Store, write_sealed
from readroom.vision.region import Region
from testbed.scenes import portrait

NAMES = [name for name, source in manifest.sources().items() if source.kind == "tflite"]


def int8(name):
    return Program.from_bytes(Store().load(name, "int8"))


@pytest.mark.parametrize("name", NAMES)
def test_in_float_they_give_what_onnx_runtime_gives(name):
    model = compiler.convert(manifest.sources()[name], Store().original(name))
    theirs, ours = Network(model.SerializeToString()), NativeNetwork(to_native.lower(model))
    inputs = ours.example_inputs()
    for a, b in zip(theirs(*inputs), ours(*inputs), strict=True):
        np.testing.assert_allclose(b.ravel(), a.ravel(), atol=1e-3 * max(np.abs(a).max(), 1))


@pytest.mark.parametrize("name", NAMES)
def test_most_work_is_in_int8_and_exact_enough_for_auto(name):
    assert int8(name).int8_share > 0.5 and manifest.calibration(name).error <= MAX_INT8_ERROR


def test_a_processor_with_no_vectors_finds_the_same_points():
    best, plain = (NativeNetwork(int8("face_mesh"), each) for each in (kernel_names()[0], "plain"))
    face = Region(240, 116, 170).tensor(portrait(), 192)
    np.testing.assert_allclose(plain(face)[0], best(face)[0], atol=0.5)  # pixels, of 192


def test_the_person_detector_scores_people_alike_in_int8():
    planes = cv2.dnn.blobFromImage(portrait(), 1 / 127.5, (300, 300), (127.5, 127.5, 127.5), swapRB=True)
    logits = (Networks(form).person_detector(planes)[1].reshape(1917, 24)[:, 4] for form in ("fp32", "int8"))
    exact, rounded = (1 / (1 + np.exp(-each)) for each in logits)
    assert exact.max() > 0.2 and 0 < np.abs(exact - rounded).max() < 0.03


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(ValueError, match="shape"):
        NativeNetwork(int8("iris"))(np.zeros((1, 3, 64, 32), np.float32))


def test_an_earlier_releases_store_serves_a_device_with_no_network(tmp_path, monkeypatch):
    """Such a store holds ONNX graphs, under these names, and no originals to build from."""
    graph = Store().load("iris", "fp32")
    for name in ("iris.fp32.dc88bcada5c3.model", "iris.int8.956dafc3ef47.model"):
        write_sealed(tmp_path / name, graph)
    original = Store().original("iris")
    monkeypatch.setenv("READROOM_MODELS", str(tmp_path))
    monkeypatch.setattr(Store, "original", lambda *_: pytest.fail("it went online"))
    assert Networks().form("iris") == "fp32"
    assert all(isinstance(Networks(each)["iris"], Network) for each in ("auto", "fp32", "int8"))

    monkeypatch.setattr(Store, "original", lambda *_: original)
    (tmp_path / "originals").mkdir()
    shutil.copy(original, tmp_path / "originals")
    assert isinstance(Networks("int8")["iris"], NativeNetwork)
