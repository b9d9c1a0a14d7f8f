"""Fits an adapter to labelled utterances, and calibrates and scores it on speakers or dialogues that it never saw."""

import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from readroom.core.numeric import Floats
from readroom.language.adapter import CONTEXT_WEIGHTS, Adapter, Inputs
from readroom.language.model_cache import Backbone, ModelCache
from readroom.runtime.quantize import measure_ranges, quantize
from readroom.training import fit_adapter
from readroom.training.extract import features_folder
from readroom.training.fit_adapter import AdapterSettings
from readroom.training.lines import Line
from readroom.training.scores import best_scale, score

FOLDS = 5
MIN_SCALE = 0.3  # a head that a small check finds worthless still gives its guess, with little confidence
MIN_LANGUAGE_SHARE = 0.05  # of the lines; a rarer language is the transcriber's mistake


@dataclass(frozen=True)
class AdapterTrainer:
    """Trains adapters on the given frozen backbones."""

    backbones: Sequence[Backbone]
    cache: Path
    settings: AdapterSettings = field(default_factory=AdapterSettings)

    def train(self, lines: Sequence[Line], card: Mapping[str, Any]) -> Adapter:
        """Returns a calibrated adapter, scored on the `dev` lines or else on folds of subjects.

        It reads no `test` line.
        """
        training, tasks = [each for each in lines if each.split == "train"], tasks_of(lines)
        adapter = self.fit(training, tasks)
        if checked := [each for each in lines if each.split == "dev"]:
            runs = [(adapter, checked)]
        else:
            fold_of = {name: index % FOLDS for index, name in enumerate(sorted({each.subject for each in training}))}
            runs = [
                (
                    self.fit([each for each in training if fold_of[each.subject] != fold], tasks),
                    [each for each in training if fold_of[each.subject] == fold],
                )
                for fold in sorted(set(fold_of.values()))
            ]
        scales, scores = {}, {}
        for task in tasks:
            logits, truth = (np.concatenate(each) for each in zip(*(self.predict(*run, task) for run in runs)))
            scales[task] = max(best_scale(logits, truth.tolist()), MIN_SCALE)
            scores[task] = score(list(scales[task] * logits), truth.tolist())
        spoken = Counter(each.language for each in training)
        languages = sorted(name for name, count in spoken.items() if count >= MIN_LANGUAGE_SHARE * len(training))
        return replace(adapter, scales=scales, card={**card, "languages": languages, "scores": scores})

    def fit(self, lines: Sequence[Line], tasks: Mapping[str, Sequence[str]]) -> Adapter:
        """Returns an int8 adapter that is not yet calibrated."""
        inputs = Inputs(self.backbones, {name: len(x) for each in lines for name, x in each.descriptors.items()})
        rows, described = self._rows(inputs, lines), list(inputs.descriptors.values())
        targets = [
            [names.index(each.labels[task]) if task in each.labels else -1 for task, names in tasks.items()]
            for each in lines
        ]
        sizes = [(rows.shape[1] - sum(described)) // 2] * 2 + described
        exact = fit_adapter.fit(rows, sizes, np.array(targets), [len(each) for each in tasks.values()], self.settings)
        ranges = measure_ranges(exact, ({"x": row[None]} for row in rows[:: 1 + len(rows) // 1000]))
        return Adapter(inputs, tasks, quantize(exact, ranges).SerializeToString(), dict.fromkeys(tasks, 1.0), {})

    def predict(self, adapter: Adapter, lines: Sequence[Line], task: str) -> tuple[Floats, list[int]]:
        """Returns the logits and the true classes of the lines that are labelled for the task."""
        labelled = [each for each in lines if task in each.labels]
        truth = [adapter.tasks[task].index(each.labels[task]) for each in labelled]
        return adapter.logits(self._rows(adapter.inputs, labelled))[task], truth

    def _rows(self, inputs: Inputs, lines: Sequence[Line]) -> Floats:
        said = [(*each.earlier[-len(CONTEXT_WEIGHTS) :], each.text) for each in lines]
        states = _backbone_states((text for texts in said for text in texts), self.backbones, self.cache)
        return np.array(
            [inputs.row([states[text] for text in texts], each.descriptors) for texts, each in zip(said, lines)]
        )


def tasks_of(lines: Sequence[Line]) -> dict[str, list[str]]:
    """Returns each task's sorted labels."""
    names = sorted({task for each in lines for task in each.labels})
    return {task: sorted({each.labels[task] for each in lines if task in each.labels}) for task in names}


def _backbone_states(texts: Iterable[str], backbones: Sequence[Backbone], cache: Path) -> dict[str, Floats]:
    """Returns each text's states, of all the backbones joined end to end."""
    wanted = list(dict.fromkeys(texts))
    each = [_cached_states(wanted, backbone, cache) for backbone in backbones]
    return {text: np.concatenate([states[text] for states in each]) for text in wanted}


def _cached_states(texts: Sequence[str], backbone: Backbone, cache: Path) -> dict[str, Floats]:
    """Returns one backbone's state for each text. Each is saved as it is computed, so that a run can resume."""
    path = features_folder(cache) / f"{backbone}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as store:
        store.execute("PRAGMA journal_mode = WAL")
        store.execute("PRAGMA synchronous = NORMAL")
        store.execute("CREATE TABLE IF NOT EXISTS states (text TEXT PRIMARY KEY, state BLOB)")
        known = dict(store.execute("SELECT text, state FROM states"))
        if missing := [text for text in texts if text not in known]:
            print(f"Reading {len(missing)} texts with {backbone}", file=sys.stderr)
        for text in tqdm(missing, unit="text", disable=None if missing else True, leave=False):
            known[text] = ModelCache.shared().state(backbone, text).astype(np.float32).tobytes()
            store.execute("INSERT OR REPLACE INTO states VALUES (?, ?)", (text, known[text]))
    return {text: np.frombuffer(known[text], np.float32) for text in texts}
