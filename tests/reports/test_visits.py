"""The time of day in events, and `readroom visits`."""

import csv
import gzip
import json
import re
from datetime import datetime, timedelta, timezone

import pytest

import readroom
from readroom.cli import main
from readroom.core.time_of_day import moment_of
from readroom.testing import SAMPLE
from testbed.scenes import act, face
from testbed.scripts import visit, write_log

MORNING = "2026-03-01T09:00:00"


@pytest.fixture
def visits(tmp_path, capsys):
    def run(stays, *flags):
        assert (
            main(["visits", str(write_log(tmp_path / "log.jsonl", *stays)), "--json", "--timezone", "UTC", *flags]) == 0
        )
        found = json.loads(capsys.readouterr().out)
        return [tuple(each.values()) for each in found["periods"]], " ".join(found["notes"])

    return run


def test_live_events_have_the_time_of_day_which_a_log_and_a_recording_keep(tmp_path):
    before = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    live = act(lambda t: readroom.Landmarks(face=face()), 1, before=lambda room: room.record(tmp_path / "run"))
    times = [moment_of(event.at) for event in live]
    assert len(times) > 3 and [before, *times] == sorted([before, *times]) and times[-1] <= datetime.now(timezone.utc)
    lines = [event.to_dict() for event in live]
    assert all(line["at"].endswith("Z") for line in lines)
    for path in (tmp_path / "run", write_log(tmp_path / "log.jsonl", lines)):
        assert [event.to_dict() for event in readroom.replay(path)] == lines


def test_a_clips_events_have_none(sample_timeline):
    assert {(event.at, "at" in event.to_dict()) for event in sample_timeline} == {(None, False)}


def test_visits_are_counted_in_the_hour_and_day_of_their_arrival(visits):
    stays = [visit(1, 0, 10, MORNING), visit(2, 100, 120, MORNING, engaged=True), visit(3, 3599, 3659, MORNING)]
    stays += [visit(4, 3700, 3705, MORNING), visit(4, 3712, 3730, MORNING, engaged=True)]  # back under the same id
    stays += [visit(1, 0, 5, "2026-03-02T23:30:00")]  # the service has restarted
    assert visits(stays) == (
        [
            ("hour", "2026-03-01T09:00:00+00:00", 3, 1, 90, 30, 20),
            ("hour", "2026-03-01T10:00:00+00:00", 1, 1, 30, 30, 30),
            ("hour", "2026-03-02T23:00:00+00:00", 1, 0, 5, 5, 5),
            ("day", "2026-03-01", 4, 2, 120, 30, 25),
            ("day", "2026-03-02", 1, 0, 5, 5, 5),
            ("all", None, 5, 2, 125, 25, 20),
        ],
        "",
    )
    rows, notes = visits(stays, "--by", "day", "--min-dwell", "15")
    assert [row[:3] for row in rows] == [("day", "2026-03-01", 3), ("all", None, 3)] and "too short: 2" in notes


@pytest.mark.parametrize(
    "zone, began, expected",
    [
        ("Asia/Kolkata", "2026-03-01T18:00:00", ["03-01T23:00:00+05:30", "03-02T00:00:00+05:30", "03-01", "03-02"]),
        ("Europe/Berlin", "2026-10-25T00:10:00", ["10-25T02:00:00+02:00", "10-25T02:00:00+01:00", "10-25"]),
    ],
)
def test_hours_are_local_also_when_clocks_go_back(visits, zone, began, expected):
    rows, _ = visits([visit(1, 0, 9, began), visit(2, 3600, 3609, began)], "--timezone", zone)
    assert [row[1] for row in rows[:-1]] == [f"2026-{each}" for each in expected]


def test_a_visit_whose_writer_was_killed_lasts_until_its_last_event(visits):
    blink = visit(1, 38, 0, MORNING)[1] | {"type": "blink"}
    rows, notes = visits([visit(1, 0, 99, MORNING)[:2], [blink], visit(1, 0, 9, "2026-03-02T09:00:00")], "--by", "day")
    assert [row[4] for row in rows] == [41, 9, 50] and "had not closed" in notes


