"""Pictures and sound from ROS messages, and from a bag."""

import io
import shutil
from contextlib import contextmanager

import av
import cv2
import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Sound
from readroom.sources.channels import Channels
from readroom.sources.media_file import MediaFile
from readroom.sources.ros.audio import SoundDecoder
from readroom.sources.ros.bag_file import BagFile, is_bag
from readroom.sources.ros.clock import Clock
from readroom.sources.ros.definitions import typestore
from readroom.sources.ros.images import picture_of
from readroom.sources.ros.sniffer import ENOUGH_BYTES, is_mp3, is_noise
from readroom.testing import SAMPLE
from testbed.ros_messages import audio, captured_mp3, compressed, image, info, pitch_hz
from testbed.scenes import assert_well_formed, begun

pytestmark = pytest.mark.needs("rosbags")
EPOCH = 1_790_000_000
BGR = np.full((24, 34, 3), (200, 120, 40), np.uint8)
Y, U, V = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420).ravel()[[0, 24 * 34, -1]].tolist()
B = 200
G = 120
R = 40
TONE = 0.5 * np.sin(np.arange(16000) * 2 * np.pi * 440 / 16000)


def tiled(*rows, height=24, width=34, channels=1, kind=np.uint8):
    block = np.array(rows, kind).reshape(len(rows), -1, channels)
    return np.tile(block, (height // len(rows), width // block.shape[1], 1))


@contextmanager
def bag(path, storage="SQLITE3"):
    from rosbags.rosbag2 import StoragePlugin, Writer

    store, topics = typestore(), {}
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as writer:

        def write(topic, message, arrived, raw=None):
            kind = message.__msgtype__
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(topics[topic], round(arrived * 1e9), raw or store.serialize_cdr(message, kind))

        yield write


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", BGR),
        ("8UC3", BGR),
        ("rgb8", BGR[..., ::-1]),
        ("bgra8", tiled([B, G, R, 255], channels=4)),
        ("rgba8", tiled([R, G, B, 0], channels=4)),
        ("rgb16", tiled([R * 256, G * 256, B * 256], channels=3, kind="<u2")),
        ("bgr16", tiled([B * 256, G * 256, R * 256], channels=3, kind=">u2")),
        ("yuv422", tiled([U, Y, V, Y], channels=2)),
        ("yuv422_yuy2", tiled([Y, U, Y, V], channels=2)),
        ("nv21", np.concatenate([tiled([Y]), tiled([V, U], height=12)])),
        ("nv12", np.concatenate([tiled([Y]), tiled([U, V], height=12)])),
        ("bayer_rggb8", tiled([R, G], [G, B])),
        ("bayer_bggr8", tiled([B, G], [G, R])),
        ("bayer_gbrg8", tiled([G, B], [R, G])),
        ("bayer_grbg16", tiled([G * 256, R * 256], [B * 256, G * 256], kind="<u2")),
    ],
)
def test_encodings(encoding, pixels, padding):
    message = image(pixels, encoding=encoding, padding=padding)
    message.height = 24
    assert picture_of(message) == pytest.approx(BGR, abs=2)


def test_grey_and_compressed_pictures():
    assert (picture_of(image(tiled([90]), encoding="mono8", padding=2)) == np.full_like(BGR, 90)).all()
    assert picture_of(compressed(BGR)) == pytest.approx(BGR, abs=3)
    mosaic = compressed(tiled([R, G], [G, B]), suffix=".png", form="bayer_rggb8; png compressed ")
    assert (picture_of(mosaic) == BGR).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "32FC1"}, "encoding '32FC1'"),
        ({"height": 25}, "too few"),
        ({"step": 10}, "too few"),
        ({"width": 0}, "scale it"),
        ({"encoding": "yuv422", "width": 33}, "does not suit"),
    ],
)
def test_bad_pictures(change, cause):
    message = image(BGR)
    vars(message).update(change)
    with pytest.raises(readroom.InputError, match=cause):
        picture_of(message)


def test_sound_may_be_cut_anywhere():
    data, decoder = (np.repeat(TONE, 2) * 32768).astype("<i2").tobytes(), SoundDecoder(16000, 2)
    blocks = [decoder.decode(audio(data[start : start + 333])) for start in range(0, len(data), 333)]
    assert np.concatenate(blocks)[:, 1] == pytest.approx(TONE, abs=1e-4)


