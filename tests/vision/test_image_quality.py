"""In the dark and upside down, nothing is made up; and nobody in good light loses anything."""

import itertools

import cv2
import numpy as np
import pytest

from readroom.core.items import Frame
from readroom.sources.media_file import MediaFile
from testbed.scenes import ffmpeg, portrait
from testbed.shared_data import CLIPS, Runner

ALWAYS = {"presence", "proximity", "engagement"}


def start_of(path, seconds):
    pieces = itertools.takewhile(lambda piece: piece.t < seconds, MediaFile(path))
    return (piece for piece in pieces if isinstance(piece, Frame))


def turned(frames):
    return (Frame.of(cv2.rotate(each.bgr, cv2.ROTATE_180), each.t) for each in frames)


def types(frames, **options):
    return {event.type for event in Runner(**options).events(frames)}


def has_face(*pictures):
    frames = (Frame.of(picture, index / 10) for index, picture in enumerate(pictures))
    return [bool(people and people[0].face) for _, people in Runner(cues=["smile"]).frames(frames)]


@pytest.mark.needs("data", "ffmpeg")
@pytest.mark.parametrize("name", ["wave.mp4", "nod.mp4"])
def test_a_dark_clip_gives_only_presence(name, tmp_path, caplog):
    darken = "lutyuv=y=16+(val-16)*0.12:u=128+(val-128)*0.12:v=128+(val-128)*0.12"
    ffmpeg("-i", CLIPS / name, "-t", 8, "-an", "-vf", darken, "-preset", "veryfast", tmp_path / "dark.mp4")
    found = types(start_of(tmp_path / "dark.mp4", 8))
    assert "presence" in found and found <= ALWAYS
    assert caplog.text.count("too dark to read faces") == 1


@pytest.mark.needs("data")
@pytest.mark.parametrize("cues", [None, ["smile", "nod", "head_shake"]], ids=["with the body", "by the face alone"])
def test_an_upside_down_clip_gives_only_presence(cues, caplog):
    found = types(turned(start_of(CLIPS / "wave.mp4", 8)), cues=cues)
    assert "presence" in found and found <= ALWAYS
    assert caplog.text.count("upside down") == 1


@pytest.mark.needs("data")
def test_rotate_puts_it_right():
    assert {"wave", "smile"} <= types(turned(start_of(CLIPS / "wave.mp4", 8)), rotate=180, cues=["wave", "smile"])


def test_the_face_is_read_again_when_the_light_comes_on():
    seen = has_face(*[portrait()] * 10, *[portrait() // 9] * 10, *[portrait()] * 10)
    assert seen[9] and not any(seen[15:20]) and all(seen[26:])


@pytest.mark.parametrize("dark_part", ["face", "room"])
def test_a_dark_face_in_a_lit_room_and_a_lit_face_in_a_dark_room_are_read(dark_part):
    picture = cv2.copyMakeBorder(portrait(), 100, 100, 100, 100, cv2.BORDER_REPLICATE)
    is_face = cv2.ellipse(np.zeros_like(picture), (340, 220), (70, 90), 0, 0, 360, (1, 1, 1), -1)
    assert all(has_face(*[np.where(is_face == (dark_part == "face"), picture // 7, picture)] * 8)[3:])


@pytest.mark.parametrize("degrees", [-80, -45, 45, 80])
def test_a_tilted_head_is_read(degrees):
    steps = (cv2.getRotationMatrix2D((240, 130), each, 1) for each in np.linspace(0, degrees, 20))
    assert all(has_face(*(cv2.warpAffine(portrait(), each, (480, 360)) for each in steps))[3:])
