"""A timeline as a page, and as ELAN's and Praat's files, which other libraries read back."""

import base64
import csv
import html
import json
import re

import cv2
import numpy as np
import pytest

from readroom.cli import main
from readroom.evaluation import evaluate
from readroom.evaluation.page import report_text
from readroom.reports.clip_report import events_csv
from readroom.sources.media_file import MediaFile
from testbed.scenes import SAMPLE, ffmpeg
from testbed.scripts import TURN, script

WORDS = 'She said "<b>&amp; ça</b>"\x00\nand left'
WRITTEN = WORDS.replace("\x00\n", "  ")
TIERS = {
    "person 1 presence": [(0, 9000, "presence")],
    "person 1 blink": [(1000, 1020, "blink"), (1020, 1060, "blink")],
    "person 1 engagement": [(500, 4000, "engaging"), (4000, 9000, "engaged")],
    "person 1 remark": [(2000, 3500, '"=1+1", addressed 0.90, emotion happy, cues nod smile')],
    "person 1 wave": [(1000, 3000, "left"), (5000, 5001, "left")],
    "person 1 wave (2)": [(2000, 4000, "right")],
    "person 2 nod": [(6000, 7250, "count 3")],
    "nobody transcript": [(7000, 8000, WRITTEN)],
}


@pytest.fixture(scope="module")
def timeline():
    return script(
        ("presence", 1, 0, 9, {"box": (0, 0, 1, 1)}),
        *(("blink", 1, t, None) for t in (1, 1.02)),
        ("engagement", 1, 0.5, None, {"level": "engaging", "previous": None, "dwell_s": 0}),
        ("engagement", 1, 4, None, {"level": "engaged", "previous": None, "dwell_s": 0}),
        *(("wave", 1, *span, {"side": side}) for *span, side in ((1, 3, "left"), (2, 4, "right"), (5, 5, "left"))),
        ("nod", 2, 6, 7.25, {"count": 3}),
        ("transcript", None, 7, None, {"text": WORDS, "language": "en", "end": 8}),
        TURN,
    )


def emotion(person, t, label):
    scores = {"happy": 0.8, "sad": 0.2} if label == "happy" else {"happy": 0.3, "sad": 0.7}
    rest = dict.fromkeys(["valence", "arousal", "openness"])
    return "emotion", person, t, None, {"label": label, "scores": scores, "evidence": {"face": scores}, **rest}


@pytest.mark.needs("pympi")
def test_pympi_reads_the_elan_file(timeline, tmp_path):
    from pympi.Elan import Eaf

    (tmp_path / "a.eaf").write_bytes(timeline.to_eaf())
    eaf = Eaf(str(tmp_path / "a.eaf"))
    assert {name: eaf.get_annotation_data_for_tier(name) for name in eaf.get_tier_names()} == TIERS
    assert eaf.get_parameters_for_tier("person 2 nod")["PARTICIPANT"] == "person 2"


@pytest.mark.needs("praatio")
def test_praatio_reads_the_textgrid(timeline, tmp_path):
    from praatio.textgrid import openTextgrid

    def read(timeline):
        (tmp_path / "a.TextGrid").write_bytes(timeline.to_textgrid())
        grid = openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False, reportingMode="error")
        assert grid.validate("error")
        return {tier.name: [(*(round(1000 * t) for t in times), text) for *times, text in tier] for tier in grid.tiers}

    assert read(timeline) == TIERS | {"person 1 blink": [(1000, "blink"), (1020, "blink")]}
    assert read(script()) == {"no events": []}
    assert read(script(("smile", 1, 0, 0))) == {"person 1 smile": [(0, 1, "smile")]}  # as of a still


def test_the_page_and_the_csv_tell_every_event_and_keep_text_as_text(timeline):
    page = timeline.to_html("<i>").decode()
    told = [html.unescape(each) for each in re.findall(r'<td class="told">(.*?)</td>', page, re.DOTALL)]
    assert len(told) == 11 and WORDS in told and TIERS["person 1 remark"][0][2] in told
    assert "<b>&" not in page and "<h1>&lt;i&gt;" in page and "<script" not in page and "<img" not in page
    (row,) = csv.DictReader(events_csv(script(TURN).events).decode("utf-8-sig").splitlines())
    assert json.loads(row["payload"])["context"] == "She asks."


