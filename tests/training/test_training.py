"""Tests `readroom train`, from the layouts of labelled clips to a model that gives events."""

import json

import pytest

import readroom
from readroom.datasets.layouts import find_clips
from testbed.scenes import begun, cli
from testbed.shared_data import CLIPS, DATA, labelled

CLEAN = "path,label,subject\nclips/a.wav,happy,1\nclips/é b.wav,sad,2\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found(source):
    return sorted((clip.path.name, clip.label, clip.subject) for clip in find_clips(source)[0] if clip.path.exists())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", ";").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", " , ").upper().encode(),
        ("My labels, March\n\n" + CLEAN.replace("\n", "\n,,\n\n")).encode(),
        CLEAN.replace("clips/", ".\\clips\\").encode(),
        CLEAN.replace("clips/", "C:\\Users\\me\\data\\Clips\\").encode(),
        'subject,note,label,path\n01,"x, y",Happy,clips/a.wav\n2.0,,sad,"clips/é b.wav"'.encode(),
    ],
)
def test_label_files_as_people_save_them(content, tmp_path):
    touch(tmp_path, "clips/a.wav", "clips/é b.wav")
    (tmp_path / "Labels.CSV").write_bytes(content)
    assert found(tmp_path) == [("a.wav", "happy", "1"), ("é b.wav", "sad", "2")]


@pytest.mark.parametrize(
    "content, cause",
    [("file,emotion\na,b", "expected a header.*'file,emotion'"), (CLEAN + "clips/a.wav,sad,1", "line 4.*listed twice")],
)
def test_label_files_that_cannot_be_trusted(content, cause, tmp_path):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(readroom.InputError, match=cause):
        find_clips(tmp_path)


@pytest.mark.parametrize(
    "files, expected",
    [
        (
            ["AudioWAV/1001_DFA_ANG_XX.wav", "VideoFlash/1001_DFA_ANG_XX.flv", "AudioMP3/1002_IEO_FEA_HI.mp3"],
            [("1001_DFA_ANG_XX.flv", "angry", "1001"), ("1002_IEO_FEA_HI.mp3", "fearful", "1002")],
        ),
        (
            [f"Actor_07/0{name}-01-02-01-01-01-07.{end}" for name, end in ((1, "mp4"), (2, "mp4"), (3, "wav"))],
            [("01-01-02-01-01-01-07.mp4", "neutral", "07")],
        ),
        (["Bored/ann/1.mp4", "keen/bo/2.JPG", "keen/notes.txt"], [("1.mp4", "bored", "ann"), ("2.JPG", "keen", "bo")]),
    ],
    ids=["CREMA-D", "RAVDESS", "folders"],
)
def test_layouts(files, expected, tmp_path):
    touch(tmp_path, *files)
    assert found(tmp_path) == expected


@pytest.mark.needs("torch")
@pytest.mark.parametrize("rows, cause", [("a,x,1\nb,x,2\nc,x,3", "two classes"), ("a,x,1\nb,y,2", "3 subjects")])
def test_too_little_to_train_on(rows, cause, tmp_path):
    (tmp_path / "labels.csv").write_text("path,label,subject\n" + rows)
    result = cli("train", tmp_path, "--out", tmp_path / "a.model")
    assert result.returncode == 2 and cause in result.stderr and not (tmp_path / "a.model").exists()


@pytest.mark.needs("torch", "data")
def test_a_users_own_labels_from_clips_to_events(tmp_path):
    folder, names = DATA / "speech/emodb", {"anger": "cross", "sadness": "glum"}
    clips = [row for row in labelled(folder) if row["label"] in names][::5]
    rows = [f"{folder / row['path']};{names[row['label']]};{row['subject']}" for row in clips]
    (tmp_path / "bad.wav").write_text("not sound")
    (tmp_path / "labels.csv").write_text("\n".join(["path;label;subject", *rows, "bad.wav;glum;03"]))
    out, command = tmp_path / "own.model", ["train", tmp_path / "labels.csv", "--cache", tmp_path / "cache", "--json"]

    first = cli(*command, "--out", out)
    report = json.loads(first.stdout)
    assert report["labels"] == ["cross", "glum"] and report["scores"]["voice"]["accuracy"] > 0.85
    assert len(report["skipped"]) == 1 and "bad.wav" in first.stderr

    good, cached = out.read_bytes(), {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.npz")}
    assert "--force" in cli(*command, "--out", out).stderr
    assert cli(*command, "--out", out, "--force").returncode == 0 and out.read_bytes() == good
    assert cached and all(path.stat().st_mtime_ns == written for path, written in cached.items())

    with readroom.Room(model=out) as room:
        timeline = room.replay(CLIPS / "cremad/1002_DFA_ANG_XX.mp3")
        assert set(timeline.emotion()) == {"cross", "glum"} and begun(timeline, "emotion")[0].valence is None
        with pytest.raises(readroom.InputError, match="laughter"):
            room.on("laughter")  # our own non-commercial head must not come along unasked


@pytest.mark.needs("torch", "data")
def test_video_trains_every_modality(tmp_path):
    clips = sorted(CLIPS.glob("cremad/*.flv"))
    rows = [f"{path},{'ab'[index % 2]},{index // 2}" for index, path in enumerate(clips)]
    (tmp_path / "labels.csv").write_text("\n".join(["path,label,subject", *rows]))
    result = cli("train", tmp_path, "--cache", tmp_path / "cache", "--out", tmp_path / "a.model", "--json")
    assert set(json.loads(result.stdout)["scores"]) == {"voice", "pixels", "points", "together"}
    assert set(readroom.replay(clips[0], model=tmp_path / "a.model").emotion()) == {"a", "b"}
