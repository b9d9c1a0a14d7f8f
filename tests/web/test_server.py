"""The server's routes and streams, and who may read them."""

import base64
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

import readroom
from readroom import InputError
from readroom.core.items import Frame
from readroom.core.state import People
from readroom.engine.plan import BUILT_IN
from readroom.sinks.attached import Step
from readroom.testing import SAMPLE, ScriptedRoom
from readroom.web import Server, connections, event_schema, feed, preview, routes, status, streams
from testbed.scenes import cli
from testbed.web_clients import get, stream, until

TOKEN = "open-sesame"


@pytest.fixture
def room():
    with ScriptedRoom(language=True) as room:
        yield room


@pytest.fixture
def server(room):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections, "CLOSE_GRACE_S", 60)  # a loaded machine may need longer
        yield Server(room, port=0)


def frame(t=0.0, width=64, height=48):
    return Step(Frame.of(np.full((height, width, 3), 200, np.uint8), t), [], People(), None, None, 0.0)


def summarize(messages):
    """Returns each message as (type, phase, earlier), or by its name if it is no event."""
    return [(data["type"], data["phase"], data.get("earlier", False)) if data else name for name, data, _ in messages]


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


def metric(server, name):
    return float(
        next(line for line in get(server.url, "/metrics").text.splitlines() if line.startswith(name)).split()[1]
    )


def test_the_command_streams_what_it_prints_and_keeps_the_token_to_itself():
    command = [sys.executable, "-m", "readroom", "replay", SAMPLE, "--cues", "nod", "--json", "--serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--loop"], env=os.environ | {"READROOM_TOKEN": TOKEN}, **pipes) as replay:
        try:
            announced = replay.stderr.readline()
            url = announced.split()[1]
            assert get(url, "/events").status == 401 and get(url, f"/?token={TOKEN}").status == 404
            with stream(url, Authorization=f"Bearer {TOKEN}") as messages:
                streamed = next(data for _, data, _ in messages if data.get("type") == "nod" and "earlier" not in data)
        finally:
            replay.terminate()
        assert streamed in map(json.loads, replay.stdout) and TOKEN not in announced + replay.stderr.read()


@pytest.mark.parametrize(
    "flags, cause",
    [(["--serve", "--host", "0.0.0.0", "--port", "0"], "needs a token"), (["--port", "0"], "without --serve")],
)
def test_bad_flags_exit_with_2(flags, cause):
    result = cli("replay", SAMPLE, "--cues", "nod", *flags, env=os.environ | {"READROOM_TOKEN": ""})
    assert result.returncode == 2 and cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_late_client_learns_what_still_holds_and_gets_every_end(room, server):
    gone, ann = room.arrive(), room.arrive(bearing_deg=-12)
    for person, level in ((gone, "engaged"), (ann, "engaging"), (ann, "engaged")):
        room.emit("engagement", person, level=level)
    room.leave(gone)
    room.emit("nod", ann)
    room.start("speech", ann)
    people = json.loads(get(server.url, "/people").text)
    assert [(each["id"], each["bearing_deg"], each["engagement"]) for each in people["people"]] == [(2, -12, "engaged")]
    assert people["speaker"] == ann
    with stream(server.url) as messages:
        room.close()
        assert summarize(messages) == [
            "reset",
            ("presence", "start", True),
            ("engagement", "instant", True),
            ("focus", "instant", True),
            ("speech", "start", True),
            ("speech", "end", False),
            ("presence", "end", False),
            ("focus", "instant", False),
        ]


def test_a_client_that_comes_back_gets_what_it_missed_or_else_starts_afresh(room, server):
    ann = room.arrive()
    with stream(server.url) as messages:
        (_, _, first_id), (_, _, last_id) = next(messages), next(messages)
    room.leave(ann)
    with ExitStack() as stack:
        ids = (last_id, first_id, "0badf00d-1", last_id + "99")
        resumed, *others = (stack.enter_context(stream(server.url, Last_Event_ID=each)) for each in ids)
        server.close()
        assert summarize(resumed) == [("presence", "end", True)]
        assert [summarize(each) for each in others] == [["reset"]] * 3


