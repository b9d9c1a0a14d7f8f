"""The dashboard and the five-line page, in Chromium."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import readroom
from readroom.sources.media_file import MediaFile
from readroom.state import Signal
from readroom.testing import SAMPLE, ScriptedRoom
from readroom.web import Server
from readroom.web.server import HOST, PORT
from scenes import push
from web_clients import PATIENCE_S, get, until

pytestmark = pytest.mark.needs("chromium", "playwright")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src=x onerror="document.title=1"></script> &amp; ' + "long" * 40
COUNT_PIXELS = """([id, test]) => {
  const canvas = document.getElementById(id);
  const all = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  const passes = {
    orange: (r, g, b) => r > 200 && g < 130 && b < 100,
    marks: (r, g, b) => r == 74 && g == 222 && b == 158,
    pitch: (r, g, b) => r > 235 && g > 190 && b < 120,
  }[test];
  let count = 0;
  for (let at = 0; at < all.length; at += 4) count += passes(all[at], all[at + 1], all[at + 2]);
  return count;
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.set_default_timeout(1000 * PATIENCE_S)
        yield page
    assert errors == []


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def test_it_shows_the_sample_and_asks_nothing_of_anyone_else(page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with readroom.Room(cues=["smile", "speech"]) as room, Server(room, port=0, dashboard=True) as server:
        page.goto(server.url)
        shows(page, "#link", "Live")
        pieces = [piece for piece in MediaFile(SAMPLE) if piece.t < 3.2]
        for half in range(7):
            push(room, [piece for piece in pieces if int(2 * piece.t) == half])
            room.flush()
        shows(page, ".card .cues", "smile")
        shows(page, "#log li", "speech")
        until(lambda: page.evaluate(COUNT_PIXELS, ["picture", "orange"]) > 1000)
        until(lambda: page.evaluate(COUNT_PIXELS, ["picture", "marks"]) > 100)
        until(lambda: page.evaluate(COUNT_PIXELS, ["timeline", "pitch"]) > 100)
        until(lambda: page.inner_text("#level b").lstrip("-").isdecimal())
        page.uncheck("#marks")
        until(lambda: page.evaluate(COUNT_PIXELS, ["picture", "marks"]) == 0)
    assert {urlsplit(url).netloc for url in asked} == {urlsplit(server.url).netloc}


def test_words_stay_text_and_fit_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    with ScriptedRoom(language=True) as room, Server(room, port=0, dashboard=True, token="abc") as server:
        ann, bob = room.arrive(), room.arrive(distance_m=None, bearing_deg=None, head=None)
        room.emit("transcript", ann, text=MARKUP)
        room.emit("emotion", bob, label=MARKUP, scores={MARKUP: 0.9})
        room.emit("device", name="camera", state="frozen")
        page.goto(f"{server.url}/?token=abc")
        for place in (".said", "#caption", "#log li", ".score"):
            shows(page, place, MARKUP)
        shows(page, "#problems", "camera: frozen")
        shows(page, "#devices [data-tone=bad]", "camera: frozen")
        assert page.locator("img").count() == 0 and page.locator(".card").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        room.leave(ann)
        until(lambda: page.locator(".card h3").all_inner_texts() == ["Person 2"])


def test_it_says_what_holds_a_cue_back_and_can_pause(page):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        ann = room.arrive(signals={"wave": Signal(0.1, 0.5, "wrist not seen"), "mine": Signal(0.2, 0.4, MARKUP)})
        bob = room.arrive(signals={"wave": Signal(0.3, 0.5, "the hand is too low")})
        page.goto(server.url)
        shows(page, "#signal-text", "0.30 against 0.50, held back: the hand is too low")
        page.select_option("#signal-person", str(ann))
        shows(page, "#signal-text", "wrist not seen")
        page.select_option("#signal-cue", "mine")
        shows(page, "#signal-text", MARKUP)
        page.click("#pause")
        room.emit("wave", bob, confidence=0.83)
        room.update(ann, signals={"mine": Signal(0.9, 0.4)})
        page.wait_for_timeout(1000)
        assert "wave" not in page.inner_text("#log") and "0.20 against" in page.inner_text("#signal-text")
        page.click("#pause")
        shows(page, "#log li .confidence", "0.83")
        shows(page, "#signal-text", "0.90 against 0.40: high enough")


def test_it_reconnects_to_a_restarted_server_and_forgets_the_old_one(page):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        room.emit("wave", room.arrive())
        page.goto(server.url)
        shows(page, "#log li", "wave")
        with ScriptedRoom() as next_room:
            server.close()
            with Server(next_room, port=urlsplit(server.url).port, dashboard=True):
                next_room.emit("shrug", next_room.arrive())
                shows(page, "#log li", "shrug")
                shows(page, "#link", "Live")
                assert "wave" not in page.inner_text("#log")
    shows(page, "#link", "Reconnecting")


@pytest.mark.parametrize("opened_from", ["a local port", "a file"])
def test_the_five_line_page(page, tmp_path, opened_from):
    token = "abc" if opened_from == "a file" else None
    files = ThreadingHTTPServer((HOST, 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    with files, ScriptedRoom() as room, Server(room, port=0, token=token) as server:
        html, usual = (Path(__file__).parents[1] / "demos" / "page.html").read_text(), f"http://{HOST}:{PORT}"
        assert usual in html
        (tmp_path / "page.html").write_text(html.replace(usual, server.url))
        threading.Thread(target=files.serve_forever, args=(0.05,), daemon=True).start()
        ann = room.arrive()
        page.goto(
            f"{tmp_path.as_uri()}/page.html?token=abc" if token else f"http://{HOST}:{files.server_port}/page.html"
        )
        files.shutdown()
        shows(page, "#sign", "Hello!")
        room.emit("yes_no", ann, value="yes", by="nod")
        shows(page, "#sign", "Yes")
        room.leave(ann)
        shows(page, "#sign", "Goodbye")
        assert get(server.url, "/view?token=abc").status == 404