def test_each_bar_leads_to_its_row_and_the_page_says_how_to_get_frames(timeline):
    page = timeline.to_html().decode()
    bars = re.findall(r'<a href="#([\w-]+)">.*?<title>(\w+)', page)
    rows = re.findall(r'<tr [^>]*id="([\w-]+)".*?class="kind">(\w+)', page)
    assert len(bars) == 11 and sorted(bars) == sorted(rows) and "--frames" in page


def test_the_page_says_whose_emotion_it_charts_and_draws_the_unknown_faintly():
    stays = [("presence", person, 0, end, {"box": (0, 0, 1, 1)}) for person, end in ((1, 3), (2, 9))]
    near = [
        ("proximity", each, 0, None, {"zone": "social", "previous": None, "distance_m": 2, "motion": None})
        for each in (1, 2)
    ]
    page = script(*stays, *near, emotion(1, 1, "sad"), emotion(2, 1, "happy"), emotion(2, 6, None)).to_html().decode()
    assert "<h3>Person 2, the main person</h3>" in page and "<b>Person 1</b>: mostly sad" in page
    assert re.findall(r'class="(\w+)"><title>emotion (\w+)', page)[-2:] == [("said", "happy"), ("unknown", "unsure")]
    assert "The voice, of nobody in view" in script(emotion(None, 0, "sad"), ("speech", None, 0, 2)).to_html().decode()


@pytest.mark.needs("ffmpeg", "pympi")
@pytest.mark.filterwarnings("ignore::readroom.MediaWarning")
def test_the_command_writes_them_all_and_the_page_says_that_the_clip_was_cut_off(tmp_path, capsys):
    from pympi.Elan import Eaf

    whole, cut, out = tmp_path / "whole.mp4", tmp_path / "cut é.mp4", tmp_path / "out"
    ffmpeg("-i", SAMPLE, "-t", 4, "-c", "copy", "-movflags", "faststart", whole)
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size * 7 // 10])
    files = [each for kind in ("report", "eaf", "textgrid") for each in (f"--{kind}", str(out / kind))]
    assert main(["replay", str(cut), "--cues", "smile", "--frames", *files]) == 0
    page, eaf = (out / "report").read_text(), Eaf(str(out / "eaf"))
    assert "cut off" in page and page.count("<img") == len(eaf.annotations) > 1
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./../cut é.mp4"
    assert eaf.media_descriptors[0]["MEDIA_URL"] == f"file://{cut}"
    assert '"person 1 smile"' in (out / "textgrid").read_text()


def test_a_whole_clips_page_has_no_warning_and_each_frame_is_of_its_event(sample_timeline):
    page = sample_timeline.to_html(frames=True).decode()
    assert "cut off" not in page and "--frames" not in page
    frames = MediaFile(SAMPLE)
    small = {
        each.t: cv2.resize(each.bgr, (60, 45), interpolation=cv2.INTER_AREA) for each in frames if hasattr(each, "bgr")
    }
    (start, end) = (event.onset for event in sample_timeline if event.type == "head_shake")
    jpeg = base64.b64decode(re.search(r'>head_shake</td>.*?base64,(.*?)"', page)[1])
    shown = cv2.resize(cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1), (60, 45), interpolation=cv2.INTER_AREA)
    assert start < min(small, key=lambda t: cv2.norm(small[t], shown, cv2.NORM_L1)) < end


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--frames"], "--frames goes with --report"),
        (["--frames", "--report", "a.html"], "no picture to take frames from"),
        (["--eaf", "a", "--textgrid", "a"], "--eaf and --textgrid name the same file"),
        (["--eaf", "log.jsonl"], "an input itself"),
    ],
)
def test_bad_flags_are_named(flags, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.jsonl").touch()
    assert main(["replay", "log.jsonl", *flags]) == 2 and cause in capsys.readouterr().err


def test_an_evaluations_page_lists_every_mistake(tmp_path):
    (tmp_path / "labels.csv").write_text("path,label\n" + "".join(f"{n}.png,{'ab'[n % 2]}\n" for n in range(40)))
    (tmp_path / "replies.csv").write_text("id,reply\n" + "".join(f"{n}.png,a\n" for n in range(30)))
    report = evaluate("folder", tmp_path, predictions=tmp_path / "replies.csv", out=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "These are all 15." in page and "30.png and 9 more" in page
    lines = [json.loads(line) for line in (tmp_path / "out/answers.jsonl").read_text().splitlines()]
    assert sum(line["status"] == "answered" and not line["correct"] for line in lines) == 15
    assert "10 more were not answered" in report_text(report | {"unanswered": []})