def test_a_new_stream_resets_clients(room, server):
    room.emit("device", name="camera", state="ended")
    with stream(server.url) as messages:
        server.step(Step(None, [], People(), None, None, 0.0, is_last=True))
        assert "the stream has ended" in get(server.url, "/health").text
        server.step(frame())
        assert get(server.url, "/health").status == 200
        server.close()
        assert summarize(messages) == ["reset", ("device", "instant", True), "reset"]


def test_a_client_that_does_not_read_is_dropped_and_others_go_on(room, server, monkeypatch):
    monkeypatch.setattr(routes, "CLIENT_TIMEOUT_S", 0.5)
    with connect(server) as stuck:
        stuck.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        stuck.recv(1, socket.MSG_PEEK)
        monkeypatch.undo()
        with stream(server.url) as messages:
            next(messages)
            for index in range(300):
                room.emit("transcript", text=f"{index:<30000}.")
                assert next(messages)[1]["text"].split()[0] == str(index)
            until(lambda: metric(server, "readroom_clients_dropped_total") == 1)


def test_a_client_further_behind_than_the_backlog_is_dropped(room):
    events, blink = feed.Feed(), room.emit("blink")
    texts = streams.event_stream(status.RoomStatus(room, events), "")
    next(texts)
    events.add([blink] * feed.MAX_BACKLOG_EVENTS)
    assert next(texts).count("data:") == feed.MAX_BACKLOG_EVENTS
    events.add([blink] * (feed.MAX_BACKLOG_EVENTS + 1))
    with pytest.raises(TimeoutError):
        next(texts)


LOCAL = {"origins": ["HTTPS://Kiosk.example:443/"]}
GUARDED = {"host": "0.0.0.0", "token": TOKEN}


@pytest.mark.parametrize(
    "options, path, headers, expected",
    [
        (LOCAL, "/people", {"Host": "localhost:80"}, 200),
        (LOCAL, "/people", {"Host": "kiosk.example"}, 200),
        (LOCAL, "/people", {"Host": "other.example"}, 403),
        (LOCAL, "/people", {"Host": "localhost.other.example"}, 403),
        (LOCAL, "/people", {"Host": ""}, 403),
        (LOCAL, "/people", {"Origin": "http://localhost:3000"}, 200),
        (LOCAL, "/people", {"Origin": "http://[::1]:3000"}, 200),
        (LOCAL, "/people", {"Origin": "https://kiosk.example"}, 200),
        (LOCAL, "/people", {"Origin": "http://kiosk.example"}, 403),
        (LOCAL, "/people", {"Origin": "http://127.0.0.1.other.example"}, 403),
        (LOCAL, "/people", {"Origin": "null"}, 403),
        (LOCAL, "/view", {}, 404),
        (LOCAL, "/", {}, 404),
        (LOCAL, "/people?token=wrong", {}, 200),
        ({"dashboard": True}, "/people", {}, 200),
        ({"dashboard": True}, "/", {}, 401),
        ({"dashboard": True}, "/view", {}, 401),
        ({"dashboard": True}, "/view?token=", {}, 401),
        ({"dashboard": True, "token": TOKEN}, f"/?token={TOKEN}", {}, 200),
        ({"dashboard": True}, "/page.py", {}, 404),
        ({"dashboard": True}, "/view", {"Origin": "http://localhost:3000"}, 403),
        (GUARDED, "/health", {}, 401),
        (GUARDED, "/people?token=%C3%A9", {}, 401),
        (GUARDED, "/people", {"Authorization": f"Bearer {TOKEN}x"}, 401),
        (GUARDED, "/people", {"Authorization": f"Bearer {TOKEN}"}, 200),
        (GUARDED, f"/people?token={TOKEN}", {"Host": "192.0.2.7:8642", "Origin": "null"}, 200),
        (GUARDED, f"/people?token={TOKEN}", {"Host": socket.gethostname()}, 200),
        (GUARDED, f"/people?token={TOKEN}", {"Host": "other.example"}, 403),
        (GUARDED, f"/people?token={TOKEN}", {"Origin": "https://other.example"}, 403),
    ],
)
def test_who_may_read(room, options, path, headers, expected):
    response = get(Server(room, port=0, **options).url, path, **headers)
    assert response.status == expected
    assert response.headers["Access-Control-Allow-Origin"] == (None if expected == 403 else headers.get("Origin"))


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": ""}, "host must be"),
        ({"token": ""}, "a token is made of"),
        ({"port": 70000}, "port must be"),
        ({"origins": "https://kiosk.example"}, "must be a list"),
        ({"origins": ["*"]}, "an origin is"),
        ({"origins": ["null"]}, "an origin is"),
    ],
)
def test_bad_options_are_refused(room, options, cause):
    with pytest.raises(InputError, match=cause):
        Server(room, **{"port": 0} | options)


