"""Setting up a kiosk from the dashboard, in Chromium: the zone, the sensitivity and Save."""

import numpy as np
import pytest

import readroom
from readroom import Zone, load_options
from readroom.core.items import Frame
from readroom.core.state import Signal
from readroom.sinks.attached import Step
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE, ScriptedRoom
from readroom.web import Server
from testbed.browser import PHONE, shows
from testbed.web_clients import until

pytestmark = pytest.mark.needs("chromium", "playwright")


def open_with_picture(page, room, server):
    page.goto(server.url)
    step = Step(Frame.of(np.zeros((360, 640, 3), np.uint8), 0.0), [], room.people, None, None, 0.0)
    until(lambda: server.step(step) or page.is_visible("#zones"))


def drag(page, selector, right, down, device):
    """Drags an element's middle by these fractions of the picture, with the mouse or a finger."""
    picture, box = page.locator("#zones").bounding_box(), page.locator(selector).bounding_box()
    start = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    path = np.linspace(start, start + np.array([right * picture["width"], down * picture["height"]]), 4).tolist()
    if device == "mouse":
        page.mouse.move(*path[0])
        page.mouse.down()
        page.mouse.move(*path[-1], steps=3)
        page.mouse.up()
        return
    session = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * 3], path):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def wait_for_regions(room, *expected):
    def regions():
        zone = room.options.zone or Zone()
        return np.ravel([zone.region, *zone.exclude]).tolist()

    until(lambda: regions() == pytest.approx(np.ravel(expected).tolist(), abs=0.01))


@pytest.mark.parametrize("device", ["mouse", "finger"])
def test_the_zone_and_an_excluded_region_are_dragged(page, device):
    if device == "finger":
        page.set_viewport_size(PHONE)
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        open_with_picture(page, room, server)
        drag(page, ".region [data-edges=se]", -0.5, -0.2, device)
        wait_for_regions(room, (0, 0, 0.5, 0.8))
        drag(page, ".region", 0.7, 0, device)  # it stops at the picture's edge
        wait_for_regions(room, (0.5, 0, 1, 0.8))
        page.click("#exclude")
        page.locator("#stage").scroll_into_view_if_needed()
        drag(page, ".excluded [data-edges=se]", 0.1, 0.5, device)
        wait_for_regions(room, (0.5, 0, 1, 0.8), (0.06, 0.12, 0.36, 0.82))
        drag(page, ".excluded", 0, 0.1, device)
        wait_for_regions(room, (0.5, 0, 1, 0.8), (0.06, 0.22, 0.36, 0.92))
        page.click(".excluded .remove")
        page.press(".region [data-edges=nw]", "ArrowDown")
        wait_for_regions(room, (0.5, 0.01, 1, 0.8))
        page.click("#revert")
        wait_for_regions(room, (0, 0, 1, 1))


def test_scrolling_over_the_picture_leaves_the_zone_alone(page):
    page.set_viewport_size(PHONE)
    with ScriptedRoom(zone=Zone(region=(0.2, 0.3, 0.8, 0.9))) as room, Server(room, port=0, dashboard=True) as server:
        open_with_picture(page, room, server)
        drag(page, ".region", 0, -0.5, "finger")
        page.wait_for_function("() => scrollY > 0")
        wait_for_regions(room, (0.2, 0.3, 0.8, 0.9))


def test_the_slider_acts_at_once_and_save_keeps_comments(page, tmp_path):
    file = tmp_path / "lobby.toml"
    file.write_text("max_people = 2  # a small desk\n")
    with ScriptedRoom(**load_options(file)) as room, Server(room, port=0, dashboard=True, settings=file) as server:
        room.arrive(signals={"wave": Signal(0), "mine": Signal(0)})
        page.goto(server.url)
        page.select_option("#signal-cue", "mine")
        shows(page, "#sensitivity-value", "fixed")
        page.select_option("#signal-cue", "smile")
        page.fill("#sensitivity", "0.8")
        until(lambda: room.options.tuning == {"smile": {"sensitivity": 0.8}})
        page.fill("#max-distance", "2.5")
        page.press("#max-distance", "Enter")
        shows(page, "#save-state", "not saved")
        page.click("text=Save to lobby.toml")
        shows(page, "#save-state", "Saved to lobby.toml")
        page.wait_for_selector("#save", state="hidden")
    assert load_options(file) == {"max_people": 2, "tuning": room.options.tuning, "zone": Zone(max_distance_m=2.5)}
    assert file.read_text().startswith("max_people = 2  # a small desk\n")


def test_without_a_settings_file_one_is_downloaded(page, tmp_path):
    with ScriptedRoom() as room, Server(room, port=0, dashboard=True) as server:
        page.goto(server.url)
        shows(page, "#sensitivity-value", "0.50")
        page.fill("#sensitivity", "0.2")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / download.value.suggested_filename)
        shows(page, "#save-state", "--config readroom.toml")
    assert load_options(tmp_path / "readroom.toml") == {"tuning": {"wave": {"sensitivity": 0.2}}}


def test_it_says_why_someone_in_plain_view_does_not_count(page):
    pictures = (piece for piece in MediaFile(SAMPLE) if isinstance(piece, Frame) and piece.t > 1)

    def push_until(selector, text):
        while text not in page.inner_text(selector):
            frame = next(pictures)
            room.push_frame(frame.bgr, frame.t)
            room.flush()
            page.wait_for_timeout(30)

    zone = Zone(region=(0, 0, 0.2, 1))
    with readroom.Room(cues=[], zone=zone) as room, Server(room, port=0, dashboard=True) as server:
        page.goto(server.url)
        shows(page, "#nobody", "Nobody in view")
        push_until("#people", "Someone is seen, but outside the zone")
        assert "Nobody in view" not in page.inner_text("main")
        page.click("#whole-picture")
        push_until("#people", "Person 1")
