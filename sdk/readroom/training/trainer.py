"""From examples to a model: fits each modality, and calibrates and scores it on people that it never saw."""

import hashlib
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import onnx
from tqdm import tqdm

from readroom.behavior.face_pixels import standardize
from readroom.behavior.model import Model, Part, by_source
from readroom.behavior.observer import Modality
from readroom.core.arrays import Floats
from readroom.core.errors import InputError
from readroom.runtime.quantize import measure_ranges, quantize
from readroom.training import draws, fit_pixels, fit_vectors
from readroom.training.examples import Example, Views
from readroom.training.scores import best_scale, score
from readroom.training.settings import Settings, settings_for

MIN_SUBJECTS = 3
CORPORA_TO_LEAVE_ONE_OUT = 3
PRIOR_REMOVED = 0.5  # of the picture network's class prior, which would otherwise bury a rare label in every fusion
MAX_PICTURES = 60_000


@dataclass(frozen=True)
class Fitted:
    """One modality's network, before calibration."""

    exact: onnx.ModelProto
    int8: Part


@dataclass(frozen=True)
class Trainer:
    labels: Sequence[str]
    changes: Mapping[str, Mapping[str, Any]]
    cache: Path

    def train(self, examples: Sequence[Example], card: Mapping[str, Any]) -> Model:
        check_trainable((each.label, subject_of(each)) for each in examples if each.views)
        parts, scores = {}, {}
        held_out: dict[Example, dict[Modality, Floats]] = defaultdict(dict)
        for modality in get_args(Modality):
            having = [each for each in examples if modality in each.views]
            try:
                check_trainable((each.label, subject_of(each)) for each in having)
            except InputError as error:
                if having:
                    print(f"Leaving out {modality}: {error}", file=sys.stderr)
                continue
            parts[modality], predicted, how = self._train_part(having, examples, modality)
            scores[modality] = {"held_out": how} | self._score(predicted)
            for example, logits in predicted.items():
                held_out[example][modality] = logits
        if not parts:
            raise InputError("no modality was found in enough people and classes; see the lines above")
        fused = {
            example: np.sum(list(by_source(logits).values()), axis=0)
            for example, logits in held_out.items()
            if len(logits) > 1 and logits.keys() == example.views.keys() & parts.keys()
        }
        if fused:
            scores["together"] = {"held_out": "subjects"} | self._score(fused)
        return Model(tuple(self.labels), parts, {**card, "scores": scores})

    def fit(self, examples: Sequence[Example], modality: Modality) -> Fitted:
        settings, random, bias = settings_for(modality, self.changes), np.random.default_rng(0), None
        if modality == "pixels":
            step = 1 + sum(len(each.views[modality].weights) for each in examples) // MAX_PICTURES
            crops = [each.views[modality].features[::step] for each in examples]
            targets = np.repeat([self.labels.index(each.label) for each in examples], [len(each) for each in crops])
            rows = np.concatenate(crops)
            exact = fit_pixels.fit(rows, targets, len(self.labels), settings.epochs, self.cache)
            rows = standardize(random.permutation(rows)[:1000])
            bias = -PRIOR_REMOVED * np.log(np.bincount(targets, minlength=len(self.labels)) + 1.0)
            bias = np.where(bias < 0, bias - bias.min(), 0).round(3).tolist()
        else:
            special = {"points": draws.faces_with_baselines, "voice": draws.voices_of_others}
            draw = special[modality](examples) if modality in special else draws.any_view(examples, modality)
            exact = fit_vectors.fit(examples, draw, self.labels, settings)
            rows = random.permutation(draw(random))[:1000]
        ranges = measure_ranges(exact, ({"x": row[None]} for row in rows))
        return Fitted(exact, Part(quantize(exact, ranges).SerializeToString(), bias=bias))

    def _train_part(
        self, having: list[Example], everyone: Sequence[Example], modality: Modality
    ) -> tuple[Part, dict[Example, Floats], str]:
        settings = settings_for(modality, self.changes)
        folds, how = _folds(having, everyone, settings)
        predicted: dict[Example, Floats] = {}
        turns = sorted(set(folds))[: 1 if modality == "pixels" else None]
        print(f"Fitting {modality} on {len(having)} examples", file=sys.stderr)
        for turn in tqdm(turns, unit="fold", disable=None, leave=False):
            part = self.fit([each for each, fold in zip(having, folds) if fold != turn], modality).int8
            tested = [each for each, fold in zip(having, folds) if fold == turn and not each.degraded]
            predicted |= {each: clip_logits(part, each.views[modality]) for each in tested}
        if modality != "pixels":
            part = self.fit(having, modality).int8
        scale = best_scale(np.array(list(predicted.values())), [self.labels.index(each.label) for each in predicted])
        calibrated = {example: scale * logits for example, logits in predicted.items()}
        return Part(part.graph, round(scale * settings.trust, 3), part.bias), calibrated, how

    def _score(self, predicted: Mapping[Example, Floats]) -> dict[str, float]:
        return score(list(predicted.values()), [self.labels.index(each.label) for each in predicted])


def clip_logits(part: Part, views: Views) -> Floats:
    """As `Timeline.emotion` weighs them."""
    return np.average(part.logits(views.features), axis=0, weights=views.weights)


def subject_of(example: Example) -> str:
    return f"{example.corpus}/{example.subject}"


def check_trainable(labelled: Iterable[tuple[str, str]]) -> None:
    """`labelled` is each clip's label and subject."""
    pairs = list(labelled)
    labels, subjects = sorted({label for label, _ in pairs}), {subject for _, subject in pairs}
    if len(labels) < 2:
        raise InputError(f"training needs at least two classes, and the usable clips have {len(labels)}: {labels}")
    if len(subjects) < MIN_SUBJECTS:
        raise InputError(
            f"training needs at least {MIN_SUBJECTS} subjects, to test on people it has not seen, "
            f"and the usable clips have {len(subjects)}"
        )


def _folds(having: Sequence[Example], everyone: Sequence[Example], settings: Settings) -> tuple[list[Any], str]:
    """Whole corpora when there are enough with several classes, since a user's room is always a new corpus."""
    classes = Counter(corpus for corpus, _ in {(each.corpus, each.label) for each in having})
    if len(classes) >= CORPORA_TO_LEAVE_ONE_OUT and min(classes.values()) > 1:
        return [each.corpus for each in having], "corpora"
    # Every subject of these corpora takes a place, so that the modalities of one corpus share their folds.
    subjects = {subject_of(each) for each in everyone if each.corpus in classes}
    order = sorted(subjects, key=lambda subject: hashlib.sha256(subject.encode()).digest())
    fold_of = {subject: index % settings.folds for index, subject in enumerate(order)}
    return [fold_of[subject_of(each)] for each in having], "subjects"
