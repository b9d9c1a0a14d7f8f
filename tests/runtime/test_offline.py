"""Checks that, with its models cached, the whole pipeline runs where there is no network at all."""

import json
import os
import subprocess
import sys

import onnx
import onnxruntime
import pytest

from readroom.runtime.quantize import measure_ranges
from readroom.runtime.session import Network
from readroom.runtime.store import Store
from testbed.scenes import SAMPLE
from tests.conftest import IN_CI

# A user namespace lets anyone make one. Where those are off, root can do without.
WAYS = (["unshare", "--net", "--map-root-user"], ["unshare", "--net"])
PIPELINE = """
import json, socket, sys

interfaces = [name for _, name in socket.if_nameindex()]
attempts = []
WATCHED = ("socket.connect", "socket.getaddrinfo", "socket.sendto", "subprocess.Popen")
sys.addaudithook(lambda event, arguments: event in WATCHED and attempts.append(f"{event} {arguments}"))

import readroom

timeline = readroom.replay(sys.argv[1], cues=["presence", "smile", "nod", "wave", "speech", "emotion", "transcript"])
answer = timeline.ask("Does she nod?").answer
events = [event.to_dict() for event in timeline]
print(json.dumps({"interfaces": interfaces, "attempts": attempts, "events": events, "answer": answer}))
"""


def run(*prefix):
    command = [*prefix, sys.executable, "-c", PIPELINE, SAMPLE]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.needs("unshare")
def test_the_pipeline_runs_with_only_loopback():
    way = next((each for each in WAYS if subprocess.run([*each, "true"], capture_output=True).returncode == 0), None)
    if way is None:
        (pytest.fail if IN_CI else pytest.skip)("this user may not make a network namespace")
    usual = run()  # which also fills the cache
    alone = run(*way)
    assert alone["interfaces"] == ["lo"]
    assert not [each for each in alone["attempts"] if each.startswith("socket") or "'pip'" in each or "npm" in each]
    assert (alone["events"], alone["answer"]) == (usual["events"], usual["answer"]) and alone["answer"]
    assert {"presence", "smile", "nod", "speech", "emotion", "transcript"} <= {each["type"] for each in alone["events"]}


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """The environment is bare, since ONNX Runtime also keeps none where it takes itself to be in CI."""
    env = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", "import readroom"], env=env, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []


def test_telemetry_is_off_for_every_session_though_the_host_turned_it_on(monkeypatch):
    """The variable that readroom sets is too late for a host that imported ONNX Runtime first."""
    graph, calls, new_session = Store().load("iris", "fp32"), [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a, **k: calls.append("session") or new_session(*a, **k)
    )
    network = Network(graph)
    measure_ranges(onnx.load_from_string(graph), [{"image": network.example_inputs()[0]}])
    assert calls == ["off", "session"] * 2
