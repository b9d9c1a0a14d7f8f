"""One evaluation, from a benchmark's files to its report."""

import inspect
import json
import os
import re
import sys
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from tqdm import tqdm

from readroom.behavior.model import Model
from readroom.core import extras
from readroom.core.errors import InputError
from readroom.core.files import replacing, sha256, write_whole
from readroom.core.options import Options
from readroom.engine.plan import Plan
from readroom.evaluation import conditions, pools
from readroom.evaluation.benchmarks import BENCHMARKS
from readroom.evaluation.by_id import ById
from readroom.evaluation.case import Solver
from readroom.evaluation.conditions import CLEAN, Condition
from readroom.evaluation.items import Benchmark, Data, Item
from readroom.evaluation.journal import Journal
from readroom.evaluation.page import report_page
from readroom.evaluation.perception import code_version, settings_version
from readroom.evaluation.scoring import Tally, answer_of
from readroom.evaluation.selection import ItemSelection
from readroom.evaluation.work import EvaluationJob, Outcome, Setup
from readroom.language.adapter import WORDS_ADAPTER, Adapter
from readroom.runtime import manifest
from readroom.runtime.networks import Networks

FORMAT_VERSION = 1
JOBS_AHEAD = 8  # for each worker, so that one long clip does not idle the rest
PathLike = str | os.PathLike[str]


