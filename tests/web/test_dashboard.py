"""The dashboard, in Chromium."""

from dataclasses import replace
from itertools import combinations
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
from testbed.browser import PHONE, shows
from testbed.scenes import push
from testbed.scripts import TURN, script
from testbed.web_clients import until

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
window.titles = []; // or, until the first drawing, this name gives the canvas that has it as its id
for (const name of ["clearRect", "roundRect", "fillText"]) {
  const draw = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function (...given) {
    if (this.canvas.id === "titles" && name === "clearRect") window.titles = [];
    if (this.canvas.id === "titles" && name === "roundRect") window.lastBox = given.slice(0, 4);
    if (this.canvas.id === "titles" && name === "fillText") titles.push([given[0], ...lastBox]);
    return draw.apply(this, given);
  };
}"""
END_OF_STREAM = Step(None, [], People(), None, None, 0.0, is_last=True)


def show_picture(server, room):
    """Gives the server an orange picture, with the room's people in it."""
    server.step(Step(Frame.of(np.full((480, 640, 3), (0, 100, 255), np.uint8), 0.0), [], room.people, None, None, 0.0))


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
        for place in (".said", "#caption", "#log li", ".emotion"):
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
        shows(page, "#link", "Page paused")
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


def test_one_emotion_is_shown_for_one_person(page):
    page.add_init_script(NOTE_TITLES)
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        room.emit("emotion", room.arrive(), label="angry", scores={"neutral": 0.82, "angry": 0.1})
        page.goto(server.url)
        assert until(lambda: show_picture(server, room) or page.evaluate("window.titles"))[0][0] == "1 · angry"
        shows(page, ".card", "angry")
        assert "neutral" not in page.inner_text("#people")


def test_the_scores_words_agree_with_what_the_cue_did(page):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        ann = room.arrive(
            signals={"wave": Signal(0, 0.5, "wrist not seen"), "engagement": Signal(1), "shrug": Signal(1)}
        )
        room.start("wave", ann)
        room.emit("engagement", ann, level="engaged")
        room.emit("shrug", ann)
        page.goto(server.url)
        shows(page, "#signal-text", "The score has dropped to 0.00 (wrist not seen), so this ends if it stays low.")
        page.select_option("#signal-cue", "engagement")
        shows(page, "#signal-text", "1.00 against 0.50: engaged")
        page.select_option("#signal-cue", "shrug")
        shows(page, "#signal-text", "1.00 against 0.50: fired at 0:00.0")


@pytest.mark.parametrize("how", ["leaves", "is hidden"])
def test_the_score_moves_on_to_the_next_visitor_at_once(page, how):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        ann = room.arrive(signals={"wave": Signal(0.1, 0.5, "the first")})
        page.goto(server.url)
        page.select_option("#signal-person", str(ann))
        shows(page, "#signal-text", "the first")
        room.wait(1)
        if how == "leaves":
            room.leave(ann)
        else:
            room.update(ann, in_view=False)
            shows(page, ".card", "hidden, and remembered")
        room.arrive(signals={"wave": Signal(0.2, 0.5, "the second")})
        shows(page, "#signal-text", "the second")
        page.select_option("#signal-person", str(ann))
        shows(page, "#signal-text", "Person 1")


@pytest.mark.parametrize(
    "end, said",
    [
        (lambda room, server: room.emit("device", name="camera", state="lost"), "camera: lost"),
        (lambda room, server: room.pause(), "The room is paused"),
        (lambda room, server: server.close(), "No connection"),
        (lambda room, server: None, "No picture"),
    ],
    ids=["camera lost", "paused", "server gone", "no more frames"],
)
def test_the_last_picture_does_not_stay(page, end, said):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        page.goto(server.url)
        until(lambda: show_picture(server, room) or page.evaluate(COUNT_PIXELS, ["picture", "orange"]))
        end(room, server)
        shows(page, "#no-picture", said)
        assert page.evaluate(COUNT_PIXELS, ["picture", "orange"]) == 0
        assert (page.inner_text("#link") == "Room paused") == room.paused


def test_on_a_phone_pause_is_beside_the_score_and_people_need_no_scrolling_of_their_own(page):
    page.set_viewport_size(PHONE)
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        for _ in range(4):
            room.arrive()
        page.goto(server.url)
        shows(page, ".card", "Person 4")
        assert abs(page.locator("#pause").bounding_box()["y"] - page.locator("#signal").bounding_box()["y"]) < 60
        last, panel = (page.locator(each).last.bounding_box() for each in (".card", "#people"))
        assert last["y"] + last["height"] < panel["y"] + panel["height"]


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
        titles = until(lambda: show_picture(server, room) or page.evaluate("window.titles"))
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
            shows(page, "#link", "Wrong token")
            shows(page, "#refusal", "?token=")
            page.reload()
            shows(page, "h3", "This token is wrong")
            page.fill("[name=token]", "other")
            page.click("button")
            shows(page, "#link", "Live")
