"""demos/page.html, in Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from readroom.testing import ScriptedRoom
from readroom.web import Server
from testbed.browser import shows
from testbed.web_clients import until

pytestmark = pytest.mark.needs("chromium", "playwright")
DEMOS = Path(__file__).parents[2] / "demos"
# Headless Chromium has no voices. This one speaks until the test calls `finish()`.
FAKE_VOICE = """
speechSynthesis.getVoices = () => [{}];
speechSynthesis.speak = (utterance) => (window.finish = () => utterance.onend());
"""


@pytest.fixture
def room(monkeypatch):
    """Yields a room whose `asked` lists those from whom an answer has been expected."""
    with ScriptedRoom() as room:
        room.asked, expect_answer = [], room.expect_answer

        def noting(person, *rest):
            pending = expect_answer(person, *rest)
            room.asked.append(person)
            return pending

        monkeypatch.setattr(room, "expect_answer", noting)
        yield room


def open_from_file(page, server, token=None):
    page.goto(f"{DEMOS.as_uri()}/page.html?server={server.base_url}&token={token or server.token}")


def engage(room):
    room.emit("engagement", person := room.arrive(), level="engaged")
    return person


def test_it_greets_asks_takes_a_nod_and_serves_the_next(page, room):
    server = Server(room, port=0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=DEMOS)) as files:
        threading.Thread(target=files.serve_forever, args=(0.05,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{files.server_port}/page.html?server={server.base_url}&token={server.token}")
        files.shutdown()
    shows(page, "#hint", "Step up")
    ann, bob = engage(room), engage(room)
    shows(page, "#sign", "Hello! Do you have an appointment?")
    until(lambda: room.asked == [ann])
    room.emit("yes_no", bob, value="no", by="head_shake")
    room.emit("yes_no", ann, value="yes", by="nod")
    shows(page, "#sign", "Please take a seat.")
    until(lambda: room.asked == [ann, bob])
    room.wait(9)
    shows(page, "#sign", "Ring the bell")
    room.leave(ann)
    room.leave(bob)
    shows(page, "#sign", "Welcome")


def test_it_says_when_it_speaks_and_serves_someone_who_was_already_there(page, room):
    page.add_init_script(FAKE_VOICE)
    server = Server(room, port=0, token="abc")
    ann = engage(room)
    open_from_file(page, server)
    page.wait_for_function("() => Boolean(window.finish)")
    assert room.is_speaking and room.asked == []
    page.evaluate("finish()")
    until(lambda: room.asked == [ann])
    assert not room.is_speaking
    room.emit("yes_no", ann, value="no", by="head_shake")
    shows(page, "#sign", "I'll call someone")


def test_a_wrong_token_is_explained_and_tried_again(page, room):
    with Server(room, port=0) as server:
        open_from_file(page, server, "abc")
        shows(page, "#hint", "?token=")
    Server(room, port=urlsplit(server.url).port, token="abc")
    engage(room)
    shows(page, "#sign", "Hello!")