def test_mp3_which_is_audio_captures_default():
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream("mp3", 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(TONE[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate = 16000
        container.mux(stream.encode(frame) + stream.encode(None))
    data, decoder = file.getvalue(), SoundDecoder.of(info(16000, coding="mp3"))
    heard = np.concatenate([decoder.decode(audio(data[at : at + 200])) for at in range(500, len(data), 200)])
    assert np.abs(np.fft.rfft(heard[2000:10000, 0])).argmax() * 2 == 440


@pytest.mark.parametrize(
    "stamps",
    [
        [EPOCH + i / 10 for i in range(60)],
        [5 + i / 10 for i in range(60)],
        [0] * 60,
        [7] * 60,
        [5 + i % 30 / 10 for i in range(60)],
    ],
    ids=["true", "since boot", "none", "stuck", "looping"],
)
def test_picture_and_sound_share_a_clock_whatever_the_camera_stamps(stamps):
    clock = Clock()
    for index, stamp in enumerate(stamps):
        now = EPOCH + index / 10
        assert clock.of_picture(image(BGR, stamp), now + 0.03) == pytest.approx(now, abs=0.05)
        assert clock.of_sound(audio(b""), now + 0.1, 0.1) == pytest.approx(now, abs=0.001)
        assert clock.of_sound(audio(b"", now), now + 0.4, 0.1) == pytest.approx(now, abs=0.05)


def test_the_sample_replays_from_a_bag(tmp_path):
    with bag(tmp_path / "run", "MCAP") as write:
        write("/audio_info", info(next(MediaFile(SAMPLE).sounds()).rate, "F32LE"), EPOCH)
        for piece in MediaFile(SAMPLE):
            t = EPOCH + piece.t
            if isinstance(piece, Frame):
                write("/camera/image_raw/compressed", compressed(piece.bgr, t), t + 0.08)
            else:
                write("/audio", audio(piece.samples.astype("<f4").tobytes()), t + len(piece.samples) / piece.rate)
    media = BagFile(tmp_path / "run")
    pieces = list(media)
    assert [each.t for each in pieces] == sorted(each.t for each in pieces)
    assert [each.t for each in media.sounds()] == [each.t for each in pieces if isinstance(each, Sound)]
    cues = ["smile", "nod", "speech"]
    found, direct = (readroom.replay(path, cues=cues).events for path in (tmp_path / "run", SAMPLE))
    assert_well_formed(found)
    for name in cues:
        assert begun(found, name)[0].onset == pytest.approx(begun(direct, name)[0].onset, abs=0.25)


def test_a_channel_that_the_sound_lacks_is_no_damage(tmp_path):
    with bag(tmp_path / "run") as write:
        write("/audio_info", info(16000), EPOCH)
        write("/image_raw", image(BGR, EPOCH), EPOCH)
        write("/audio", audio(bytes(3200)), EPOCH + 0.1)
    with pytest.raises(readroom.InputError, match=r"^channel is 2, but the sound has only 1"):
        list(BagFile(tmp_path / "run", Channels(2)))


def test_choosing_among_cameras(tmp_path):
    with bag(tmp_path / "run") as write:
        for index in range(3):
            write("/left/image_raw", image(BGR, EPOCH + index), EPOCH + index)
            write("/left/image_raw/compressed", compressed(BGR, EPOCH + index), EPOCH + index)
            write("/right/image_raw", image(BGR // 2, EPOCH + index), EPOCH + index)
            write("/depth/image_raw", image(tiled([900], kind="<u2"), encoding="16UC1"), EPOCH + index)
    run = str(tmp_path / "run")
    with pytest.raises(readroom.InputError, match=r"cameras \(/left/image_raw, /right/image_raw\).*run#/left"):
        BagFile(run)
    with pytest.raises(readroom.InputError, match=r"no picture or sound on /rear; it has /depth"):
        BagFile(run + "#/rear")
    with pytest.raises(readroom.InputError, match="16UC1"):
        BagFile(run + "#/depth/image_raw")
    media = BagFile(run + "#right/image_raw")
    assert [(each.t, each.bgr[0, 0, 0]) for each in media] == [(EPOCH + index, 100) for index in range(3)]
    assert media.has_picture and not media.has_sound and not list(media.sounds())
    assert all(map(is_bag, (run, run + "#/x", tmp_path / "run/run.db3")))
    assert not any(map(is_bag, (tmp_path, SAMPLE, tmp_path / "none.mcap", 3, "x" * 5000)))


def test_damage(tmp_path):
    with bag(tmp_path / "run") as write:
        for index in range(4):
            write("/image", image(BGR, EPOCH + index), EPOCH + index, raw=b"\0\1\0\0cut" if index == 1 else None)
    (tmp_path / "run/metadata.yaml").unlink()  # as when its recorder was killed
    with pytest.warns(readroom.MediaWarning, match="damaged"):
        assert [each.t - EPOCH for each in BagFile(tmp_path / "run")] == [0, 2, 3]
    for name in ("not.db3", "not.mcap", "not.bag"):
        shutil.copy(SAMPLE, tmp_path / name)
        with pytest.raises(readroom.InputError, match=f"{name}: not a bag"):
            BagFile(tmp_path / name)
    with bag(tmp_path / "blind") as write:
        write("/audio_info", info(16000), EPOCH)
    with pytest.raises(readroom.InputError, match="no topic of Image"):
        BagFile(tmp_path / "blind")


def test_sound_of_no_stated_format_is_said_to_be_a_guess(tmp_path):
    with bag(tmp_path / "run") as write:
        write("/audio", audio((TONE * 32768).astype("<i2").tobytes()), EPOCH + 1)
    with pytest.warns(readroom.MediaWarning, match="16 kHz"):
        (sound,) = BagFile(tmp_path / "run")
    assert sound.t == EPOCH and sound.samples == pytest.approx(TONE, abs=1e-4)


@pytest.mark.needs("gst-launch-1.0")
@pytest.mark.parametrize(
    ("rate", "kbit_s", "wave"),
    [
        (16000, 192, "sine"),
        (8000, 16, "silence"),
        (32000, 320, "white-noise"),
        (44100, 128, "sine"),
        (22050, 64, "sine"),
    ],
)
def test_mp3_is_recognised_wherever_it_is_joined(rate, kbit_s, wave):
    data = captured_mp3(rate, kbit_s, wave)
    assert all(is_mp3(data[at : at + ENOUGH_BYTES]) for at in range(0, 1500, 37))


def test_samples_are_not_taken_for_mp3_nor_other_bytes_for_samples():
    voice = np.concatenate([each.samples for each in MediaFile(SAMPLE).sounds()])
    hiss = np.random.default_rng(0).normal(size=len(voice))
    for samples in (
        voice,
        (voice * 30).clip(-1, 0.999),
        hiss / 1000,
        hiss / 30,
        0 * hiss - 2**-15,
        np.sign(TONE) * 0.99,
    ):
        data = (samples * 32768).astype("<i2").tobytes()
        assert not is_noise(data) and not any(is_mp3(data[at:]) for at in range(0, len(data), ENOUGH_BYTES))
    assert is_noise(TONE.astype("<f4").tobytes()) and is_noise(np.random.default_rng(0).bytes(ENOUGH_BYTES))


@pytest.mark.needs("gst-launch-1.0")
@pytest.mark.filterwarnings("error::readroom.MediaWarning")
def test_a_bag_of_mp3_needs_no_audio_info(tmp_path):
    data = captured_mp3(16000)
    with bag(tmp_path / "run") as write:
        for at in range(100, len(data), 720):
            write("/audio", audio(data[at : at + 720]), EPOCH + 2 * at / len(data))
    sounds = list(BagFile(tmp_path / "run"))
    assert pitch_hz(np.concatenate([each.samples for each in sounds]), sounds[0].rate) == 440


def test_a_bags_sound_that_would_be_noise_is_left_out(tmp_path):
    with bag(tmp_path / "run") as write:
        write("/audio", audio(TONE.astype("<f4").tobytes()), EPOCH)
        write("/image", image(BGR, EPOCH), EPOCH)
    with pytest.warns(readroom.MediaWarning, match="neither MP3 nor S16LE.*picture alone"):
        assert not BagFile(tmp_path / "run").has_sound


def test_a_ros_1_bag(tmp_path):
    from rosbags.rosbag1 import Writer
    from rosbags.typesys import Stores, get_typestore

    store, message = get_typestore(Stores.ROS1_NOETIC), image(BGR, EPOCH)
    message.header.seq = 0
    with Writer(tmp_path / "old.bag") as writer:
        topic = writer.add_connection("/image", message.__msgtype__, typestore=store)
        writer.write(topic, EPOCH * 10**9, store.serialize_ros1(message, message.__msgtype__))
    assert [(each.t, each.bgr.tolist()) for each in BagFile(tmp_path / "old.bag")] == [(EPOCH, BGR.tolist())]
