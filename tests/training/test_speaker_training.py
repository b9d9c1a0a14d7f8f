"""Tests `readroom train --speaker`, from a folder of talking video to a file that a room uses."""

import json
import shutil

import numpy as np
import pytest

import readroom
from readroom.conversation import lip_match
from readroom.conversation.lip_match import SpeakerModel
from testbed.scenes import SAMPLE, cli, ffmpeg
from testbed.shared_data import DATA, is_held_out, labelled

pytestmark = pytest.mark.needs("torch")


def test_the_run_time_towers_compute_what_the_trained_ones_do():
    import torch

    from readroom.training.fit_speaker import Towers

    towers, random = Towers().eval(), np.random.default_rng(0)
    model = SpeakerModel(towers.lips.layers(), towers.sound.layers(), 1.0, 0.0, {})
    for tower, embed, size in (
        (towers.lips, model.embed_lips, lip_match.MOUTH_SIZE),
        (towers.sound, model.embed_sound, lip_match.SOUND_SIZE),
    ):
        steps = random.standard_normal((lip_match.CONTEXT_STEPS + 7, size), np.float32)
        trained = tower(torch.from_numpy(lip_match.changes(steps))[None])[0].detach().numpy()
        assert len(trained) == 7 and embed(steps)[:, :-1] == pytest.approx(trained, abs=1e-5)


@pytest.mark.needs("data")
def test_the_shipped_recipe_leaves_out_the_people_who_are_measured():
    from readroom.training.speaker_recipe import SpeakerRecipe

    (corpus,) = SpeakerRecipe.load(lip_match.SPEAKER_MODEL.with_name("speaker.recipe.json")).talking
    expected = {row["path"] for row in labelled(DATA / corpus.path) if not is_held_out(row["subject"])}
    assert {path.name for path, _ in corpus.videos(DATA, [])} == expected


def test_too_few_people_are_refused_before_any_is_read(tmp_path):
    (tmp_path / "videos").mkdir()
    shutil.copy(SAMPLE, tmp_path / "videos")
    result = cli("train", tmp_path / "videos", "--speaker", "-o", tmp_path / "own.model")
    assert result.returncode == 2 and "at least 5 people" in result.stderr and not (tmp_path / "own.model").exists()


@pytest.mark.needs("data", "ffmpeg")
def test_a_folder_of_unlabelled_video_gives_a_network_that_a_room_takes(tmp_path):
    videos, out = tmp_path / "videos", tmp_path / "own.model"
    videos.mkdir()
    for name in ("t03", "t09", "t19", "t21", "t46"):
        ffmpeg("-t", 4, "-i", DATA / f"video/talking/{name}.mp4", "-vf", "fps=8,scale=-2:180", videos / f"{name}.mp4")
    ffmpeg("-t", 1, "-i", SAMPLE, "-an", videos / "mute.mp4")
    recipe = {"steps": 20, "talking": [{"name": "ours", "path": ".", "licence": "our own"}]}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    result = cli("train", videos, "--recipe", tmp_path / "recipe.json", "-o", out, "--cache", tmp_path, "--json")
    assert result.returncode == 0, result.stderr
    (skipped,) = json.loads(result.stdout)["skipped"]
    assert "mute.mp4" in skipped and "no sound" in skipped and SpeakerModel.load(out).card["people"] == 5
    timeline = readroom.replay(videos / "t03.mp4", cues=["speech"], commercial=True, speaker_model=out)
    assert any(each.type == "speech" for each in timeline)