def evaluate(
    benchmark: str,
    path: PathLike,
    *,
    out: PathLike | None = None,
    solver: Solver | None = None,
    predictions: PathLike | None = None,
    tasks: Collection[str] = (),
    limit: int | None = None,
    media: PathLike | None = None,
    transcripts: PathLike | None = None,
    words_only: bool = False,
    columns: Mapping[str, str] | None = None,
    allow_outside: bool = False,
    ablations: bool = False,
    sweep: bool = False,
    workers: int = 1,
    ray: str | None = None,
    cache: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Scores a benchmark, writes its report into the folder `out`, and returns it. See docs/evaluation.md.

    >>> evaluate("cremad", "CREMA-D/", limit=100)["tasks"]["emotion"]["score"]
    """
    if benchmark not in BENCHMARKS:
        raise InputError(f"there is no benchmark {benchmark!r}. They are: {', '.join(BENCHMARKS)}")
    if predictions is not None and (solver or ablations or sweep):
        raise InputError("predictions are only scored: leave out the solver, the ablations and the sweep")
    if workers < 1 or (limit is not None and limit < 1):
        raise InputError("workers and limit must be at least 1")
    if missing := [each for each in (path, media) if each is not None and not Path(each).exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    if unfit := options.keys() & {"cues", "cues_only", "language"}:
        raise InputError(f"an evaluation chooses its own cues: leave out {min(unfit)}")
    rules, folder = BENCHMARKS[benchmark], Path(out or f"eval-{benchmark}")
    data = Data(Path(path).absolute(), Path(media).absolute() if media else None, allow_outside, columns or {})
    texts = ById(Path(transcripts), ("text", "transcript")) if transcripts else None
    selection = ItemSelection(rules, data, tasks, limit, texts, words_only)
    extra = list(conditions.ABLATIONS.values()) * ablations
    extra += [each for levels in conditions.SWEEPS.values() for each in levels] * sweep
    tallies = {condition: Tally(rules) for condition in (CLEAN, *extra)}
    report = {"v": FORMAT_VERSION, "readroom": version("readroom"), "benchmark": benchmark, "title": rules.title}

    with ExitStack() as cleanup:
        if predictions is not None:
            replies = ById(Path(predictions), ("reply", "prediction", "response", "output"))
            outcomes, warnings = _predicted(selection, replies), replies.skipped[:10]
            report |= {"solver": f"the predictions in {Path(predictions).name}"}
        else:
            setup = _setup(rules, options, solver, Path(cache) if cache else user_cache_path("readroom") / "evaluation")
            journal = cleanup.enter_context(closing(Journal(folder / "outcomes.sqlite", _version(setup))))
            pool = cleanup.enter_context(closing(pools.open_pool(setup, workers, ray)))
            outcomes = _solved(selection, list(tallies), journal, pool)
            warnings = [] if solver else _score_warnings(setup, selection)
            report |= {"solver": _name(solver) if solver else "readroom", "precision": setup.forms}
        for warning in warnings:
            print(f"readroom: warning: {warning}", file=sys.stderr)
        try:
            answers = cleanup.enter_context(cleanup.enter_context(replacing(folder / "answers.jsonl")).open("w"))
        except OSError as error:
            raise InputError(f"{folder}: can't write there ({error.strerror}); give another --out") from None
        for item, condition, outcome in tqdm(
            outcomes, total=selection.count * len(tallies), unit="item", disable=None, leave=False, smoothing=0.02
        ):
            answer = answer_of(rules, item, outcome)
            is_right = tallies[condition].add(item, outcome, answer)
            if condition == CLEAN:
                line = {"id": item.id, "task": item.task, "status": outcome.status, "reply": outcome.reply}
                line |= {"answer": answer, "truth": item.truth, "correct": is_right, "reason": outcome.reason}
                print(json.dumps(line), file=answers)

    clean = tallies[CLEAN]
    report |= {"limit": limit, "words_only": selection.is_words_only, "warnings": warnings, "notes": list(rules.notes)}
    report |= clean.summary() | {"skipped_rows": selection.skipped_count, "skipped": selection.skipped}
    report |= {"unanswered": list(clean.reasons.values()), "mistakes": clean.mistakes}
    report |= {"mistake_count": clean.mistake_count}
    report |= _robustness(tallies, ablations, sweep)
    write_whole(folder / "report.json", json.dumps(report, indent=1).encode())
    write_whole(folder / "report.html", report_page(report))
    return report


def _setup(rules: Benchmark, options: dict[str, Any], solver: Solver | None, cache: Path) -> Setup:
    """`auto` is settled here, once, so that every worker runs each network at the same precision."""
    checked = Options.of(options)
    if checked.device not in ("auto", "cpu"):
        raise InputError(
            f"evaluation runs on the CPU, whose results its cache holds: leave out device {checked.device}"
        )
    Plan.of(checked)  # refuses a file that commercial=True rules out, before it is opened
    for given, load in ((checked.model, Model.load), (checked.adapter, Adapter.load)):
        if given is not None:
            load(given)
    networks = Networks(checked.precision)
    forms = {name: networks.form(name) for name, source in manifest.sources().items() if not source.only}
    kept = {
        name: Path(value).absolute() if name in ("model", "adapter") else value
        for name, value in options.items()
        if value is not None and name != "device"
    }
    changed = {name: value for name, value in kept.items() if value != getattr(Options(), name)}
    return Setup(changed, forms, cache.absolute(), rules.hears_words, solver)


def _name(solver: Solver) -> str:
    return f"{getattr(solver, '__module__', '')}:{getattr(solver, '__qualname__', type(solver).__name__)}"


def _version(setup: Setup) -> str:
    """A user's function is known by its file's text. One with state of its own, such as a closure, is never known."""
    solver = "" if setup.solver is None else os.urandom(8).hex()
    if setup.solver and inspect.isfunction(setup.solver) and "<" not in setup.solver.__qualname__:
        with suppress(OSError):
            solver = _name(setup.solver) + sha256(Path(inspect.getfile(setup.solver)))
    settings = settings_version(setup.options, setup.forms)
    code = code_version(whole=True, commercial=bool(setup.options.get("commercial")))
    return repr((code, settings, setup.hears_words, extras.has("language"), solver))


def _score_warnings(setup: Setup, selection: ItemSelection) -> list[str]:
    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    options = Options.of(setup.options)
    cards = [Plan.of(options).load_emotion_model().card]
    cautions = []
    if setup.hears_words and options.commercial:
        cautions.append("with commercial=True, our adapter does not read words for emotion or sentiment")
    elif setup.hears_words and extras.has("language"):
        cards.append(Adapter.load(WORDS_ADAPTER).card)
    elif setup.hears_words:
        cautions.append(
            'without the language extra, words are not read for emotion or sentiment: `pip install ".[language]"`'
        )
    trained = [name.replace("FER+", "FER2013") for card in cards for name in card["corpora"] if name != "data"]
    for name in sorted({name for name in trained if any(letters(name) in letters(each) for each in selection.sources)}):
        split = "its training split" if name in ("MELD", "FER2013") else "these very clips, or some of them"
        cautions.append(f"the shipped heads were trained on {name} ({split}), so this is no score on strangers")
    return cautions


def _predicted(selection: ItemSelection, replies: ById) -> Iterator[tuple[Item, Condition, Outcome]]:
    for item in selection.items(with_bytes=False):
        if any(found := replies.find(item)):
            yield item, CLEAN, Outcome("answered", found[0])
        else:
            yield item, CLEAN, Outcome("abstained" if found else "missing", reason="no prediction")
    if not replies.used:
        first = next(selection.items(with_bytes=False)).id
        raise InputError(f"{replies.path}: none of its ids is one of the benchmark's, which are like {first!r}")


def _solved(
    selection: ItemSelection, tried: Sequence[Condition], journal: Journal, pool: pools.Pool
) -> Iterator[tuple[Item, Condition, Outcome]]:
    waiting: deque[tuple[Item, Condition, str, Outcome | pools.Pending]] = deque()

    def oldest() -> tuple[Item, Condition, Outcome]:
        item, condition, name, outcome = waiting.popleft()
        if not isinstance(outcome, Outcome):
            outcome = outcome()
            may_be_mended = outcome.status == "unreadable" or "the solver raised" in (outcome.reason or "")
            if not may_be_mended:
                journal.put(name, outcome)
        return item, condition, outcome

    for item in selection.items():
        media = tuple(each for each in item.media if isinstance(each, bytes) or each.is_file())
        for condition in tried:
            job, bare = EvaluationJob(item.ask, media, condition), replace(item, media=())
            if item.refusal or (item.media and not media):
                missing = Outcome("missing", reason=item.refusal or "the clip is not there")
                waiting.append((bare, condition, "", missing))
            else:
                waiting.append((bare, condition, name := journal.name(job), journal.get(name) or pool.submit(job)))
            while len(waiting) > JOBS_AHEAD * pool.size:
                yield oldest()
    while waiting:
        yield oldest()


def _robustness(tallies: Mapping[Condition, Tally], ablations: bool, sweep: bool) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if ablations:
        found["ablations"] = {name: tallies[each].scores() for name, each in conditions.ABLATIONS.items()}
    if sweep:
        curves = {name: [tallies[each].overall() for each in levels] for name, levels in conditions.SWEEPS.items()}
        areas = {name: float(np.mean(np.add(scores[1:], scores[:-1])) / 2) for name, scores in curves.items()}
        found["sweep"] = {"levels": conditions.LEVELS, "curves": curves, "areas": areas}
    return found