def test_a_token_is_generated_for_pictures_and_only_that_one_is_in_the_url(room):
    first, second = (Server(room, port=0, dashboard=True) for _ in range(2))
    assert first.url == f"{first.base_url}/?token={first.token}" and len(first.token) >= 32
    assert get(first.url, f"/?token={first.token}").status == 200
    assert get(first.url, f"/view?token={second.token}").status == 401
    assert get(first.url, f"/people?token={first.token}", Origin="null").status == 200
    for server in (Server(room, port=0), Server(room, port=0, dashboard=True, token=TOKEN)):
        assert server.url == server.base_url


def test_the_command_prints_an_address_that_opens_the_dashboard():
    command = [sys.executable, "-m", "readroom", "replay", SAMPLE, "--cues", "nod", "--dashboard", "--port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--loop"], env=os.environ | {"READROOM_TOKEN": ""}, **pipes) as replay:
        try:
            url = replay.stderr.readline().split()[1]
            assert [get(url, path).status for path in (f"/?{urlsplit(url).query}", "/", "/people")] == [200, 401, 200]
        finally:
            replay.terminate()


def test_a_port_in_use_is_named(room, server):
    port = urlsplit(server.url).port
    with pytest.raises(InputError, match=f"port {port}: Address already in use"):
        Server(room, port=port)


def test_nonsense_and_crowds_are_turned_away(server, monkeypatch, capfd):
    with connect(server) as client:
        client.sendall(b"\x00\xff not http\r\n\r\n")
        assert b"400" in client.makefile("rb").read()
    assert get(server.url, "/events", method="HEAD").status == 200
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 0)
    with connect(server) as client:
        assert b"503" in client.recv(100)
    assert capfd.readouterr().err == ""


def test_health_follows_the_devices_and_the_input(room, server, monkeypatch):
    def problems():
        response = get(server.url, "/health")
        health = json.loads(response.text)
        assert response.status == (503 if health["problems"] else 200)
        return health["problems"]

    monkeypatch.setattr(status, "INPUT_TIMEOUT_S", 1e6)
    assert problems() == ["no input yet"]
    server.step(frame())
    assert problems() == []
    room.emit("device", name="microphone", state="lost")
    assert problems() == ["microphone: lost"]
    room.emit("device", name="microphone", state="connected")
    assert problems() == []
    monkeypatch.setattr(status, "INPUT_TIMEOUT_S", 0)
    assert problems()[0].startswith("no input for")


@pytest.mark.parametrize(
    "name, state", [("recording", "disk_full"), ("recording", "too_slow"), ("recording", "failed"), ("output", "lost")]
)
def test_a_recording_or_an_output_that_has_failed_is_unhealthy(name, state, room, server, monkeypatch):
    monkeypatch.setattr(status, "INPUT_TIMEOUT_S", 1e6)
    server.step(frame())
    assert get(server.url, "/health").status == 200
    room.emit("device", name=name, state=state)
    response = get(server.url, "/health")
    assert response.status == 503 and json.loads(response.text)["problems"] == [f"{name}: {state}"]


def test_health_returns_when_a_new_recording_follows_one_that_failed(tmp_path, monkeypatch):
    monkeypatch.setattr(status, "INPUT_TIMEOUT_S", 1e6)
    with readroom.Room(cues=[]) as room, Server(room, port=0) as server:
        states = []
        room.on("device")(lambda event: states.append(event.state))
        with monkeypatch.context() as patch:
            patch.setattr("readroom.recording.entries.Packer.record_of", lambda *_: 1 / 0)
            room.record(tmp_path / "first")
            room.push_landmarks([], 0.0, width=64, height=48)
            until(lambda: get(server.url, "/health").text.count("recording: failed"))
        room.record(tmp_path / "second")
        until(lambda: get(server.url, "/health").status == 200)
        room.record(tmp_path / "third")
        room.push_landmarks([], 0.1, width=64, height=48)
        room.flush()
    assert states == ["failed", "connected"]


