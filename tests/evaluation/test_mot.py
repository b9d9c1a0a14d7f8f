"""`readroom eval mot`: its arithmetic on cases worked by hand, its loader, and one run from end to end."""

import json

import cv2
import pytest

from readroom import InputError
from readroom.evaluation.mot import evaluate_tracking, read_sequence, report_text
from readroom.evaluation.mot_scores import Followed, TrueBox, count, scores
from readroom.vision.rect import Rect
from testbed.scenes import placed

pytestmark = pytest.mark.needs("motmetrics")
WHOLE = Rect(0, 0, 900, 300)
LEFT = Rect(0, 0, 100, 200)
RIGHT = Rect(300, 0, 400, 200)
SMALL = Rect(600, 0, 620, 50)


def test_an_id_that_passes_to_another_person_costs_purity_and_idf1():
    truth = {frame: [TrueBox(1, LEFT, 1, True), TrueBox(2, RIGHT, 1, True)] for frame in range(4)}
    followed = [Followed(WHOLE, {7: LEFT if frame < 3 else RIGHT}) for frame in range(4)]
    found = scores(count(truth, followed, near_only=True))
    assert (found["recall"], found["purity"], found["idf1"], found["false_share"]) == (0.5, 0.75, 0.5, 0)


def test_a_box_on_someone_small_or_unscored_is_not_false_but_one_on_nobody_is():
    truth = {0: [TrueBox(1, LEFT, 1, False), TrueBox(2, SMALL, 1, True), TrueBox(3, RIGHT, 1, True)]}
    followed = [Followed(WHOLE, {1: LEFT, 2: SMALL, 3: RIGHT, 4: Rect(700, 0, 800, 200)})]
    near, everyone = (scores(count(truth, followed, near_only)) for near_only in (True, False))
    assert (near["true_boxes"], everyone["true_boxes"], near["false_share"], near["recall"]) == (1, 2, 0.25, 1)


def sequence(folder, truth, frames=1, encoding="utf-8"):
    for part in ("gt", "img1"):
        (folder / part).mkdir(parents=True)
    (folder / "seqinfo.ini").write_text("[Sequence]\nimDir=img1\nframeRate=10\n", encoding)
    (folder / "gt/gt.txt").write_text(truth, encoding)
    for number in range(1, frames + 1):
        cv2.imwrite(str(folder / f"img1/{number:06}.jpg"), placed(640, 300, 1.2))
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "row, expected",
    [
        ("1,5,1,1,100,200,1,1,0.4", [TrueBox(5, LEFT, 0.4, True)]),
        ("1,5,1,1,100,200,0,7,1", [TrueBox(5, LEFT, 1, False)]),
        ("1, 5, 1, 1, 100, 200, 1, 3.2, 0.1, 0", [TrueBox(5, LEFT, 1, True)]),
        ("1,5,1,1,100,200,0,3,1", None),
    ],
)
def test_the_rows_of_each_years_layout(row, expected, encoding, tmp_path):
    assert read_sequence(sequence(tmp_path, row + "\r\n\r\n", encoding=encoding)).truth.get(0) == expected


@pytest.mark.parametrize(
    "row, cause", [("1,5,x,1,9,9", "line 1"), ("0,5,1,1,9,9", "from 1"), ("3,5,1,1,9,9", "frame 2")]
)
def test_bad_labels_are_refused_with_their_cause(row, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        evaluate_tracking(sequence(tmp_path / "one", row), out=tmp_path / "out")


def test_a_folder_of_sequences_is_scored(tmp_path):
    picture = placed(640, 300, 1.2)
    x, y, width, height = cv2.boundingRect((picture != picture[0, 0]).any(axis=2).astype("uint8"))
    sequence(tmp_path / "train/here", "".join(f"{n},1,{x},{y},{width},{height},1,1,1\n" for n in range(1, 11)), 10)
    sequence(tmp_path / "train/elsewhere", "".join(f"{n},1,1,1,200,500,1,1,1\n" for n in range(1, 6)), 5)
    report = evaluate_tracking(tmp_path, out=tmp_path / "out")
    here, elsewhere = (report["sequences"][name]["near"] for name in ("here", "elsewhere"))
    assert (
        here["recall"] >= 0.7 and here["false_share"] == 0 and (elsewhere["recall"], elsewhere["false_share"]) == (0, 1)
    )
    assert json.loads((tmp_path / "out/report.json").read_text()) == report and "IDF1" in report_text(report)
