"""Tests that a recording replays to the live run's events, and survives damage and a full disk."""

import itertools
import json
import os
import random
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest

import readroom
from readroom.core.events import event_of
from readroom.core.items import Effort, Frame, Hop, HostState
from readroom.recording import recorder
from readroom.recording.entries import Packer
from readroom.recording.recorded_run import RecordedRun
from readroom.recording.records import FIRST_LINE, Record, read_records
from readroom.runtime.networks import Networks
from readroom.sources.media_file import MediaFile
from testbed.real_devices import until
from testbed.scenes import HEIGHT, SAMPLE, WIDTH, assert_well_formed, begun, body, portrait, push, seen_face

STORED = Path(__file__).parents[1] / "stored"


def sample(seconds):
    return itertools.takewhile(lambda piece: piece.t < seconds, MediaFile(SAMPLE))


def listening(**options):
    room, events = readroom.Room(**options), []
    room.on()(events.append)
    return room, events


def entries(path, kind):
    return [entry for entry in RecordedRun(path) if isinstance(entry, kind)]


def nod(room, seconds=2.0):
    for t in np.arange(0, seconds, 0.05).tolist():
        room.push_landmarks([seen_face(pitch=10 * np.sin(4 * np.pi * t))], t, width=WIDTH, height=HEIGHT)


def test_a_lossless_recording_replays_to_the_same_events_with_its_own_settings(tmp_path):
    zone = readroom.Zone(region=(0.1, 0, 0.9, 1))
    room, events = listening(fov_deg=50, mirrored=True, zone=zone, cpu_budget=0.02)
    with room:
        recording = room.record(tmp_path / "run.readroom", lossless=True)
        pieces = list(sample(3))
        push(room, pieces[:-30], origin=1.8e9)
        room.set_speaking(True)
        room.flush()
        push(room, pieces[-30:], origin=1.8e9)
    timeline = readroom.replay(recording.path)
    assert timeline.events == events and {"smile", "speech", "emotion"} <= {event.type for event in events}
    pictures = [piece.bgr for piece in pieces if isinstance(piece, Frame)]
    assert np.array_equal(entries(recording.path, Frame)[-1].bgr, pictures[-1])
    assert [(each.name, each.on) for each in entries(recording.path, HostState)] == [("speaking", True)]
    assert recording.state == "stopped" and recording.path.stat().st_mode & 0o077 == 0


def test_words_come_in_a_replay_when_they_came_live(tmp_path):
    room, events = listening(cues=["speech", "transcript"])
    with room:
        recording = room.record(tmp_path, lossless=True)
        push(room, MediaFile(SAMPLE).sounds())
    assert begun(events, "transcript") and readroom.replay(recording.path).events == events


def test_landmarks_and_the_governors_decisions_are_kept(tmp_path):
    room, events = listening(cues_only=True)
    with room:
        recording = room.record(tmp_path, lossless=True)
        nod(room)
        room.push_landmarks([readroom.Landmarks(body=body())], 2, width=WIDTH, height=HEIGHT)
        room.flush()
        room._live.driver._step(Effort(2.0, 1))
    assert begun(events, "nod") and readroom.replay(recording.path).events == events
    assert Effort(2.0, 1) in entries(recording.path, Effort)
    assert {e.type for e in readroom.replay(recording.path, cues=["nod"])} == {"presence", "nod"}


def test_a_replay_uses_the_precision_that_was_chosen_where_it_was_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(Networks, "settled_form", lambda _, name: "int8" if name == "face_mesh" else "fp32")
    room, events = listening(cues=["smile", "proximity"], device="cpu")
    with room:
        recording = room.record(tmp_path, lossless=True)
        push(room, sample(1))
    monkeypatch.setattr(Networks, "settled_form", lambda *_: "fp32")
    assert "int8" in RecordedRun(recording.path).forms.values()
    assert readroom.replay(recording.path).events == events != readroom.replay(recording.path, precision="fp32").events


@pytest.mark.parametrize("lossless", [True, False])
def test_pictures_of_odd_and_changing_sizes(lossless, tmp_path):
    pictures = [portrait()[:201, :333], portrait()[:201, 2:335], portrait()[:17, :16], portrait()]
    with readroom.Room(cues=[]) as room:
        recording = room.record(tmp_path, lossless=lossless)
        for index, picture in enumerate(pictures):
            room.push_frame(picture, index)
    for picture, frame in zip(pictures, entries(recording.path, Frame), strict=True):
        assert np.abs(frame.bgr.astype(int) - picture).mean() <= (0 if lossless else 8)


