"""From labelled utterances to an adapter, calibrated and scored on speakers or dialogues that it never saw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from readroom.core.numeric import Floats
from readroom.language.adapter import CONTEXT_WEIGHTS, Adapter, Inputs
from readroom.language.model_cache import Backbone
from readroom.runtime.quantize import measure_ranges, quantize
from readroom.training import fit_adapter
from readroom.training.fit_adapter import AdapterSettings
from readroom.training.lines import Line
from readroom.training.scores import best_scale, score
from readroom.training.states import states_of

FOLDS = 5
MIN_SCALE = 0.3  # a head that a small check finds worthless still gives its guess, with little confidence
LANGUAGE_SHARE = 0.05  # of the lines; a rarer language is the transcriber's mistake


@dataclass(frozen=True)
class AdapterTrainer:
    backbones: Sequence[Backbone]
    cache: Path
    settings: AdapterSettings = field(default_factory=AdapterSettings)

    def train(self, lines: Sequence[Line], card: Mapping[str, Any]) -> Adapter:
        """It is checked on the `dev` lines or, without any, on folds of subjects. `test` lines are never read."""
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
        languages = sorted(name for name, count in spoken.items() if count >= LANGUAGE_SHARE * len(training))
        return replace(adapter, scales=scales, card={**card, "languages": languages, "scores": scores})

    def fit(self, lines: Sequence[Line], tasks: Mapping[str, Sequence[str]]) -> Adapter:
        """In int8, and not calibrated."""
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
        """The logits and the truth of the lines that are labelled for the task."""
        labelled = [each for each in lines if task in each.labels]
        truth = [adapter.tasks[task].index(each.labels[task]) for each in labelled]
        return adapter.logits(self._rows(adapter.inputs, labelled))[task], truth

    def _rows(self, inputs: Inputs, lines: Sequence[Line]) -> Floats:
        said = [(*each.earlier[-len(CONTEXT_WEIGHTS) :], each.text) for each in lines]
        states = states_of((text for texts in said for text in texts), self.backbones, self.cache)
        return np.array(
            [inputs.row([states[text] for text in texts], each.descriptors) for texts, each in zip(said, lines)]
        )


def tasks_of(lines: Sequence[Line]) -> dict[str, list[str]]:
    names = sorted({task for each in lines for task in each.labels})
    return {task: sorted({each.labels[task] for each in lines if task in each.labels}) for task in names}
