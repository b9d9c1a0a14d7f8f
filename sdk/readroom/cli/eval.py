"""Score readroom, or another model, on a benchmark."""

import importlib
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_args

from readroom.core.errors import InputError
from readroom.core.options import Precision
from readroom.evaluation import evaluate, mot
from readroom.evaluation.benchmarks import BENCHMARKS
from readroom.evaluation.page import report_text

TRACKING_ARGUMENTS = ("benchmark", "path", "out", "force", "tasks", "precision")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    names = [*BENCHMARKS, "mot"]
    add("benchmark", choices=names, metavar="BENCHMARK", help=", ".join(names))
    add("path", metavar="PATH", help="its folder, or its annotation file")
    add("-o", "--out", metavar="DIR", help="for the report; a run into the same folder resumes (eval-BENCHMARK)")
    add("--force", action="store_true", help="replace files in that folder that are not an earlier report")
    add = parser.add_argument_group("which items").add_argument
    add("--task", dest="tasks", action="append", default=[], metavar="NAME", help="a task, group or source; repeatable")
    add("--limit", type=int, metavar="N", help="a fixed random sample of N from each task")
    add("--media", metavar="DIR", help="the folder that the annotations' paths start from, if it is elsewhere")
    add("--allow-outside", action="store_true", help="follow paths that leave that folder")
    add("--column", dest="columns", action="append", default=[], metavar="FIELD=NAME", help="BQA's column names")
    add("--transcripts", metavar="FILE", help="a table of id and text, in place of our own transcripts")
    add("--words-only", action="store_true", help="read no clips")
    add = parser.add_argument_group("who answers").add_argument
    add("--predictions", metavar="FILE", help="score a table of id and reply")
    add("--solver", metavar="MODULE:FUNCTION", help="a function from a readroom.evaluation.Case to its reply")
    add("--model", metavar="FILE", help="a model from `readroom train`")
    add("--commercial", action="store_true", help="the model whose data allows commercial use")
    add("--adapter", metavar="FILE", help="an adapter from `readroom train --task`")
    add("--language-model", metavar="GGUF", help="for questions that no measurement answers")
    add("--projector", metavar="GGUF", help="that model's vision projector")
    add("--precision", choices=get_args(Precision), default="auto")
    add = parser.add_argument_group("how").add_argument
    add("--ablations", action="store_true", help="also with face, body, sound and words each hidden")
    add("--sweep", action="store_true", help="also under 54 kinds and levels of damage")
    add("--workers", type=int, default=1, metavar="N", help="processes on this machine (%(default)s)")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster; `local` starts one")
    add("--cache", metavar="DIR", help="where perception is kept (the user's cache)")


def run(arguments: Namespace) -> None:
    if arguments.benchmark == "mot":
        _score_tracking(arguments)
        return
    given = {name: value for name, value in vars(arguments).items() if name not in ("command", "json", "run")}
    pairs = [each.partition("=") for each in arguments.columns]
    if not all(name for _, _, name in pairs):
        raise InputError("--column takes FIELD=NAME, such as video=clip_path")
    given["columns"] = {field.lower(): name for field, _, name in pairs}
    given["solver"] = arguments.solver and _imported(arguments.solver)
    report = evaluate(**given)
    print(json.dumps(report) if arguments.json else report_text(report))
    print(f"The report is {Path(arguments.out or f'eval-{arguments.benchmark}') / 'report.html'}", file=sys.stderr)


def _score_tracking(arguments: Namespace) -> None:
    """Runs `eval mot`, which asks no questions, and so refuses the flags that are about answers."""
    add_arguments(parser := ArgumentParser())
    for name, default in vars(parser.parse_args(["mot", "PATH"])).items():
        if name not in TRACKING_ARGUMENTS and getattr(arguments, name) != default:
            flag = "column" if name == "columns" else name.replace("_", "-")
            raise InputError(f"--{flag} does not go with mot, which takes --out, --force, --task and --precision")
    report = mot.evaluate_tracking(
        arguments.path,
        out=arguments.out,
        force=arguments.force,
        sequences=arguments.tasks,
        precision=arguments.precision,
    )
    print(json.dumps(report) if arguments.json else mot.report_text(report))


def _imported(name: str) -> Any:
    """Imports the function that `--solver MODULE:FUNCTION` names, looking in the current folder first."""
    module, _, function = name.partition(":")
    sys.path.insert(0, os.getcwd())
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--solver {name}: {error}. Give MODULE:FUNCTION, importable from here.") from None
