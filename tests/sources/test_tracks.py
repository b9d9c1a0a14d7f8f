"""Which of a file's tracks are played, and when a file counts as cut off."""

import json

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Sound
from readroom.sources.media_file import MediaFile
from testbed.scenes import SAMPLE, begun, cli, ffmpeg

pytestmark = [pytest.mark.needs("ffmpeg"), pytest.mark.filterwarnings("error::readroom.MediaWarning")]


def with_decoys(path):
    """A blank picture and silence come first, and the sample's tracks second, as the defaults."""
    ffmpeg(
        *("-f", "lavfi", "-i", "color=s=64x48:r=5:d=4", "-f", "lavfi", "-i", "anullsrc=d=4", "-i", SAMPLE, "-t", 4),
        *["-map", "0", "-map", "1", "-map", "2", "-c:v:1", "copy", "-c:a", "aac"],
        *["-metadata:s:a:0", "language=deu", "-metadata:s:a:1", "language=eng"],
        *["-disposition:v:0", "0", "-disposition:a:0", "0", "-disposition:v:1", "default"],
        *("-disposition:a:1", "default", path),
    )
    return path


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_default_tracks_or_the_chosen_ones(name, tmp_path):
    def width_and_voice(**tracks):
        pieces = list(MediaFile(path, **tracks))
        loudest = max(np.abs(each.samples).max() for each in pieces if isinstance(each, Sound))
        return next(each.width for each in pieces if isinstance(each, Frame)), loudest > 0.01

    path = with_decoys(tmp_path / name)
    assert width_and_voice() == width_and_voice(video_track="1", audio_track="ENG") == (480, True)
    assert width_and_voice(video_track=0) == (64, True)
    assert width_and_voice(audio_track=0) == width_and_voice(audio_track="deu") == (480, False)
    with pytest.raises(readroom.InputError, match=rf"{name}: .*no audio track 2; it has 0 \(deu\), 1 \(eng, default\)"):
        readroom.replay(path, audio_track=2)


def test_picture_and_sound_come_from_one_programme(tmp_path):
    sources = ("testsrc=s=320x240:d=1", "sine=d=1", "color=s=64x48:d=1", "anullsrc=d=1:r=48000:cl=5.1")
    coding = "-map 0 -map 1 -map 2 -map 3 -c:a:0 mp2 -c:a:1 ac3 -program st=0:st=1 -program st=2:st=3"
    ffmpeg(*(word for each in sources for word in ("-f", "lavfi", "-i", each)), *coding.split(), tmp_path / "a.ts")
    for tracks in ({}, {"video_track": 0}, {"video_track": 1}, {"audio_track": 0}, {"audio_track": 1}):
        pieces = list(MediaFile(tmp_path / "a.ts", **tracks))
        width = next(each.width for each in pieces if isinstance(each, Frame))
        rate = next(each.rate for each in pieces if isinstance(each, Sound))
        assert (width, rate) == ((64, 48000) if 1 in tracks.values() else (320, 44100))


def test_a_track_is_chosen_in_replay_and_by_a_flag(tmp_path):
    path = with_decoys(tmp_path / "a.mkv")
    events = readroom.replay(path, cues=["speech"], audio_track="deu").events
    assert begun(events, "presence") and not begun(events, "speech")
    lines = cli("replay", path, "--json", "--cues", "speech", "--video-track", 0).stdout.splitlines()
    assert {json.loads(line)["type"] for line in lines} == {"speech"}


@pytest.mark.parametrize(
    "name, coding",
    [
        ("a.aac", "-q:a 2"),
        ("a.mp3", "-q:a 2 -write_xing 0"),
        ("tagged.mp3", "-q:a 2 -write_xing 0 -write_id3v1 1 -metadata title=a"),
        ("a.ac3", ""),
        ("a.mp2", ""),
        ("a.aiff", ""),
        ("a.au", ""),
        ("a.caf", ""),
        ("a.w64", ""),
        ("a.wma", ""),
        ("a.ogg", ""),
        ("a.ts", ""),
    ],
)
def test_an_intact_sound_that_starts_quietly_is_read_whole_with_no_warning(name, coding, tmp_path):
    noise = "anoisesrc=d=3:r=44100:seed=1,adelay=4000"
    ffmpeg("-f", "lavfi", "-i", noise, *coding.split(), tmp_path / name)
    assert sum(len(each.samples) / each.rate for each in MediaFile(tmp_path / name)) == pytest.approx(7, abs=0.15)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("other", ["sound", "subtitles"])
def test_a_longer_track_that_is_not_played_is_no_cut(other, name, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:04,000 --> 00:00:05,000\nThe end\n")
    longer = ("-f", "lavfi", "-i", "sine=d=5") if other == "sound" else ("-i", tmp_path / "a.srt")
    coding = "-map 0 -map 1 -disposition:a:0 default -c:s " + ("srt" if name == "a.mkv" else "mov_text")
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", *longer, *coding.split(), tmp_path / name)
    assert list(MediaFile(tmp_path / name))[-1].t == pytest.approx(1, abs=0.1)


def test_a_video_that_is_too_large_is_refused_though_it_has_sound(tmp_path):
    sources = "-f lavfi -i color=s=8400x8400 -f lavfi -i sine -frames:v 1 -t 0.04 -c:v mjpeg"
    ffmpeg(*sources.split(), tmp_path / "a.mkv")
    with pytest.raises(readroom.InputError, match="the picture is 8400x8400"):
        MediaFile(tmp_path / "a.mkv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.mkv", "100%d.avi"])
def test_tags_that_are_not_utf8_are_read_past_without_a_warning(name, tmp_path):
    ffmpeg("-i", SAMPLE, "-t", 0.2, "-metadata", "title=cafe!", "-metadata:s", "title=cafe!", path := tmp_path / name)
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert {type(each) for each in MediaFile(path)} == {Frame, Sound}
