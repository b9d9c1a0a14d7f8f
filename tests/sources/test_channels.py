import json
import wave
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

import readroom
from readroom.core.items import Sound
from readroom.sources import portaudio_process
from readroom.sources.channels import Channels, Downmix
from readroom.sources.devices import Devices
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.real_devices import SoundServer, until
from testbed.scenes import SAMPLE, begun, ffmpeg

TIME = np.arange(16000) / 16000
A, B, NONE = (np.sin(2 * np.pi * hz * TIME).astype(np.float32) / 2 for hz in (440, 1230, 0))


def write(path, channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, 16000, 0, "NONE", ""))
        file.writeframes((np.column_stack(channels) * 32767).astype("<i2").tobytes())
    return path


@pytest.mark.parametrize(
    "given, channels, is_surround, heard",
    [
        ([A, B], Channels(), False, (A + B) / 2),
        ([A, -A], Channels(), False, A),
        ([A, -A / 2], Channels(), False, 0.75 * A),
        ([NONE, A], Channels(), False, A / 2),
        ([A, -A, B, B, B, B], Channels(), False, A),
        ([NONE, NONE, A, -A], Channels(), False, A),
        ([B, -B, A], Channels(), True, (2 * B + A) / 3),
        ([A, B], Channels(1), False, B),
        ([B, A], Channels(playback=0), False, A),
    ],
)
def test_what_is_heard(given, channels, is_surround, heard):
    downmix = Downmix(channels)
    blocks = [downmix(each, 0, 16000, is_surround).samples for each in np.split(np.column_stack(given), 50)]
    assert abs(np.concatenate(blocks) @ heard) == pytest.approx(heard @ heard, rel=0.01)
    assert np.concatenate(blocks).std() == pytest.approx(heard.std(), rel=0.01)


@pytest.mark.parametrize("by", ["file", "push"])
@pytest.mark.parametrize(
    "gains, options, is_heard",
    [((1, -1), {}, True), ((0, 1), {"channel": 0}, False), ((0, 0, 1), {"channel": 2}, True)],
)
def test_a_room_listens_to_the_right_channel(by, gains, options, is_heard, tmp_path):
    channels, events = [gain * read_sound(SAMPLE)[48000:80000] for gain in gains], []
    with readroom.Room(cues=["speech"], **options) as room:
        room.on()(events.append)
        if by == "file":
            room.replay(write(tmp_path / "sound.wav", channels))
        else:
            room.push_audio(np.column_stack(channels), 16000, 0)
    assert bool(begun(events, "speech")) == is_heard


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("name", ["a.mkv", "a.wav", "a.flac"])  # with no layout, and with FFmpeg's guess of 5.1
@pytest.mark.parametrize(
    "given, has_picture, heard",
    [
        ([B / 50, B / 50, A, NONE, NONE, NONE], False, A / 6),
        ([B, B, A, NONE, B, B], False, A / 6),
        ([B, B, A], False, A / 3),
        ([A, B, B, 0.8 * B, B, B], False, A),
        ([B, B, B + A / 2, B, B, B], True, A / 12),
    ],
)
def test_a_file_keeps_its_centre_or_is_an_array(given, has_picture, heard, name, tmp_path):
    if has_picture:
        name = name.replace("wav", "avi").replace("flac", "mov")
    picture = ("-f", "lavfi", "-i", "color=s=64x48:d=1", "-c:v", "mjpeg") * has_picture
    coding = ("-c:a", "pcm_s16le") * (name != "a.flac")
    ffmpeg("-i", write(tmp_path / "source.wav", given), *picture, *coding, tmp_path / name)
    found = np.concatenate([each.samples for each in MediaFile(tmp_path / name).sounds()])
    assert abs(found @ A) == pytest.approx(heard @ A, rel=0.02)


@pytest.mark.parametrize("offered, needed, opened", [(1, 1, 1), (6, 1, 6), (16, 1, 16), (32, 1, 2), (32, 6, 6)])
def test_an_array_is_opened_whole_but_not_a_sound_server(offered, needed, opened, capsys):
    sounddevice = SimpleNamespace(
        PortAudioError=OSError,
        query_devices=lambda *_: {"default_samplerate": 16000, "max_input_channels": offered},
        check_input_settings=lambda *_, **__: None,
        RawInputStream=lambda *_, callback, finished_callback: SimpleNamespace(start=finished_callback),
    )
    portaudio_process._copy(sounddevice, None, needed)
    assert json.loads(capsys.readouterr().out)["channels"] == opened


def test_a_channel_that_is_not_there_is_named(tmp_path):
    with pytest.raises(readroom.InputError, match="channel is 2, but the sound has only 2"):
        readroom.replay(write(tmp_path / "sound.wav", [A, B]), cues=["speech"], channel=2)
    with readroom.Room(cues=["speech"], playback_channel=0, echo_cancelled=True) as room:
        with pytest.raises(readroom.InputError, match="only channel"):
            room.push_audio(A, 16000, 0)
        with pytest.raises(readroom.InputError, match="takes playback from playback_channel"):
            room.push_playback(A, 16000, 0)
    for options in ({"channel": -1}, {"channel": "left"}, {"channel": 1, "playback_channel": 1}):
        with pytest.raises(readroom.InputError, match="channel"):
            readroom.Room(**options)


@pytest.mark.needs("pulseaudio", "paplay")
def test_a_microphone_gives_its_channel_and_its_playback(tmp_path, monkeypatch):
    with closing(SoundServer(tmp_path)) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        server.start()
        with closing(Devices(None, "default", channels=Channels(1, 0))) as devices:
            server.play(write(tmp_path / "tones.wav", [np.tile(A, 20), np.tile(B, 20)]))
            loud = []
            while len(loud) < 15:
                loud += until(lambda: [x for x in devices.take() if isinstance(x, Sound) and x.samples.std() > 0.3])
    peaks = [[np.abs(np.fft.rfft(each, x.rate)).argmax() for each in (x.samples, x.played)] for x in loud]
    assert np.median(peaks, axis=0) == pytest.approx([1230, 440], abs=10)
