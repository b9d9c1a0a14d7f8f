"""Ordinary files give the same cues as the clean one."""

import struct
import warnings

import av
import cv2
import numpy as np
import pytest

import readroom
from readroom.sources.media_file import MediaFile, _ForwardClock
from testbed.scenes import SAMPLE, assert_well_formed, begun, ffmpeg, portrait

pytestmark = pytest.mark.needs("ffmpeg")
CUES = ["smile", "nod", "head_shake", "speech"]
SWINGS_S = {"nod": (4.8, 6.3), "head_shake": (7.0, 8.5)}  # as tools/make_sample.py makes them, each of three
H264 = "-c:v libx264 -preset ultrafast -crf 20"
VIDEOS = {
    "a.mov": "-c copy",
    "a.mkv": "-c copy",
    "a.webm": "-c:v libvpx -b:v 1M -deadline realtime -c:a libopus",
    "a.avi": "-c:v mpeg4 -q:v 3 -bf 2 -c:a mp3",
    "a.flv": "-c:v flv -q:v 3 -ar 44100",
    "a.mpg": "-q:v 3 -ar 44100",
    "late start.ts": "-c copy -output_ts_offset 1000",
    "late start.mkv": "-c copy -output_ts_offset 100",
    "variable rate.mp4": rf"{H264} -vf select=gt(t\,6)+gt(mod(n\,3)\,0) -fps_mode vfr",
    "60 fps.mp4": f"{H264} -r 60",
    "repeated stamps.mkv": "-c copy -bsf:v setts=pts=floor(PTS/80)*80:dts=floor(DTS/80)*80",
    "odd size.mkv": "-vf scale=479:361 -c:v ffv1 -pix_fmt yuv444p",
    "wide pixels.mp4": f"{H264} -vf scale=240:360,setsar=2",
    "ten bit.mp4": f"{H264} -pix_fmt yuv420p10le",
    "grey.mkv": "-c:v ffv1 -pix_fmt gray",
    "4K.mp4": f"{H264} -vf scale=3840:2880:flags=fast_bilinear",
    "5.1 à 96 kHz: 100%d.mkv": "-c:v copy -c:a flac -ar 96000 -ac 6",
}
SOUNDS = {
    "a.wav": "-ar 8000",
    "b.wav": "-ar 96000 -ac 2 -c:a pcm_s24le",
    "c.wav": "-c:a pcm_u8",
    "a.flac": "",
    "a.opus": "",
}


@pytest.fixture(scope="module")
def room():
    with readroom.Room(cues=CUES) as room:
        yield room


@pytest.fixture(scope="module")
def clean(room):
    return room.replay(SAMPLE).events


def assert_same_cues(room, path, clean, types=("presence", *CUES)):
    with warnings.catch_warnings():
        warnings.simplefilter("error", readroom.MediaWarning)
        found = room.replay(path).events
    assert_well_formed(found)
    for kind in types:
        if kind in SWINGS_S:  # whichever of its strokes it is known by, it is the same swing
            start, end = (event for event in found if event.type == kind)
            assert (start.onset, end.onset) == pytest.approx(SWINGS_S[kind], abs=0.25) and end.count == 3, kind
            assert start.t < SWINGS_S[kind][0] + 1, kind
        else:
            expected = [event.t for event in begun(clean, kind)]
            assert expected and [event.t for event in begun(found, kind)] == pytest.approx(expected, abs=0.2), kind


@pytest.mark.parametrize("name", VIDEOS)
def test_videos(name, room, clean, tmp_path):
    ffmpeg("-i", SAMPLE, *VIDEOS[name].split(), f"file:{tmp_path / name}")
    assert_same_cues(room, tmp_path / name, clean)


@pytest.mark.parametrize("degrees, turn", [(90, "transpose=2"), (180, "hflip,vflip"), (270, "transpose=1")])
def test_phone_video_is_turned_upright(degrees, turn, room, clean, tmp_path):
    path = tmp_path / "phone.mp4"
    ffmpeg("-i", SAMPLE, *H264.split(), "-vf", turn, "-movflags", "faststart", path)
    cos, sin = (round(each(np.radians(degrees))) << 16 for each in (np.cos, np.sin))
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, cos, sin, 0, -sin, cos)  # the track's matrix
    path.write_bytes(content)
    assert_same_cues(room, path, clean)


@pytest.mark.parametrize("name", SOUNDS)
def test_sounds(name, room, clean, tmp_path):
    ffmpeg("-i", SAMPLE, "-vn", *SOUNDS[name].split(), tmp_path / name)
    assert_same_cues(room, tmp_path / name, clean, ["speech"])


