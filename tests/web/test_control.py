"""POST /control, what a paused room serves, and the OpenAPI document."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pytest

import readroom
from readroom import Zone
from readroom.core.items import Frame
from readroom.core.state import Signal
from readroom.sinks.attached import Step
from readroom.testing import ScriptedRoom
from readroom.web import Server, status
from testbed.scenes import HEIGHT, WIDTH, seen_face
from testbed.web_clients import get, post, stream, until


@pytest.fixture
def room():
    with ScriptedRoom(language=True) as room:
        yield room


@pytest.fixture
def server(room):
    return Server(room, port=0, origins=["https://kiosk.example"])


@pytest.fixture
def questions(room, monkeypatch):
    """Collects what `expect_answer` returns, so that a test can wait until a request has got that far."""
    asked, expect_answer = [], room.expect_answer
    monkeypatch.setattr(room, "expect_answer", lambda *given: asked.append(expect_answer(*given)) or asked[-1])
    return asked


def test_every_field_reaches_the_room(room, server):
    room.arrive()
    bob = room.arrive()
    zone = {"region": [0.2, 0, 0.8, 1], "exclude": [[0, 0, 0.1, 0.1]], "min_distance_m": 0, "max_distance_m": None}
    tuning = {"wave": {"sensitivity": 0.8}}
    response = post(server, {"speaking": True, "moving": True, "focus": bob, "tuning": tuning, "zone": zone})
    assert json.loads(response.text) == {"paused": False, "focus": bob, "tuning": tuning, "zone": zone}
    assert room.is_speaking and room.is_moving and room.focus.id == bob
    assert room.options.zone == Zone(region=(0.2, 0, 0.8, 1), exclude=((0, 0, 0.1, 0.1),))
    with stream(server.url) as messages:
        assert next(data for _, data, _ in messages if data.get("type") == "focus")["person"] == bob
    state = json.loads(post(server, b'\xef\xbb\xbf{"zone": null, "focus": null, "speaking": false}').text)
    assert state == {"paused": False, "focus": None, "tuning": tuning, "zone": None}
    assert room.is_moving and not room.is_speaking


@pytest.mark.parametrize(
    "fields, named",
    [
        ({"speeking": True}, "speeking"),
        ({"speaking": "yes"}, "speaking"),
        ({"moving": 1}, "moving"),
        ({"paused": None}, "paused"),
        ({"focus": 9}, "focus"),
        ({"focus": True}, "focus"),
        ({"tuning": {"waev": {"sensitivity": 0.8}}}, "waev"),
        ({"tuning": {"wave": {"sensitivity": 7}}}, "wave.sensitivity"),
        ({"tuning": {"wave": {"sensitivity": "0.8"}}}, "wave.sensitivity"),
        ({"tuning": {"wave": 0.8}}, "tuning"),
        ({"tuning": None}, "tuning"),
        ({"zone": {"region": [0, 0, 2, 1]}}, "zone.region"),
        ({"zone": {"region": [0.8, 0, 0.2, 1]}}, "region"),
        ({"zone": {"exclude": [0, 0, 1, 1]}}, "zone.exclude"),
        ({"zone": {"min_distance_m": 3, "max_distance_m": 2}}, "zone"),
        ({"zone": {"max_distance": 2}}, "max_distance"),
        ({"expect_answer": {}}, "person"),
        ({"expect_answer": {"person": 1, "timeout_s": 0}}, "expect_answer.timeout_s"),
        ({"expect_answer": {"person": 1, "choices": "tea"}}, "expect_answer.choices"),
        ({"expect_answer": {"person": 1, "choices": [""]}}, "choices"),
    ],
)
def test_a_bad_field_is_named_and_changes_nothing(room, server, fields, named):
    good = {"speaking": True, "moving": True, "paused": True, "focus": room.arrive()}
    response = post(server, good | {"tuning": {"nod": {"sensitivity": 1}}, "zone": {"max_distance_m": 2}} | fields)
    assert response.status == 400 and named in response.text
    assert not any([room.is_speaking, room.is_moving, room.paused, room.focus, room.options.tuning, room.options.zone])


@pytest.mark.parametrize(
    "body, expected",
    [
        (b"", 400),
        (b"speaking=true", 400),
        (b"[]", 400),
        (b'{"tuning": {"wave": {"sensitivity": NaN}}}', 400),
        (b'{"tuning": {"\xff": 1}}', 400),
        (b'{"tuning": {"wave": ' + b"[" * 30000 + b"]" * 30000 + b"}}", 400),
        (b'{"speaking": true}' + b" " * 3_000_000, 413),
    ],
    ids=["empty", "a form", "a list", "NaN", "not UTF-8", "nested", "large"],
)
def test_a_bad_body_is_refused(room, server, body, expected):
    assert post(server, body).status == expected and not room.is_speaking


@pytest.mark.parametrize(
    "headers, expected",
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "other.example"}, 403),
        ({"Origin": "https://kiosk.example"}, 200),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Origin": "null"}, 200),
    ],
)
def test_who_may_control(room, server, headers, expected):
    assert post(server, {"speaking": True}, **headers).status == expected
    assert room.is_speaking == (expected == 200)


def test_methods(server):
    assert get(server.url, f"/control?token={server.token}").headers["Allow"] == "POST"
    assert post(server, {}, "/people").status == 405 and post(server, {}, "/save").status == 404
    preflight = get(server.url, "/control", method="OPTIONS", Origin="https://kiosk.example").headers
    assert "POST" in preflight["Access-Control-Allow-Methods"]
    assert "Content-Type" in preflight["Access-Control-Allow-Headers"]


@pytest.mark.parametrize(
    "happen, outcome, value",
    [
        (lambda room, ann: room.emit("yes_no", ann, value="yes", by="nod"), "answered", "yes"),
        (lambda room, ann: room.emit("transcript", ann, text="Coffee, please."), "answered", "coffee"),
        (lambda room, ann: room.wait(4), "timeout", None),
        (lambda room, ann: room.leave(ann), "left", None),
    ],
)
def test_an_answer_is_waited_for(room, server, questions, happen, outcome, value):
    ann, bob = room.arrive(), room.arrive()
    question = {"person": ann, "timeout_s": 3, "choices": ["tea", "coffee"] if value == "coffee" else None}
    with ThreadPoolExecutor(1) as client:
        response = client.submit(post, server, {"expect_answer": question})
        until(lambda: questions)
        room.emit("yes_no", bob, value="no", by="head_shake")
        happen(room, ann)
        answer = json.loads(response.result().text)["answer"]
    assert (answer["outcome"], answer["value"]) == (outcome, value)


@pytest.mark.parametrize("closed", ["client", "server"])
def test_hanging_up_ends_the_wait(room, server, questions, closed):
    body = json.dumps({"expect_answer": {"person": room.arrive(), "timeout_s": 3600}})
    head = f"POST /control?token={server.token} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as client:
        client.sendall((head + body).encode())
        until(lambda: questions)
        assert not questions[0].done()
        (client if closed == "client" else server).close()
        until(questions[0].done)


def test_the_dashboard_shows_nobody_once_frames_have_stopped(room, monkeypatch):
    server = Server(room, port=0, dashboard=True)
    room.arrive()
    server.step(Step(Frame(0.0, WIDTH, HEIGHT), [], room.people, None, None, 0.0))
    for timeout_s, count in ((1e6, 1), (0, 0)):
        monkeypatch.setattr(status, "INPUT_TIMEOUT_S", timeout_s)
        with stream(server.url, f"/view?token={server.token}") as messages:
            assert len(next(data for name, data, _ in messages if name == "view")["people"]) == count


def test_a_paused_room_serves_nothing_and_is_healthy(monkeypatch):
    with readroom.Room(cues=[]) as room, Server(room, port=0, dashboard=True) as server:
        view_path = f"/view?token={server.token}"
        with stream(server.url, view_path) as messages:
            for index in range(20):
                room.push_landmarks([seen_face()], index / 20, width=WIDTH, height=HEIGHT)
            room.flush()
            assert next(data for name, data, _ in messages if name == "view" and data["picture"])
            assert json.loads(post(server, {"paused": True}).text)["paused"]
            room.push_frame(np.zeros((HEIGHT, WIDTH, 3), np.uint8), 1.0)
            room.flush()
            with stream(server.url, view_path) as late_messages:
                first = [next(late_messages) for _ in range(5)]
        assert {data["type"] for name, data, _ in first if name == "message"} <= {"device", "focus"}
        assert {(data["picture"], len(data["people"])) for name, data, _ in first if name == "view"} == {(None, 0)}
        with monkeypatch.context() as patch:
            patch.setattr(status, "INPUT_TIMEOUT_S", 0)
            health = get(server.url, "/health")
        assert health.status == 200 and json.loads(health.text)["paused"]
        post(server, {"paused": False})
        for index in range(40, 60):
            room.push_landmarks([seen_face()], index / 20, width=WIDTH, height=HEIGHT)
        room.flush()
        assert len(json.loads(get(server.url, "/people").text)["people"]) == 1


@pytest.mark.needs("openapi_spec_validator")
def test_the_openapi_document_is_valid_and_describes_what_is_sent(room, server):
    from jsonschema import Draft202012Validator
    from openapi_spec_validator import validate

    document = json.loads(get(server.url, "/openapi.json").text)
    validate(document)

    def is_a(name, value):
        described = document["components"]["schemas"][name]["properties"]
        validator = Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": document["components"]})
        return validator.is_valid(value) and (name == "Event" or value.keys() <= described.keys())

    nod = room.emit("nod", ann := room.arrive(signals={"wave": Signal(0.1, 0.5, "wrist not seen")}))
    room.emit("emotion", ann, label="happy", scores={"happy": 0.9})
    people = json.loads(get(server.url, "/people").text)
    request = {"zone": {"max_distance_m": 2}, "tuning": {"wave": {"sensitivity": 1}}, "expect_answer": {"person": 9}}
    assert is_a("People", people) and is_a("Person", people["people"][0]) and is_a("Event", nod.to_dict())
    assert is_a("Health", json.loads(get(server.url, "/health").text))
    assert is_a("ControlRequest", request) and is_a("ControlResponse", json.loads(post(server, request).text))
    assert not is_a("ControlRequest", {"speaking": "yes"}) and not is_a("Event", nod.to_dict() | {"type": "wave"})
    assert 404 not in {get(server.url, path, method="HEAD").status for path in document["paths"]}
