"""Train a behavior model or an adapter on your own labelled clips."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from platformdirs import user_cache_path

from readroom.behavior.model import Model
from readroom.core import extras
from readroom.core.errors import InputError
from readroom.language.adapter import Adapter
from readroom.language.model_cache import Backbone


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a labels.csv, or a folder: one for each label, CREMA-D or RAVDESS")
    add("-o", "--out", type=Path, metavar="FILE", help="what to write (behavior.model, or TASK.adapter)")
    add("--task", metavar="NAME", help="fit an adapter on words, face and voice for this task, such as humour")
    add("--backbone", choices=get_args(Backbone), default="llm", help="what reads an adapter's words (%(default)s)")
    add("--labels", type=lambda text: text.lower().split(","), metavar="A,B", help="use only clips with these labels")
    add("--rename", action="append", default=[], metavar="OLD=NEW", help="rename or merge a label; may be repeated")
    add("--recipe", type=Path, metavar="FILE", help="a recipe such as those in models/; its paths are under DATA")
    add("--cache", type=Path, metavar="DIR", help="where features and checkpoints are kept (the user's cache)")
    add("--workers", type=int, default=min(4, os.cpu_count() or 1), metavar="N", help="for reading (%(default)s)")
    add("--force", action="store_true", help="replace FILE if it exists")


def run(arguments: Namespace) -> None:
    extras.require("train", "training")
    from readroom.training import jobs

    is_adapter = bool(arguments.task) or (arguments.recipe and jobs.is_for_an_adapter(arguments.recipe))
    out = arguments.out or Path(f"{arguments.task or 'words'}.adapter" if is_adapter else "behavior.model")
    if out.is_dir() or not os.access(next(each for each in out.absolute().parents if each.exists()), os.W_OK):
        raise InputError(f"{out}: can't write a file there; give another --out")
    if out.exists() and not arguments.force:
        raise InputError(f"{out} exists. Give another --out, or --force to replace it once training has finished.")
    if arguments.recipe and (arguments.labels or arguments.rename or arguments.task):
        raise InputError("--labels, --rename and --task don't go with --recipe: set them in the recipe")
    job = jobs.ExtractionJob(
        arguments.data, arguments.cache or user_cache_path("readroom") / "training", arguments.workers
    )
    labels, rename = arguments.labels and [label.strip() for label in arguments.labels], _renames(arguments.rename)
    trained: Model | Adapter
    if arguments.task:
        trained = job.adapter_from_clips(arguments.task, arguments.backbone, labels, rename)
    elif is_adapter:
        trained = job.adapter_from_recipe(arguments.recipe)
    else:
        trained = job.model(arguments.recipe, labels, rename)
    trained.save(out)

    names = trained.labels if isinstance(trained, Model) else [each for task in trained.tasks.values() for each in task]
    if arguments.json:
        print(
            json.dumps({"model": str(out), "labels": names, "scores": trained.card["scores"], "skipped": job.skipped})
        )
        return
    print(f"Wrote {out}, with the labels {', '.join(names)}. On what it was not trained on:")
    print(f"{'':<9} {'clips':>6} {'accuracy':>9} {'balanced':>9} {'calibration error':>18}")
    for name, each in trained.card["scores"].items():
        figures = f"{each['accuracy']:9.1%} {each['balanced_accuracy']:9.1%} {each['calibration_error']:18.3f}"
        print(f"{name:<9} {each['clips']:6} {figures}")


def _renames(pairs: list[str]) -> dict[str, str]:
    parts = [[word.strip() for word in pair.lower().split("=")] for pair in pairs]
    if wrong := [pair for pair, words in zip(pairs, parts) if len(words) != 2 or not all(words)]:
        raise InputError(f"--rename takes OLD=NEW, not {wrong[0]!r}")
    return {old: new for old, new in parts}