def test_a_video_of_one_frame_is_a_still(room, tmp_path):
    ffmpeg("-ss", 2, "-i", SAMPLE, "-frames:v", 1, "-an", tmp_path / "one.mp4")
    assert len(begun(room.replay(tmp_path / "one.mp4"), "presence")) == 1


def test_cover_art_is_nobody(room, clean, tmp_path):
    cv2.imwrite(str(tmp_path / "cover.jpg"), portrait())
    ffmpeg(
        "-i", SAMPLE, "-i", tmp_path / "cover.jpg", *["-map", "0:a", "-map", "1", "-c:v", "copy"], tmp_path / "a.mp3"
    )
    assert_same_cues(room, tmp_path / "a.mp3", clean, ["speech"])
    assert {(event.type, event.person) for event in room.replay(tmp_path / "a.mp3")} == {("speech", None)}


def with_exif_turn(picture):
    jpeg = cv2.imencode(".jpg", cv2.rotate(picture, cv2.ROTATE_90_COUNTERCLOCKWISE))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]


@pytest.mark.parametrize(
    "encode",
    [
        with_exif_turn,
        lambda picture: cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA))[1].tobytes(),
        lambda picture: cv2.imencode(".png", picture[..., 1].astype(np.uint16) * 257)[1].tobytes(),
    ],
)
@pytest.mark.filterwarnings("error::readroom.MediaWarning")
def test_a_still_is_judged_at_once(encode, room, tmp_path):
    (tmp_path / "still").write_bytes(encode(portrait()))
    presence, smile = begun(room.replay(tmp_path / "still"), "presence", "smile")
    assert smile.t == 0 and presence.box == pytest.approx((0.1, 0.04, 0.8, 1), abs=0.07)  # all that is seen of her


def test_what_is_transparent_is_not_seen(room, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([portrait(), np.zeros(portrait().shape[:2], np.uint8)]))
    assert not room.replay(tmp_path / "a.png").events


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv", "a.wav", "a.flac", "a.mp3"])
def test_a_cut_off_file_gives_its_start_and_a_warning(name, room, tmp_path):
    ffmpeg("-i", SAMPLE, "-ar", 44100, "-movflags", "faststart", tmp_path / name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 6 // 10])
    with pytest.warns(readroom.MediaWarning, match=f"{name}: damaged or cut off"):
        events = room.replay(tmp_path / name).events
    assert_well_formed(events)
    assert begun(events, "speech")


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"some words\n" * 500, "not a media file"),
        ("notes.mp4", b"some words\n" * 500, "not a media file"),
        ("notes.jpg", b"some words\n" * 500, "not a media file"),
        ("wide.png", cv2.imencode(".png", np.zeros((20, 9000), np.uint8))[1].tobytes(), "9000x20"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_named(name, content, cause, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(readroom.InputError, match=f"{name}: .*{cause}"):
        MediaFile(tmp_path / name)


def test_a_rate_beyond_the_limits_is_refused(tmp_path):
    ffmpeg("-i", SAMPLE, "-ar", 4000, tmp_path / "a.wav")
    with pytest.raises(readroom.InputError, match=r"a\.wav: the sample rate is 4000"):
        readroom.replay(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "stamps, times",
    [
        ([5, 5, 5.2, 5.2], [5, 5.1, 5.2, 5.3]),
        ([0, 0.1, 0.05, 0.3], [0, 0.1, 0.19, 0.3]),
        ([7, 7.1, 0, 0.1], [7, 7.1, 7.2, 7.3]),
        ([None, None, None], [0, 0.1, 0.2]),
    ],
)
def test_timestamps_go_forward(stamps, times):
    clock = _ForwardClock()
    assert [clock.read(stamp, 0.1) for stamp in stamps] == pytest.approx(times)


def test_the_annotated_video_has_every_frame_and_a_drawing(room, tmp_path):
    room.replay(SAMPLE, video=tmp_path / "out.mp4")
    with av.open(tmp_path / "out.mp4") as drawn, av.open(SAMPLE) as plain:
        a, b = ([frame.to_ndarray(format="bgr24") for frame in each.decode(video=0)] for each in (drawn, plain))
    assert len(a) == len(b) and (cv2.absdiff(a[50], b[50]).max(axis=2) > 80).mean() > 0.01
    with pytest.raises(readroom.InputError, match="an input itself"):
        room.replay(tmp_path / "out.mp4", video=tmp_path / "out.mp4")
