"""The dashboard, in Chromium."""

import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Hop
from readroom.core.state import People, Signal, Voice
from readroom.sinks.attached import Step
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE, ScriptedRoom
from readroom.web import Server
from readroom.web.server import DEFAULT_HOST as HOST
from readroom.web.server import DEFAULT_PORT as PORT
from testbed.browser import PHONE, shows
from testbed.scenes import push
from testbed.scripts import TURN, script
from testbed.web_clients import get, until

pytestmark = pytest.mark.needs("chromium", "playwright")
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
NOTE_TITLES = """
for (const name of ["clearRect", "roundRect", "fillText"]) {
  const draw = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function (...given) {
    if (this.canvas.id === "picture" && name === "clearRect") window.titles = [];
    if (this.canvas.id === "picture" && name === "roundRect") window.lastBox = given.slice(0, 4);
    if (this.canvas.id === "picture" && name === "fillText") titles.push([given[0], ...lastBox]);
    return draw.apply(this, given);
  };
}"""
END_OF_STREAM = Step(None, [], People(), None, None, 0.0, is_last=True)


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
            with Server(next_room, port=urlsplit(server.url).port, dashboard=True, token=server.token):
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
        html, usual = (Path(__file__).parents[2] / "demos" / "page.html").read_text(), f"http://{HOST}:{PORT}"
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


def test_titles_in_a_crowd_keep_apart_and_mark_the_speaker(page):
    page.add_init_script(NOTE_TITLES)
    page.set_viewport_size(PHONE)
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        for x in (0.0, 0.05, 0.3, 0.42, 0.54, 0.9):
            person = room.arrive(box=(x, 0.05, x + 0.1, 0.6))
            room.emit("emotion", person, label="surprised")
            room.emit("engagement", person, level="disengaging")
        room.start("speech", 3)
        page.goto(server.url)
        picture = Step(Frame.of(np.zeros((480, 640, 3), np.uint8), 0.0), [], room.people, None, None, 0.0)
        titles = until(lambda: server.step(picture) or page.evaluate("window.titles"))
    assert sorted(text.split()[0] for text, *_ in titles) == list("123456")
    assert [text[0] for text, *_ in titles if "speaking" in text] == ["3"]
    for (_, x, y, width, height), (_, other_x, other_y, other_width, _) in combinations(titles, 2):
        assert abs(y - other_y) >= height or x + width <= other_x or other_x + other_width <= x


def test_the_list_follows_a_corrected_speaker_and_tells_a_type_that_it_does_not_know(page):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        speech, bob = room.start("speech", room.arrive()), room.arrive()
        page.goto(server.url)
        badge = page.locator("#log li", has_text="speech").locator(".badge")
        assert badge.inner_text() == "1"
        (turn,) = script(TURN).events
        server.step(Step(None, [replace(speech, phase="end", person=bob), turn], room.people, None, None, 0.0))
        shows(page, "#log li", "“=1+1”, addressed 0.9, emotion happy, cues nod smile")
        assert badge.inner_text() == "2"


def test_a_new_stream_keeps_the_list_and_forgets_the_pitch(page):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        room.emit("wave", room.arrive())
        server.step(Step(Hop(0.032, np.zeros(512)), [], room.people, None, Voice(-20, 217, 1), 0.0))
        page.goto(server.url)
        shows(page, "#pitch", "217")
        server.step(END_OF_STREAM)
        room.emit("shrug", 1)
        shows(page, "#pitch", "no voice")
        for _ in range(2):  # also for a tab that comes back
            shows(page, "#log li", "shrug")
            rows = page.locator("#log li").all_inner_texts()
            assert len(rows) == 4 and "shrug" in rows[0] and "new stream" in rows[1] and "wave" in rows[2]
            page.reload()


def test_on_a_phone_the_list_stays_where_it_is(page):
    def places():
        return page.locator("#log").bounding_box(), page.locator("#log li", has_text="shrug").bounding_box()

    page.set_viewport_size(PHONE)
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        ann = room.arrive()
        for kind in ["nod"] * 10 + ["shrug"] + ["nod"] * 10:
            room.emit(kind, ann)
        page.goto(server.url)
        until(lambda: page.locator("#log li").count() == 22 and page.locator(".card").count())
        page.evaluate("document.getElementById('log').scrollTop = 200")
        before = places()
        for kind in ("smile", "wave", "clap", "frown", "point"):
            room.start(kind, room.arrive(), **{"direction": "up"} if kind == "point" else {})
        for name in ("camera", "microphone", "recording"):
            room.emit("device", name=name, state="lost")
        shows(page, "#problems", "recording: lost")
        shows(page, ".card .cues", "point")
        assert [each["y"] for each in places()] == pytest.approx([each["y"] for each in before], abs=3)


def test_a_wrong_token_is_named(page):
    with ScriptedRoom() as room:
        with Server(room, port=0, dashboard=True, token="abc") as server:
            page.goto(f"{server.url}/?token=abc")
            shows(page, "#link", "Live")
        with Server(room, port=urlsplit(server.url).port, dashboard=True, token="other"):
            shows(page, "#link", "Needs a token")
            shows(page, "#refusal", "?token=")
