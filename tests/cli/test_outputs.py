"""No output destroys a file, shows a private one to others, or hides that it could not be written."""

import json
import os
import resource
import shutil
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import av
import cv2
import pytest

import readroom
from readroom.cli import main
from readroom.cli.printing import LinePrinter
from readroom.core.files import replacing
from testbed.scenes import SAMPLE, cli, portrait
from testbed.scripts import visit, write_log

RECORDING = Path(__file__).parents[1] / "stored/v1.readroom"
COMMANDS = [
    *(f"replay log.jsonl --{flag}" for flag in ("report", "csv", "eaf", "textgrid")),
    *(f"visits log.jsonl --{flag}" for flag in ("report", "csv")),
    "replay still.png --cues smile --video",
]
needs_dev_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_log(tmp_path / "log.jsonl", visit(1, 0, 9, "2026-03-01T09:00:00"))
    cv2.imwrite("still.png", portrait())
    umask = os.umask(0o022)

    def run(line):
        status = main(line.split())
        run.errors = capsys.readouterr().err
        return status

    yield run
    os.umask(umask)


def mode(path):
    return os.stat(path).st_mode & 0o777


def without_room():
    """Makes every write to a regular file fail in a child process, as on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_log_a_clip_or_a_recording_is_replaced_only_by_force(command, run):
    for precious in ("log.jsonl", SAMPLE, RECORDING):
        shutil.copyfile(precious, "out")
        assert run(f"{command} out") == 2 and "--force" in run.errors
        assert Path("out").read_bytes() == Path(precious).read_bytes()
    assert run(f"{command} out --force") == 0 and Path("out").read_bytes() != RECORDING.read_bytes()


def test_each_output_replaces_its_own_kind_and_no_other(run):
    for number, command in enumerate(COMMANDS):
        assert run(f"{command} {number}") == 0
    write_log(Path("log.jsonl"), visit(2, 5, 8, None))
    for number, command in enumerate(COMMANDS):
        statuses = [run(f"{command} {each}") for each in range(len(COMMANDS))]
        assert statuses == [0 if each == number else 2 for each in range(len(COMMANDS))]


@pytest.mark.parametrize("flag", ["eaf", "textgrid"])
def test_an_annotation_file_that_someone_edited_is_kept(flag, run):
    assert run(f"replay log.jsonl --{flag} out") == 0
    Path("out").write_text(edited := Path("out").read_text().replace("engaging", "engaged!"))
    assert run(f"replay log.jsonl --{flag} out") == 2 and Path("out").read_text() == edited


def test_python_guards_the_video_too(run):
    shutil.copyfile(SAMPLE, "clip.mp4")
    with readroom.Room(cues=[]) as room:
        with pytest.raises(readroom.InputError, match="force=True"):
            room.replay("still.png", video="clip.mp4")
        assert Path("clip.mp4").read_bytes() == SAMPLE.read_bytes()
        room.replay("still.png", video="clip.mp4", force=True)
    assert Path("clip.mp4").read_bytes() != SAMPLE.read_bytes()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("replay still.png --video out --csv ./out", "name the same file"),
        ("replay still.png --bag out --report link", "name the same file"),
        ("watch --bag out --record out", "name the same file"),
        ("visits log.jsonl --csv out --report link", "name the same file"),
        ("visits log.jsonl --force --csv twin", "an input itself"),
        ("visits log.jsonl --force --csv .", "a folder"),
    ],
)
def test_outputs_that_collide_are_refused(line, cause, run):
    os.symlink("out", "link")
    os.link("log.jsonl", "twin")
    assert run(line) == 2 and cause in run.errors and not os.path.exists("out")


@pytest.mark.parametrize("command", [COMMANDS[1], COMMANDS[-1]])
def test_a_link_a_pipe_and_a_device_are_written_through(command, run):
    os.symlink("elsewhere/real", "link")
    assert run(f"{command} link") == run(f"{command} link") == 0 and os.path.islink("link")
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_bytes()), daemon=True)
    reader.start()
    assert run(f"{command} pipe") == 0
    reader.join(60)
    assert Path("pipe").is_fifo() and received == [Path("elsewhere/real").read_bytes()]
    terminal, device = os.openpty()
    try:
        assert run(f"{COMMANDS[1]} {os.ttyname(device)}") == 0 and b"t,onset" in os.read(terminal, 100)
    finally:
        os.close(terminal)
        os.close(device)


def test_a_descriptor_that_leads_to_a_file_is_appended_to(run):
    with open("all.txt", "a") as file:
        print("earlier", file=file, flush=True)
        assert run(f"visits log.jsonl --csv /dev/fd/{file.fileno()}") == 0
    assert Path("all.txt").read_text().startswith("earlier\nperiod,")


@pytest.mark.parametrize(
    "source, earlier, expected",
    [(0o600, None, 0o600), (0o640, None, 0o640), (0o644, None, 0o644), (0o644, 0o660, 0o660), (0o600, 0o644, 0o600)],
)
def test_an_output_keeps_its_mode_and_is_no_more_readable_than_its_source(source, earlier, expected, run):
    os.chmod("still.png", source)
    for name in "abcde" if earlier else "":
        Path(name).touch()
        os.chmod(name, earlier)
    assert run("replay still.png --cues smile --video a --report b --frames --csv c --eaf d --textgrid e") == 0
    assert [mode(name) for name in "abcde"] == [expected] * 5


def test_an_unfinished_output_is_private_too(run):
    os.chmod("still.png", 0o600)
    with replacing(Path("out"), [Path("still.png")]) as scratch:
        assert mode(scratch) == 0o600


@pytest.mark.needs("rosbags")
def test_a_bag_is_as_private_as_its_clip(run):
    os.chmod("still.png", 0o600)
    assert run("replay still.png --cues smile --bag bag") == 0 and mode("bag") == 0o700


def test_a_video_with_no_room_is_a_clear_error_and_leaves_nothing(run, sample_timeline):
    before = os.listdir()
    result = cli("replay", "still.png", "--cues", "smile", "--video", "out.mp4", preexec_fn=without_room)
    assert result.returncode == 2 and "out.mp4: can't be written" in result.stderr and os.listdir() == before


@needs_dev_full
@pytest.mark.parametrize(
    "command, cause", [("replay", "3 events could not be written"), ("visits", "can't be written")]
)
def test_a_full_standard_output_is_a_failure(command, cause, run):
    with open("/dev/full", "w") as full:
        line = [sys.executable, "-m", "readroom", command, "log.jsonl", "--json"]
        result = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr


def test_a_line_that_a_full_disk_cut_short_is_finished_before_the_next(tmp_path, monkeypatch):
    printer, limits = LinePrinter(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with open(tmp_path / "log", "a") as log, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", log)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, limits[1]))
        try:
            printer.write("first")
            printer.write("second")
            with pytest.raises(OSError):
                printer.write("third")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        printer.write("fourth")
    assert (tmp_path / "log").read_text() == "first\nsecond\nfourth\n"


@needs_dev_full
def test_a_watch_whose_log_is_full_is_unhealthy_and_fails():
    flags = "--microphone none --cues smile --json --serve --port 0".split()  # noqa: SIM905
    command = [sys.executable, "-m", "readroom", "watch", "--camera", SAMPLE, *flags]
    with open("/dev/full", "w") as full, subprocess.Popen(command, stdout=full, stderr=subprocess.PIPE) as watch:
        url = next(line for line in watch.stderr if line.startswith(b"Events:")).split()[1].decode()
        problems, health = [], {}
        while "output: lost" not in problems and watch.poll() is None:
            time.sleep(0.05)
            with suppress(OSError):
                try:
                    urllib.request.urlopen(url.partition("/events")[0] + "/health").close()
                except urllib.error.HTTPError as refusal:
                    health = json.load(refusal) | {"status": refusal.code}
                    problems = health["problems"]
        watch.terminate()
        assert "output: lost" in problems and health["status"] == 503 and health["dropped"]["events"] > 0
        assert b"could not be written" in watch.stderr.read() and watch.wait() == 2


def test_an_ffmpeg_without_x264_still_writes_a_video(run, monkeypatch):
    monkeypatch.setattr(av, "codecs_available", av.codecs_available - {"libx264"})
    assert run(f"{COMMANDS[-1]} out.mp4") == 0
    with av.open("out.mp4") as video:
        assert video.streams.video[0].codec_context.name == "mpeg4" and len(list(video.decode())) == 1
