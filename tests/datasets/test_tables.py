"""What every table and event log has in common: its encoding, its quotes and its repeats."""

import gzip
import json
import os
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import readroom
from readroom import InputError, MediaWarning
from readroom.datasets.label_table import read_table
from readroom.datasets.tables import read_rows
from readroom.evaluation.benchmarks import BENCHMARKS
from readroom.evaluation.by_id import ById
from readroom.evaluation.items import Data

HEADER = "path,label,subject\n"
LOG = (Path(__file__).parents[1] / "stored" / "v1.jsonl").read_text()
SAID = {"v": 1, "id": 99, "type": "transcript", "phase": "instant", "t": 99, "onset": 98, "person": None}
SAID |= {"confidence": 1, "text": "déjà vu", "language": "fr", "end": 99}
pytestmark = pytest.mark.filterwarnings("error::readroom.MediaWarning")


def saved(folder, content, name="labels.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def labels(path):
    return [row.text("label") for row in read_rows(path, ("path", "label"))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("label", ["sad", "é", "€5", "радость", "喜び", "~{ab~}", "+AGE-", "\x1b[0m"])
def test_unicode_is_read_without_a_word(label, encoding, tmp_path):
    assert labels(saved(tmp_path, f"{HEADER}a.wav,{label},1".encode(encoding))) == [label]


@pytest.mark.parametrize("rows_before", [0, 20_000])
@pytest.mark.parametrize("label", ["é", "à", "è", "ø", "müde", "città", "alegría", "niño", "it\u2019s", "€5", "Šárka"])
def test_windows_1252_is_read_however_little_of_it_there_is(label, rows_before, tmp_path):
    before = "".join(f"{number}.wav,sad,1\n" for number in range(rows_before))
    assert labels(saved(tmp_path, f"{HEADER}{before}a.wav,{label},1".encode("cp1252")))[-1] == label


def test_a_gzipped_table_or_log_is_read_and_a_cut_one_is_named(tmp_path):
    assert labels(saved(tmp_path, gzip.compress(f"{HEADER}a.wav,é,1".encode("utf-16")))) == ["é"]
    packed = gzip.compress(LOG.encode())
    assert len(readroom.replay(saved(tmp_path, packed, "log.2.gz")).events) == len(LOG.splitlines())
    for read in (readroom.replay, labels):
        with pytest.raises(InputError, match=r"cut\.gz: damaged or cut off"):
            read(saved(tmp_path, packed[:-30], "cut.gz"))


@pytest.mark.parametrize("read", [readroom.Timeline.load, labels])
def test_gigabytes_with_no_newline_are_refused_in_little_memory(read, tmp_path):
    os.truncate(path := saved(tmp_path, "x" * 1000, "huge"), 3 << 30)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="a line is longer than"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["labels.csv", "labels.json"])
def test_bytes_that_are_no_text_are_refused(name, tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        labels(saved(tmp_path, b"[\x81\x8d]", name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_log_in_each_encoding(encoding, tmp_path):
    path = saved(tmp_path, (LOG + json.dumps(SAID, ensure_ascii=False)).encode(encoding), "events.txt")
    events = readroom.replay(path).events
    assert len(events) == len(LOG.splitlines()) + 1 and events[-1].text == "déjà vu"


def test_a_power_cut_or_a_stray_byte_costs_a_log_no_other_line(tmp_path):
    whole = readroom.Timeline.load(saved(tmp_path, LOG, "a.jsonl")).events
    assert readroom.Timeline.load(saved(tmp_path, LOG.encode() + bytes(4096), "a.jsonl")).events == whole
    stray = json.dumps(SAID).encode().replace(b" vu", b"\x81")
    with pytest.warns(MediaWarning, match=f"1 of its lines, from line {len(whole) + 1}.*save it as UTF-8"):
        assert readroom.Timeline.load(saved(tmp_path, LOG.encode() + stray, "a.jsonl")).events == whole


@pytest.mark.parametrize("first", ["PK", "PKey", "PAR1", "PAR10", "ID3", "MZ"])
def test_a_column_may_be_named_like_a_signature(first, tmp_path):
    assert labels(saved(tmp_path, f"{first},path,label\n1,a.wav,sad\n")) == ["sad"]


def test_a_real_spreadsheet_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "labels.csv", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(InputError, match="a spreadsheet"):
        labels(tmp_path / "labels.csv")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "rows, line",
    [
        ('a,sad,1\nb,"sad,2\nc,sad,3\n', 3),
        ('a,"sad,1\nb,sad,2\n"c",sad,3\n', 2),
        ('a,"sad,1\nb,"sad,2\n', 2),
        ('a,"two\nlines",1\nb,sad,"2', 4),
    ],
)
def test_an_unclosed_quote_names_its_line(rows, line, separator, tmp_path):
    with pytest.raises(InputError, match=f"labels.csv, line {line}: a quote is not closed"):
        labels(saved(tmp_path, (HEADER + rows).replace(",", separator)))


def test_quotes_that_are_closed_or_open_no_cell_are_text(tmp_path):
    rows = 'a, "two\n""lines""" ,1\nb,5" tall,2\nc,"very" sad,3'
    assert labels(saved(tmp_path, HEADER + rows)) == ['two\n"lines"', '5" tall', "very sad"]


@pytest.mark.parametrize(
    "read", [lambda path: read_table(path)[0], lambda path: list(BENCHMARKS["folder"].items(Data(path)))]
)
def test_a_clip_that_is_listed_again_counts_once(read, tmp_path):
    (tmp_path / "a.wav").touch()
    path = saved(tmp_path, HEADER + "a.wav,sad,1\nb.wav,sad,1\na.wav,sad,1\n.\\A.wav,Sad,01\n")
    with pytest.warns(MediaWarning, match=r"line 4: repeats an earlier row.*\(2 left out"):
        assert len(read(path)) == 2


def test_a_repeat_in_a_benchmark_counts_once_and_the_other_rows_keep_their_ids(tmp_path):
    rows = [{"problem": "How?", "answer": "sad", "dataset": "tess", "audios": [name]} for name in ("a", "a", "b")]
    path = saved(tmp_path, "\n".join(map(json.dumps, rows)), "test.jsonl")
    with pytest.warns(MediaWarning, match="line 2: repeats"):
        assert [item.id for item in BENCHMARKS["atlas"].items(Data(path))] == ["0", "2"]
    with pytest.warns(MediaWarning, match="line 3: repeats"):
        ById(saved(tmp_path, "id,reply\n1,sad\n1,sad\n"), ("reply",))


@pytest.mark.parametrize("written", ["\ud800.txt", ".\0./outside.txt", ".\udfff./outside.txt"])
def test_a_name_that_no_file_can_have_is_a_missing_file(tmp_path, written):
    (tmp_path / "data").mkdir()
    (tmp_path / "outside.txt").touch()
    (path,), _ = Data(tmp_path / "data").clips(written)
    with pytest.raises(FileNotFoundError):
        path.read_bytes()
