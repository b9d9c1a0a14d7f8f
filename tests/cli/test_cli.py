import json
import subprocess
import sys

import pytest

from testbed.scenes import SAMPLE, cli


def test_json_lines_are_the_timelines_events(sample_timeline):
    result = cli("replay", SAMPLE, "--json")
    assert result.stdout.splitlines() == [json.dumps(event.to_dict()) for event in sample_timeline]
    assert (result.returncode, result.stderr) == (0, "")


def test_the_table_shows_only_the_chosen_cues():
    header, *rows = cli("replay", SAMPLE, "--cues", "nod").stdout.splitlines()
    assert header.split()[:3] == ["time", "person", "event"]
    assert [row.split()[2] for row in rows] == ["presence", "nod", "nod", "presence"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["no such clip.mp4"], "no such clip.mp4: no such file"),
        ([SAMPLE, "--cues", "node"], "Did you mean 'nod'"),
        ([SAMPLE, "--model", SAMPLE], "synthetic_sample.mp4: damaged, or not a model"),
        ([SAMPLE, "--cues", "nod", "--video", SAMPLE / "out.mp4"], "out.mp4: can't be written"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(arguments, cause):
    result = cli("replay", *arguments)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "") and cause in message


def test_a_closed_pipe_ends_it_quietly():
    command = [sys.executable, "-m", "readroom", "replay", SAMPLE, "--json", "--realtime", "--cues", "smile"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as replay:
        replay.stdout.readline()
        replay.stdout.close()
        assert replay.stderr.read() == b"" and replay.wait(60) == 0
