"""Tests how training uses votes, unlabelled frames and baselines."""

import numpy as np
import pytest

import readroom
from readroom.training.annotations import with_votes
from readroom.training.examples import Example, Views
from readroom.training.voice_draws import VoiceDraws

LABELS = ["neutral", "happy", "angry"]


def voted(tmp_path, *rows):
    (tmp_path / "votes.csv").write_text("\n".join(["path,neutral,happiness,angry,unknown", *rows]))
    examples = [Example(name, "angry", name, "faces", {}) for name in "abc"]
    return with_votes(
        examples, tmp_path / "votes.csv", {"happiness": "happy", "neutral": "neutral", "angry": "angry"}.get
    )


def test_votes_replace_the_label_and_keep_their_doubt(tmp_path):
    (kept,) = voted(tmp_path, "train/a.jpg,1,6,0,3", "train/b.jpg,1,0,0,9")
    assert (kept.name, kept.label) == ("a", "happy")
    assert kept.votes == pytest.approx({"neutral": 1 / 12, "happy": 6 / 12, "angry": 2 / 12})


def test_votes_that_are_no_counts_are_refused(tmp_path):
    with pytest.raises(readroom.InputError, match=r"line 2.*whole numbers"):
        voted(tmp_path, "a.jpg,many,0,0,0")


@pytest.mark.needs("torch")
def test_an_unlabelled_frame_may_be_any_of_its_labels_and_an_outlier_none():
    import torch

    from readroom.training.soft_labels import SoftLabels

    rows = [Example("", label, "", "", {}) for label in LABELS]
    targets = SoftLabels.of([*rows, Example("", "neutral", "", "", {}, could_be=("neutral", "happy"))], LABELS)

    def loss(logits, is_outlier=False):
        return float(targets.loss(torch.tensor([logits]), torch.tensor([3]), torch.tensor([is_outlier])))

    assert max(loss([9.0, 0, 0]), loss([0, 9.0, 0])) < 0.1 < 5 < loss([0, 0, 9.0])
    assert loss([0.0, 0, 0], is_outlier=True) < loss([1.0, 0, 0], is_outlier=True)
    assert 3 not in torch.cat([targets.epoch(only_labelled=True) for _ in range(50)])


def test_baselines_are_present_absent_and_wrong_but_never_the_clip_itself(monkeypatch):
    for name in ("MOST_OTHER_VOICE", "MOST_OTHER_ACTING", "MOST_RESTING_EMOTION"):
        monkeypatch.setattr(f"readroom.training.voice_draws.{name}", 0)
    windows = np.eye(18, dtype=np.float32)  # so a baseline shows which clips it is made of
    examples = [
        Example("", LABELS[n % 3], str(n // 9), "", {"voice": Views(windows[[n]], np.full(1, 27.0))}) for n in range(18)
    ]
    clips, _, baselines, trust = VoiceDraws(examples, LABELS, windows).batch(3000, np.random.default_rng(0))
    assert not baselines[np.arange(3000), clips].any() and 0.25 < np.mean(trust == 0) < 0.45
    of_angry = baselines[(clips % 3 == 2) & (trust[:, 0] > 0)].mean(axis=0)
    assert of_angry[0::3].sum() > 0.6 and of_angry[2::3].sum() > 0.1
