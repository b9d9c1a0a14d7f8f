"""Tests each benchmark's arithmetic and answer parsing, on small worked cases."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import f1_score

from readroom.evaluation import evaluate, metrics
from readroom.evaluation.benchmarks import humanvbench
from readroom.evaluation.items import Ask, Item, named_options, unwrapped
from testbed.shared_data import DATA


def counts(*pairs):
    return Counter((tuple(truth.split("+")), tuple(filter(None, answer.split("+")))) for truth, answer in pairs)


@pytest.mark.parametrize(
    "metric, pairs, expected",
    [
        (metrics.ACCURACY, [("a", "a"), ("b", "a"), ("b", "")], 1 / 3),
        (metrics.WEIGHTED_ACCURACY, [("a", "a"), ("a", "a"), ("b", "a"), ("c", "a")], 0.5),
        (metrics.WEIGHTED_ACCURACY, [("a", "a"), ("a", "b"), ("b", "b"), ("c", "b")], (0.75 + 2 / 3 + 0.5) / 3),
        (metrics.WEIGHTED_ACCURACY, [("a", "z"), ("b", "b")], (0.5 + 1) / 2),
        (metrics.WEIGHTED_ACCURACY, [("a", ""), ("b", "")], 0),
        (
            metrics.SIGN_F1,
            [("weakly negative", "highly negative"), ("neutral", "positive"), ("positive", "neutral")],
            0.5,
        ),
        (metrics.WEIGHTED_F1, [("a", "a"), ("a", "a"), ("a", "b"), ("b", "b")], 0.75 * 0.8 + 0.25 * 2 / 3),
        (metrics.RECALL, [("a+b", "a+b+c+d"), ("a+b", "a")], 0.75),
        (metrics.LABEL_F1, [("a+b", "a+b+c+d"), ("a", "")], 1 / 3),
    ],
)
def test_metrics(metric, pairs, expected):
    assert metric(counts(*pairs)) == pytest.approx(expected)


def test_weighted_f1_is_scikit_learns():
    truth, answers = np.random.default_rng(0).choice(list("abcd"), (2, 300), p=[0.5, 0.3, 0.15, 0.05])
    assert metrics.WEIGHTED_F1(counts(*zip(truth, answers))) == pytest.approx(
        f1_score(truth, answers, average="weighted")
    )


def test_the_interval_is_the_binomial_one():
    draws = metrics.ACCURACY.draws(counts(*[("a", "a"), ("a", "b")] * 200), seed=0)
    assert np.percentile(draws, [2.5, 97.5]) == pytest.approx([0.451, 0.549], abs=0.008)


@pytest.mark.parametrize(
    "reply, expected",
    [
        (r"[sad] or \boxed{Happy}", "happy"),
        ("<answer>x</answer> [Sad] [y]", "sad"),
        ("So <answer> Fear </answer>", "fear"),
        ("ANGER", "anger"),
    ],
)
def test_atlas_replies(reply, expected):
    assert unwrapped(reply) == expected


@pytest.mark.parametrize(
    "reply, several, expected",
    [
        ("Negative.", False, ("negative",)),
        ("It is weak negative, I think", False, ("weak negative",)),
        ("(c)", False, ("positive",)),
        ("negative or positive", False, ()),
        ("positive; negative", True, ("negative", "positive")),
    ],
)
def test_replies_that_name_options(reply, several, expected):
    assert named_options(reply, ["Negative", "weak negative", "positive"], several) == expected


@pytest.mark.parametrize(
    "reply, expected",
    [
        ("Answer: B", "B"),
        ("A guess: the best answer is Option C", "C"),
        ("Clearly two", "B"),
        ("Based on it, A", "A"),
        ("no idea", ""),
    ],
)
def test_humanvbench_replies(reply, expected):
    item = Item("", "", Ask("question", "", ("one", "two", "three")), ("A",), letters=tuple("ABC"))
    assert humanvbench.parse(reply, item) == tuple(expected)


@pytest.mark.needs("data")
def test_the_baselines_on_the_real_mme_emotion(tmp_path):
    (tmp_path / "p.csv").write_text("id,reply\nER-Lab/IEMOCAP/video/Ses05M_script01_1_F034.mp4,anger")
    report = evaluate("mme-emotion", DATA / "benchmarks/mme-emotion", predictions=tmp_path / "p.csv", out=tmp_path)
    overall = report["groups"]["Overall"]
    assert (overall["items"], round(100 * overall["chance"], 1), round(100 * overall["best_constant"], 1)) == (
        6500,
        17.3,
        28.2,
    )
    assert (
        overall["score"] == pytest.approx(1 / 6500) and overall["coverage"]["missing"] == 6499 and overall["unofficial"]
    )