def test_a_compact_recording_begun_in_mid_stream_is_small_and_tells_the_same_story(tmp_path):
    pieces = list(sample(4))
    with readroom.Room(cues=["smile", "speech"]) as room:
        push(room, [piece for piece in pieces if piece.t < 1])
        room.set_moving(True)
        room.flush()
        recording = room.record(tmp_path / "new" / "run.readroom")
        push(room, [piece for piece in pieces if piece.t >= 1])
    timeline = readroom.replay(recording.path)
    assert {event.type for event in timeline} == {"presence", "smile", "speech"}
    assert timeline.duration_s == pytest.approx(3, abs=0.1) and entries(recording.path, HostState)[0].name == "moving"
    assert recording.path.stat().st_size < 500_000


def test_nothing_is_overwritten_and_an_empty_recording_is_removed(tmp_path):
    (tmp_path / "kept").write_text("mine")
    with readroom.Room(cues=[]) as room:
        with pytest.raises(readroom.InputError, match="kept: it exists"):
            room.record(tmp_path / "kept")
        with pytest.raises(readroom.InputError, match="can't record there"):
            room.record(tmp_path / "kept" / "run")
        room.record(tmp_path / "unused")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "mine")]


def test_what_is_written_is_synced_without_more_input(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_size))
    with readroom.Room(cues=[]) as room:
        recording = room.record(tmp_path)
        room.push_frame(portrait(), 0)
        room.flush()
        until(lambda: recording.path.stat().st_size in synced)


@pytest.mark.parametrize("lossless", [True, False])
def test_an_encoder_that_is_stuck_does_not_hold_up_perception(lossless, tmp_path, monkeypatch):
    release, record_of = threading.Event(), Packer.record_of
    monkeypatch.setattr(Packer, "record_of", lambda *given: release.wait(90) and record_of(*given))
    monkeypatch.setattr(recorder, "SKIP_ABOVE_BYTES", 3 * portrait().nbytes)
    monkeypatch.setattr(recorder, "STOP_ABOVE_BYTES", 6 * portrait().nbytes)
    room, events = listening(cues=["smile"])
    with room:
        recording = room.record(tmp_path, lossless=lossless)
        for index in range(20):
            room.push_frame(portrait(), index / 25)
        until(lambda: room.stats.frames == 20)
        release.set()
    assert [each.state for each in begun(events, "device")] == ["too_slow"] * lossless
    assert recording.skipped_frames == (0 if lossless else 17)
    with warnings.catch_warnings(record=True) as caught:
        assert len(entries(recording.path, Frame)) == (6 if lossless else 3) and len(caught) == lossless


FILLS_THE_DISK = """
import json, resource, sys, numpy, readroom
with readroom.Room(cues=[]) as room:
    room.on()(lambda event: print(json.dumps(event.to_dict())))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    room.record(sys.argv[1], lossless=True)
    for index in range(20):
        room.push_frame(numpy.random.randint(0, 255, (64, 64, 3), "uint8"), index / 10)
        room.flush()
    assert room.stats.frames == 20
"""


def test_a_full_disk_stops_the_recording_and_not_perception(tmp_path):
    result = subprocess.run([sys.executable, "-c", FILLS_THE_DISK, tmp_path / "run"], capture_output=True, text=True)
    assert result.returncode == 0 and "Perception goes on" in result.stderr, result.stderr
    (event,) = (event_of(json.loads(line)) for line in result.stdout.splitlines())
    assert (event.name, event.state) == ("recording", "disk_full")
    with pytest.warns(readroom.MediaWarning, match="cut off"):
        assert 0 < len(entries(tmp_path / "run", Frame)) < 20


def test_a_version_1_recording_is_still_read():
    timeline = readroom.replay(STORED / "v1.readroom")
    assert_well_formed(timeline.events)
    assert {event.type for event in timeline} == {"presence", "smile", "speech"}
    assert entries(STORED / "v1.readroom", HostState) and entries(STORED / "v1.readroom", Effort)


@pytest.mark.filterwarnings("ignore::readroom.MediaWarning")
def test_a_recording_cut_or_damaged_anywhere_gives_what_came_before(tmp_path):
    whole, path, draw = (STORED / "v1.readroom").read_bytes(), tmp_path / "torn", random.Random(1)
    times = [entry.t for entry in entries(STORED / "v1.readroom", Frame | Hop)]
    counts = []
    for cut in sorted(draw.sample(range(1000, len(whole)), 12)):
        path.write_bytes(whole[:cut] + draw.choice([b"", bytes(4096), draw.randbytes(9) + whole[cut + 9 :]]))
        found = [entry.t for entry in entries(path, Frame | Hop)]
        assert found == times[: len(found)]
        counts.append(len(found))
    assert counts == sorted(counts) and counts[-1] > len(times) / 2
    for content, cause in ((whole[:40], "cut off before"), (b"readroom recording 2\n", "version 2; upgrade")):
        path.write_bytes(content)
        with pytest.raises(readroom.InputError, match=cause):
            readroom.replay(path)


