"""Gives the shipped recipes' examples, and parts fitted with some of them held out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import msgspec
from platformdirs import user_cache_path

from readroom.behavior.model import COMMERCIAL_MODEL, EMOTION_MODEL, Model, Part
from readroom.behavior.observer import Modality
from readroom.training.examples import Example
from readroom.training.recipe import Recipe
from readroom.training.trainer import Trainer
from testbed.shared_data import DATA

CACHE = user_cache_path("readroom") / "training"
FILES = {"Default": EMOTION_MODEL, "Commercial": COMMERCIAL_MODEL}
RECIPES = {name: Recipe.load(path.with_suffix(".recipe.json")) for name, path in FILES.items()}
RECIPE = RECIPES["Default"]
SEVEN = list(RECIPE.labels or ())
FOLDS = 5


@cache
def shipped(name: str) -> Model:
    return Model.load(FILES[name])


@cache
def examples_under(folder: str) -> list[Example]:
    corpora = [corpus for corpus in RECIPE.corpora if corpus.path.startswith(folder)]
    return msgspec.structs.replace(RECIPE, corpora=corpora).examples(DATA, CACHE, workers=1)[0]


def as_labelled(folder: str) -> list[Example]:
    """Returns the examples with their corpora's own labels."""
    corpora = [corpus for corpus in RECIPE.corpora if corpus.path.startswith(folder)]
    return msgspec.structs.replace(RECIPE, corpora=corpora, labels=None, rename={}).examples(DATA, CACHE, workers=1)[0]


def refitted(
    name: str, examples: Sequence[Example], modality: Modality, is_held_out: Callable[[Example], bool]
) -> Model:
    """Returns the model with only this part, refitted without those examples, at the shipped calibration."""
    model, corpora = shipped(name), {each.name for each in RECIPES[name].corpora}
    part = model.parts[modality]
    having = [each for each in examples if modality in each.views and each.corpus in corpora]
    if len(kept := [each for each in having if not is_held_out(each)]) < len(having):
        graph = Trainer(SEVEN, RECIPES[name].settings, CACHE).fit(kept, modality).int8.graph
        part = Part(graph, part.scale, part.bias, part.familiar, part.baseline)
    return replace(model, parts={modality: part})
