"""Every frame as a table: `readroom.features`, `readroom features` and `every_frame`."""

import json
import os
import re
import tracemalloc
import wave
from pathlib import Path

import cv2
import numpy as np
import pytest

import readroom
from readroom.cli import main
from readroom.core.items import Effort, Frame, Hop
from readroom.core.state import Body, Box, People, Person, Reading
from readroom.replays.extractor import FeatureExtractor, open_clip, options_for
from readroom.replays.feature_folder import find_clips
from readroom.sinks.attached import Step
from readroom.sinks.people_table import MOVEMENTS, PeopleTable
from readroom.sinks.sound_table import SoundTable
from readroom.sinks.table_files import FORMATS
from testbed.scenes import SAMPLE, face, ffmpeg, placed, portrait
from testbed.scripts import script

FEW = ["--cues", "smile"]
STORED = Path(__file__).parents[1] / "stored"


def tone(path, seconds=1.0):
    """200 Hz at -23 dB from 0.3 s to 0.7 s of each second."""
    t = np.arange(round(16000 * seconds)) / 16000
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes((3277 * np.sin(2 * np.pi * 200 * t) * (abs(t % 1 - 0.5) < 0.2)).astype("<i2").tobytes())
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """1.6 s of the sample, in which she is there from the start and speaks."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    ffmpeg("-ss", 1.4, "-t", 1.6, "-i", SAMPLE, path)
    return path


@pytest.fixture(scope="module")
def found(clip):
    return readroom.features(clip, landmarks=True)


@pytest.fixture
def run(tmp_path, capsys):
    def run(*arguments):
        code = main(["features", *map(str, arguments), "--out", str(tmp_path / "out"), "--json"])
        out, run.errors = capsys.readouterr()
        return code, [each["status"] for each in json.loads(out)["clips"]] if out else None

    return run


@pytest.mark.needs("ffmpeg", "pandas")
def test_pandas_takes_a_row_for_each_frame_and_each_10_ms(found):
    import pandas

    people, sound = pandas.DataFrame(found.people), pandas.DataFrame(found.sound)
    assert people.frame.tolist() == list(range(40)) and people.time_s.tolist() == pytest.approx(
        people.frame / 25, abs=0.03
    )
    assert people.measured.all() and set(people.person) == {1} and people.gaze_yaw_deg.notna().all()
    last = people.iloc[-1]
    assert last.movement_smile > 0.5 and last.cue_smile > 0.5 and "smile" in last.active
    assert last.filter(like="emotion_").sum() == pytest.approx(1, abs=0.01)
    assert last.box_x0 < last.face_1_x_px / portrait().shape[1] < last.box_x1 and last.face_33_x_px < last.face_263_x_px
    assert abs(last.body_0_y_px - last.face_1_y_px) < 20 and last.body_11_visibility > 0.5
    assert np.diff(sound.time_s) == pytest.approx(0.01) and len(sound) == pytest.approx(160, abs=6)
    spoken = sound[sound.speech]
    assert len(spoken) > 50 and set(spoken.speaker) == {1} and sound.speaker[~sound.speech].isna().all()
    assert 180 < spoken.pitch_hz.median() < 260 and spoken.speech_probability.median() > 0.9


@pytest.mark.needs("ffmpeg")
def test_each_column_is_documented(found):
    manual = (Path(__file__).parents[2] / "docs/analysis.md").read_text()
    general = {r"^(cue|emotion)_.*": r"\1_NAME", r"_\d+_[xyz]_px": "_N_x_px", r"_\d+_vis": "_N_vis"}
    names = [*found.people, *found.sound]
    for pattern, name in general.items():
        names = [re.sub(pattern, name, each) for each in names]
    assert [name for name in set(names) if f"`{name}`" not in manual] == []


def test_a_tone_has_its_pitch_and_loudness_at_its_time(tmp_path):
    found = readroom.features(tone(tmp_path / "tone.wav"), cues=[])
    t, pitch, loudness = (found.sound[name] for name in ("time_s", "pitch_hz", "loudness_db"))
    assert t[:100] == pytest.approx(np.arange(100) / 100) and len(found.people["person"]) == 0
    assert t[loudness > -27][[0, -1]] == pytest.approx([0.3, 0.7], abs=0.005)
    assert pitch[35:65] == pytest.approx(200, abs=1) and loudness[35:65] == pytest.approx(-23, abs=0.2)
    assert np.isnan(pitch[:25]).all() and np.isfinite(found.sound["speech_probability"]).all()


def test_a_sound_with_too_many_channels_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((64, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(128 * 1600))
    with pytest.raises(readroom.InputError, match=r"a\.wav: the sound has 64 channels; keep at most 32"):
        readroom.replay(tmp_path / "a.wav")


def test_a_still_has_a_row_for_each_person(tmp_path):
    cv2.imwrite(str(tmp_path / "two.png"), placed(900, 300, 1.5, placed(300, 300, 1.5)))
    people = readroom.features(tmp_path / "two.png", cues=["smile"]).people
    assert people["person"].tolist() == [1, 2] and people["measured"].all() and "emotion" not in people


@pytest.mark.needs("ffmpeg")
def test_every_frame_skips_and_interpolates_nothing_at_60_a_second(tmp_path):
    cv2.imwrite(str(tmp_path / "still.png"), portrait())
    ffmpeg("-framerate", 60, "-loop", 1, "-i", tmp_path / "still.png", "-frames:v", 45, tmp_path / "60.mp4")
    every, usual = (readroom.features(tmp_path / "60.mp4", cues=["nod"], every_frame=each) for each in (True, False))
    assert every.people["frame"].tolist() == list(range(45)) and every.people["measured"].all()
    assert (
        usual.people["frame"][-30:].tolist() == list(range(15, 45)) and 0 < usual.people["measured"][-30:].mean() < 0.3
    )


def test_a_recordings_governor_does_not_thin_its_frames(tmp_path):
    with readroom.Room(cues=[]) as room:
        recording = room.record(tmp_path / "run")
        for index in range(20):
            room.push_landmarks([readroom.Landmarks(face=face())], index / 30, width=1280, height=720)
            if index == 0:
                recording._recorder.add(Effort(0, 6))
        room.flush()
        assert tuple(room.people[0].face.movements) == MOVEMENTS
    assert readroom.features(recording.path).people["measured"].tolist() == [True] * 20
    assert readroom.features(recording.path, every_frame=False).people["measured"].sum() < 8


def test_the_speaker_is_the_one_that_the_end_names_and_a_gap_has_no_rows():
    start, end = script(("speech", 1, 0.1, 0.2)).events
    hops = [Hop(t, np.zeros(512, np.float32)) for t in (*np.arange(1, 11) * 0.032, 5.032)]
    steps = [Step(hop, [start] * (index == 4), People(), None, None, 0.0) for index, hop in enumerate(hops)]
    steps.append(Step(None, [readroom.Speech(**vars(end) | {"person": 2})], People(), None, None, 0.0, is_last=True))
    table = SoundTable()
    rows = [row for step in steps for row in table.step(step)]
    assert [row[-1] for row in rows[:32]] == [None] * 10 + [2] * 10 + [None] * 12
    assert [row[0] for row in rows[31:]] == [0.31, 5, 5.01, 5.02, 5.03]


@pytest.mark.needs("ffmpeg", "pandas", "pyarrow")
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_files_hold_what_python_gives(kind, clip, found, run, tmp_path):
    import pandas

    assert run(clip, "--landmarks", "--format", kind) == (0, ["written"])
    summary = json.loads((tmp_path / "out/clip.mp4.features.json").read_text())
    for name in ("people", "sound"):
        read, expected = getattr(pandas, f"read_{kind}")(tmp_path / f"out/clip.mp4.{name}.{kind}"), getattr(found, name)
        assert list(read) == list(expected) == list(summary["units"][name]) and len(read) == summary["rows"][name]
        for column, values in expected.items():
            if values.dtype == object:
                assert [each if isinstance(each, str) else None for each in read[column]] == values.tolist()
            else:
                np.testing.assert_allclose(read[column].to_numpy(float), values, atol=1e-4)


def test_a_folder_is_mirrored_and_resumed_and_a_bad_clip_costs_only_itself(run, tmp_path):
    clips, out = tmp_path / "clips", tmp_path / "out"
    first, _ = tone(clips / "a/x.wav"), tone(clips / "b/x.WAV")
    for name in ("bad.mp4", "labels.csv", "._x.wav"):
        (clips / name).write_text("no clip")
    (clips / "a/round").symlink_to(clips)
    assert run(clips, *FEW) == (2, ["written", "written", "failed"])
    assert "bad.mp4: not a media file" in run.errors and "labels.csv" in run.errors and "2/3 b/x.WAV" in run.errors
    (clips / "bad.mp4").unlink()
    assert run(clips, *FEW) == (0, ["kept", "kept"])
    (out / "b/x.WAV.sound.csv").unlink()
    assert run(clips, *FEW) == (0, ["kept", "written"])
    tone(first, 2)
    assert run(clips, *FEW) == (0, ["written", "kept"])
    assert run(clips, *FEW, "--no-every-frame") == (0, ["written", "written"])


def test_an_interrupted_run_leaves_the_earlier_tables_and_no_part_of_one(run, tmp_path, monkeypatch):
    def files():
        return {each.name: each.read_bytes() for each in (tmp_path / "out").iterdir()}

    def interrupt(self, step):
        raise KeyboardInterrupt

    run(clip := tone(tmp_path / "x.wav"), *FEW)
    before = files()
    monkeypatch.setattr(SoundTable, "step", interrupt)
    assert run(clip, *FEW, "--landmarks") == (130, None) and files() == before


def test_a_second_run_into_the_folder_may_overtake_the_first(run, tmp_path, monkeypatch):
    clip, step = tone(tmp_path / "x.wav"), SoundTable.step

    def step_after_another_run(self, each):
        monkeypatch.setattr(SoundTable, "step", step)
        assert run(clip, *FEW, "--landmarks") == (0, ["written"])
        return step(self, each)

    monkeypatch.setattr(SoundTable, "step", step_after_another_run)
    assert run(clip, *FEW) == (0, ["written"]) and len(list((tmp_path / "out").iterdir())) == 3
    assert run(clip, *FEW) == (0, ["kept"]) and "face_0" not in (tmp_path / "out/x.wav.people.csv").read_text()


def test_tables_are_as_private_as_their_clip_and_replace_nothing_else(run, tmp_path):
    (clip := tone(tmp_path / "x.wav")).chmod(0o600)
    (tmp_path / "out").mkdir()
    (notes := tmp_path / "out/x.wav.people.csv").write_text("name,age")
    assert run(clip, *FEW) == (2, None) and "--force" in run.errors and notes.read_text() == "name,age"
    assert run(clip, *FEW, "--force") == (0, ["written"])
    assert [each.stat().st_mode & 0o777 for each in (tmp_path / "out").iterdir()] == [0o600] * 3


def test_clips_of_one_name_never_share_tables(run, tmp_path):
    first, second = tone(tmp_path / "a/x.wav"), tone(tmp_path / "b/x.wav")
    assert list(find_clips([first, second, first])[0].values()) == [Path("a/x.wav"), Path("b/x.wav")]
    assert list(find_clips(["bag#/left/image"])[0].values()) == [Path("bag#_left_image")]
    assert run(first, *FEW) == (0, ["written"])
    assert run(second, *FEW) == (2, None) and "is of another clip" in run.errors


@pytest.mark.filterwarnings("ignore::readroom.MediaWarning")
def test_a_clip_that_was_cut_off_says_so(run, tmp_path):
    os.truncate(tone(tmp_path / "x.wav", 2), 20000)
    assert run(tmp_path / "x.wav", *FEW) == (0, ["written"])
    assert "ends before" in json.loads((tmp_path / "out/x.wav.features.json").read_text())["damage"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["missing.mp4"], "no such file"),
        ([STORED / "v1.jsonl"], "an event log holds no frames"),
        ([STORED.parent / "fuzz_inputs/recipe"], "no video, sound, picture"),
        ([SAMPLE, STORED / "v1.readroom", "--cues", "node"], "Did you mean 'nod'"),
    ],
)
def test_bad_input_gets_one_message(arguments, cause, run):
    assert run(*arguments) == (2, None) and cause in run.errors and len(run.errors.splitlines()) == 1


def test_someone_with_only_a_box_has_a_row_and_someone_who_is_only_remembered_has_none():
    box, table = Box(0, 0, 1, 1), PeopleTable([], [], False)
    people = People([Person(1, box, 0, distance_m=4.0, group=7), Person(2, box, 0, in_view=False)])
    (row,) = table.step(Step(Frame(0, 64, 64), [], people, None, None, 0.0, is_last=True))
    cells = {column.name: cell for column, cell in zip(table.columns, row, strict=True)}
    assert [cells[name] for name in ("person", "distance_m", "group", "head_yaw_deg")] == [1, 4.0, 7, None]


def test_a_label_is_no_formula(tmp_path):
    reading = Reading("=1+1", {"=1+1": 1.0}, None, None, None, {})
    body = Body(np.zeros((33, 3)), np.ones(33), 1, 0)
    table, people = (
        PeopleTable([], ["=1+1"], False),
        People([Person(1, Box(0, 0, 1, 1), 0, body=body, emotion=reading)]),
    )
    with FORMATS["csv"](tmp_path / "a.csv", table.columns) as write:
        write(table.step(Step(Frame(0, 64, 64), [], people, None, None, 0.0, is_last=True)))
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",'=1+1,1.0,,,")


def test_memory_does_not_grow_with_the_clip(tmp_path, monkeypatch):
    monkeypatch.setattr("readroom.sinks.sound_table.HELD_S", 1.0)
    source, held = open_clip(tone(tmp_path / "long.wav", 24), {}), {}
    extractor = FeatureExtractor(options_for(source, {"cues": []}), landmarks=False)
    tracemalloc.start()
    try:
        with FORMATS["csv"](tmp_path / "a.csv", extractor.columns["sound"]) as write:
            extractor.run(source, {"sound": write}, lambda t: held.update({int(t): tracemalloc.get_traced_memory()[0]}))
    finally:
        tracemalloc.stop()
    assert held[23] - held[10] < 50_000  # 13 s of rows would be 400 kB