@pytest.mark.filterwarnings("ignore::readroom.MediaWarning")
def test_whole_records_that_make_no_sense_raise_only_our_errors(tmp_path):
    with (STORED / "v1.readroom").open("rb") as file:
        file.readline()
        records = list({record.fields["kind"]: record for record in reversed(list(read_records(file)))}.values())[::-1]
    refused = 0
    with readroom.Room(cues=[]) as room:
        for index, record in enumerate(records):
            for name, odd in itertools.product(record.fields, [None, "x", -1, 1e300, float("nan"), [], {}]):
                changed = [*records[:index], Record(record.fields | {name: odd}, record.content), *records[index + 1 :]]
                (tmp_path / "odd").write_bytes(FIRST_LINE + b"".join(each.packed() for each in changed))
                try:
                    assert_well_formed(room.replay(tmp_path / "odd").events)
                except readroom.InputError:
                    refused += 1
    assert refused


def save(events, path, encoding="utf-8", end="\n"):
    path.write_bytes("".join(json.dumps(event.to_dict()) + end for event in events).encode(encoding))
    return path


def test_a_version_1_event_log_loads_and_answers():
    timeline = readroom.Timeline.load(STORED / "v1.jsonl")
    assert [json.dumps(event.to_dict()) for event in timeline] == (STORED / "v1.jsonl").read_text().splitlines()
    assert timeline.ask("Did she nod?").answer == "yes" and timeline.ask("How many people are there?").answer == "1"
    assert timeline.emotion()["happy"] > 0.5 and timeline.ask("How does she feel?").answer == "happy"
    assert "1 person seen" in timeline.describe() and b"smile" in timeline.to_html()


@pytest.mark.parametrize("encoding, end", [("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")])
def test_a_log_as_windows_saves_it_plays_to_callbacks(encoding, end, tmp_path):
    logged = readroom.Timeline.load(STORED / "v1.jsonl").events
    path = save(logged, tmp_path / "events.txt", encoding, end)
    room, events = listening(cues=["nod"])
    with room:
        assert room.replay(path).events == events == [each for each in logged if each.type in ("presence", "nod")]
    assert readroom.replay(path).events == logged and readroom.replay(path, cues_only=True).emotion() is None


def test_a_log_of_a_service_that_was_killed_and_restarted(tmp_path):
    whole = (STORED / "v1.jsonl").read_text()
    (tmp_path / "log.jsonl").write_text(whole[: len(whole) // 2] + "\n" + whole)
    with pytest.warns(readroom.MediaWarning, match="left out 1 of its lines"):
        timeline = readroom.replay(tmp_path / "log.jsonl")
    assert_well_formed(timeline.events)
    assert [event.person for event in begun(timeline, "presence")] == [1, 2]


@pytest.mark.filterwarnings("ignore::readroom.MediaWarning")
def test_odd_values_in_a_log_spoil_only_their_line(tmp_path):
    lines, draw = [json.loads(line) for line in (STORED / "v1.jsonl").read_text().splitlines()], random.Random(2)
    for _ in range(60):
        changed = [dict(line) for line in lines]
        for line in draw.sample(changed, 3):
            line[draw.choice(list(line)[1:])] = draw.choice([None, "x", -1, 1e300, float("nan"), [], {}, [1] * 4])
        (tmp_path / "odd.jsonl").write_text("\n".join(map(json.dumps, changed)))
        timeline = readroom.Timeline.load(tmp_path / "odd.jsonl")
        assert len(timeline.events) > len(lines) / 2 and timeline.describe() and timeline.to_html()


@pytest.mark.parametrize(
    "content, cause", [('{"v": 2, "id": 1}', "version 2; upgrade"), ('{"name": "x"}', "not an event log")]
)
def test_a_file_that_is_no_log_of_ours_is_refused(content, cause, tmp_path):
    (tmp_path / "other.json").write_text(content)
    with pytest.raises(readroom.InputError, match=f"other.json: .*{cause}"):
        readroom.replay(tmp_path / "other.json")