@pytest.mark.parametrize("at", [None, "yesterday", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59-05:00"])
def test_a_visit_without_a_time_of_day_still_counts(visits, at):
    rows, notes = visits([[line | {"at": at} for line in visit(1, 3700, 3710, None)]])
    assert [row[:3] for row in rows] == [("undated", None, 1), ("all", None, 1)] and "--start" in notes


def test_a_clips_log_is_given_its_start(visits):
    rows, _ = visits([visit(1, 3700, 3710, None)], "--start", "2026-03-01 09:00", "--timezone", "Europe/Berlin")
    assert rows[0][:3] == ("hour", "2026-03-01T10:00:00+01:00", 1)


def test_the_table_and_the_csv_of_several_logs(tmp_path, capsys):
    logs = [write_log(tmp_path / "a.jsonl", visit(1, 0, 300, MORNING, engaged=True)), write_log(tmp_path / "empty")]
    logs += [write_log(tmp_path / "b.log", visit(1, 60, 70, MORNING)), logs[0]]
    assert main(["visits", *map(str, logs), "--timezone", "UTC", "--by", "hour", "--csv", str(tmp_path / "v.csv")]) == 0
    assert " ".join(capsys.readouterr().out.splitlines()[1].split()) == (
        "Sun 2026-03-01 09:00 2 1 (50%) 2.6 min 2.6 min 5.2 min"
    )
    (row,) = csv.DictReader((tmp_path / "v.csv").read_text().splitlines())
    assert (row["visits"], row["engaged_visits"], row["dwell_total_s"]) == ("2", "1", "310.0")


def test_a_log_that_was_rotated_during_a_visit_counts_it_whole(tmp_path, capsys):
    arrival, *rest = visit(1, 10, 70, MORNING, engaged=True)
    logs = [write_log(tmp_path / "log", rest), write_log(tmp_path / "log.1", [arrival])]
    logs += [write_log(tmp_path / "another kiosk", visit(2, 500, 510, "2026-03-01T11:00:00")[1:])]
    assert main(["visits", *map(str, logs), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert list(found["periods"][-1].values())[2:5] == [1, 1, 60] and not found["notes"]


@pytest.mark.parametrize("began", [MORNING, None])
@pytest.mark.parametrize("lines", [1, 4, 6])
@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_or_an_earlier_snapshot_counts_once(began, lines, order, tmp_path, capsys):
    whole = visit(1, 10, 70, began, engaged=True) + visit(2, 100, 130, began)
    logs = [write_log(tmp_path / "log", whole), write_log(tmp_path / "snapshot", whole[:lines])]
    assert main(["visits", *map(str, logs[::order]), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert list(found["periods"][-1].values())[2:5] == [2, 1, 90] and "closed" not in str(found["notes"])


def test_rotated_and_gzipped_parts_count_once_beside_a_snapshot_that_spans_them(tmp_path, capsys):
    whole = visit(1, 10, 70, MORNING) + visit(2, 100, 130, MORNING) + visit(3, 200, 205, MORNING)
    (tmp_path / "log.1.gz").write_bytes(gzip.compress(write_log(tmp_path / "log", whole[:4]).read_bytes()))
    logs = [write_log(tmp_path / "log", whole[4:]), tmp_path / "log.1.gz", write_log(tmp_path / "mid", whole[2:7])]
    assert main(["visits", *map(str, logs), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert list(found["periods"][-1].values())[2:5] == [3, 0, 95] and not found["notes"]


def test_logs_of_two_clips_that_only_begin_alike_both_count(tmp_path, capsys):
    logs = [write_log(tmp_path / str(end), visit(1, 0, end, None)) for end in (9, 20)]
    assert main(["visits", *map(str, logs), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["periods"][-1]["dwell_total_s"] == 29


def test_a_repeated_hour_has_two_names_and_an_unknown_one_has_no_count(tmp_path, capsys):
    began = "2026-10-25T00:10:00"
    log = write_log(tmp_path / "log", *(visit(hour + 1, 3600 * hour, 3600 * hour + 9, began) for hour in (0, 1, 3)))
    assert main(["visits", str(log), "--timezone", "Europe/Berlin", "--report", str(tmp_path / "v.html")]) == 0
    page, names = (tmp_path / "v.html").read_text(), ["02:00 CEST", "02:00 CET", "04:00"]
    assert (
        re.findall(r"<td>(\d\d:00[^<]*)", page) == re.findall(r"\d\d:00(?: [A-Z]+)?", capsys.readouterr().out) == names
    )
    lanes = re.findall(r'class="name">(\d\d):00</div>.*?>([\w ]+)</(?:text|i)>', page)
    assert lanes == [("02", "2"), ("03", "no data"), ("04", "1")]


def test_a_note_names_the_log_that_is_at_fault(tmp_path, capsys):
    whole = write_log(tmp_path / "first", visit(1, 10, 70, MORNING))
    cut = write_log(tmp_path / "second", visit(1, 10, 70, "2026-03-01T11:00:00")[:1])
    cut.write_text(cut.read_text() + '\n{"v": 1, "ty')
    assert main(["visits", str(whole), str(cut), "--json"]) == 0
    not_closed, left_out = (each for each in json.loads(capsys.readouterr().out)["notes"] if "engagement" not in each)
    assert not_closed.startswith("second: its writer had not closed") and left_out.startswith("second: left out 1")


def test_an_empty_log_has_no_visits(visits, tmp_path):
    assert visits([], "--report", str(tmp_path / "v.html")) == ([("all", None, 0, 0, 0, None, None)], "")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["missing.jsonl"], "missing.jsonl: can't be read"),
        ([str(SAMPLE)], "not an event log"),
        (["log.jsonl", "--timezone", "Europe"], "no time zone 'Europe'"),
        (["log.jsonl", "--start", "01/02/2026"], "--start must be"),
        (["log.jsonl", "--min-dwell", "nan"], "--min-dwell must be"),
        (["log.jsonl", "--csv", "log.jsonl"], "an input itself"),
    ],
)
def test_bad_input_is_named(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_log(tmp_path / "log.jsonl", visit(1, 0, 9, MORNING))
    assert main(["visits", *arguments]) == 2 and cause in capsys.readouterr().err