@pytest.mark.needs("prometheus_client")
def test_prometheus_reads_the_metrics_of_a_real_room():
    from prometheus_client.parser import text_string_to_metric_families

    with readroom.Room(cues=[]) as room, Server(room, port=0) as server:
        room.push_landmarks([], 0.0, width=64, height=48)
        room.flush()
        server.step(Step(None, [ScriptedRoom().emit("device", name="microphone", state="lost")], People(), *[None] * 3))
        families = text_string_to_metric_families(get(server.url, "/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["readroom_frames_total",] == values["readroom_events_total", "device"] == 1
    assert values["readroom_healthy",] == values["readroom_device_up", "microphone"] == 0
    assert values["readroom_dropped_total", "frames"] == 0 and ("readroom_latency_seconds", "p95") in values


@pytest.mark.needs("jsonschema")
def test_the_schema_takes_real_events_and_refuses_wrong_ones(server, sample_timeline):
    from jsonschema import Draft202012Validator

    schema = json.loads(get(server.url, "/schema.json").text)
    Draft202012Validator.check_schema(schema)
    assert schema == event_schema() and set(schema["$defs"]) == BUILT_IN
    validator = Draft202012Validator(schema)
    events = {}
    for event in sample_timeline:
        events[event.type] = json.loads(json.dumps(event.to_dict()))
        validator.validate(events[event.type])
    validator.validate(events["nod"] | {"type": "my_own", "new_field": 1})
    wrong = [("nod", "phase", "middle"), ("nod", "v", 2), ("nod", "type", "wave"), ("nod", "confidence", 2)]
    wrong += [("presence", "box", [0, 1]), ("engagement", "level", "keen"), ("emotion", "scores", {"sad": "very"})]
    assert [each for each in wrong if validator.is_valid(events[each[0]] | {each[1]: each[2]})] == []


def test_a_picture_is_copied_only_for_a_viewer_and_encoded_on_its_thread(room, monkeypatch):
    encoders, encode = [], cv2.imencode
    monkeypatch.setattr(cv2, "imencode", lambda *given: encoders.append(threading.current_thread()) or encode(*given))
    server = Server(room, port=0, dashboard=True)
    with monkeypatch.context() as patch:
        patch.setattr(preview, "PreviewPicture", None)
        server.step(frame())
    with stream(server.url, f"/view?token={server.token}") as messages:
        step = frame(1.0, 2400, 1200)
        server.step(step)
        step.item.bgr[:] = 0  # as the ring does with its slot
        picture = next(data["picture"] for name, data, _ in messages if name == "view" and data["picture"])
    shown = cv2.imdecode(np.frombuffer(base64.b64decode(picture["jpeg"]), np.uint8), cv2.IMREAD_COLOR)
    assert shown.shape == (480, 960, 3) and shown.min() > 190 and picture["size"] == [2400, 1200]
    assert len(encoders) == 1 and encoders[0] is not threading.current_thread()


def test_closing_waits_for_no_client_and_leaves_nothing_behind(room, monkeypatch):
    monkeypatch.setattr(routes, "CLIENT_TIMEOUT_S", 1e6)
    monkeypatch.setattr(streams, "KEEP_ALIVE_INTERVAL_S", 1e6)
    threads, descriptors = set(threading.enumerate()), set(os.listdir("/dev/fd"))
    for _ in range(3):
        with ExitStack() as clients, Server(room, port=0, dashboard=True) as server:
            clients.enter_context(connect(server))  # it never asks
            for path in ("/events", "/view"):  # and these never read
                clients.enter_context(stream(server.url, f"{path}?token={server.token}"))
            room.emit("transcript", text="x" * 2_000_000)
        server.close()
    assert set(threading.enumerate()) <= threads and set(os.listdir("/dev/fd")) <= descriptors
