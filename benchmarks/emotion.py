"""The behavior models on people that they were not trained on. It needs the train extra.

Name sections to run only those: python benchmarks/emotion.py ravdess corpora
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from msgspec import structs
from platformdirs import user_cache_path
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import emotion_real
from readroom.behavior import laughter
from readroom.behavior.face_motion import WINDOW_S, Baseline
from readroom.behavior.model import EMOTION_MODEL, LAUGHTER_MODEL, Model, Part, probabilities
from readroom.behavior.observer import Modality
from readroom.behavior.voice_features import PROSODY_SIZE
from readroom.core.arrays import Floats
from readroom.training.draws import summary_of
from readroom.training.examples import Example, Views
from readroom.training.recipe import Recipe
from readroom.training.scores import best_scale, score
from readroom.training.trainer import Trainer, clip_logits, subject_of
from shared_data import DATA, ROOT, Tally, publish, table

CACHE = user_cache_path("readroom") / "training"
RECIPE = Recipe.load(ROOT / "models/emotion.recipe.json")
SEVEN = list(RECIPE.labels or ())
FOLDS = 5
Logits = dict[str, Floats]  # by take


@cache
def as_labelled(folder: str) -> list[Example]:
    """The recipe's corpora under this folder of the data, with their own labels."""
    corpora = [corpus for corpus in RECIPE.corpora if corpus.path.startswith(folder)]
    return structs.replace(RECIPE, corpora=corpora, labels=None, rename={}).examples(DATA, CACHE, workers=2)[0]


def relabelled(folder: str, labels: Sequence[str], rename: dict[str, str]) -> list[Example]:
    renamed = (replace(each, label=rename.get(each.label, each.label)) for each in as_labelled(folder))
    return [each for each in renamed if each.label in labels]


def held_out(
    trainer: Trainer, examples: Sequence[Example], modality: Modality, is_tested: Callable[[Example], bool]
) -> tuple[Part, Part, list[Example]]:
    """The int8 and the float network, fitted without the tested examples, and those examples."""
    fitted = trainer.fit([each for each in examples if modality in each.views and not is_tested(each)], modality)
    tested = [each for each in examples if is_tested(each) and not each.degraded]
    return fitted.int8, Part(fitted.exact.SerializeToString()), tested


def with_causal_baselines(examples: Sequence[Example]) -> list[Example]:
    """Each person's clips in shuffled order, each seeing only those before it."""
    baselines, result = defaultdict[str, Baseline](Baseline), []
    for index in np.random.default_rng(0).permutation(len(examples)):
        views, baseline = examples[index].views["points"], baselines[examples[index].subject]
        features = np.array([baseline.features(row[: len(row) // 2]) for row in views.features])
        result.append(replace(examples[index], views={"points": Views(features, views.weights)}))
        baseline.learn(summary_of(views), WINDOW_S)
    return result


def ravdess_folds(labels: list[str], rename: dict[str, str]) -> tuple[dict[str, Logits], dict[str, int]]:
    """Held-out logits of each kind, and the truth. A take's name ends with its actor."""
    trainer, found = Trainer(labels, RECIPE.settings, CACHE), defaultdict[str, Logits](dict)
    truth: dict[str, int] = {}
    sources: dict[Modality, str] = {"voice": "speech", "points": "faces/ravdess"}
    for modality, folder in sources.items():
        examples = relabelled(folder, labels, rename)
        for fold in range(FOLDS):
            int8, exact, tested = held_out(
                trainer,
                examples,
                modality,
                lambda e, k=fold: e.corpus == "RAVDESS" and fold_of(e.name) == k,  # type: ignore[misc]
            )
            truth |= {each.name[3:]: labels.index(each.label) for each in tested}
            runs = [(modality, int8, tested), (f"{modality} float", exact, tested)]
            runs += [("baseline", int8, with_causal_baselines(tested))] if modality == "points" else []
            for kind, part, clips in runs:
                found[kind] |= {e.name[3:]: clip_logits(part, e.views[modality]) for e in clips if modality in e.views}
    return {kind: calibrated(logits, truth) for kind, logits in found.items()}, truth


def fold_of(take: str) -> int:
    return (int(take[-2:]) - 1) // 4


def calibrated(logits: Logits, truth: dict[str, int]) -> Logits:
    """Each fold is scaled by what the other folds say."""
    scales = []
    for fold in range(FOLDS):
        others = [take for take in logits if fold_of(take) != fold]
        scales.append(best_scale(np.array([logits[take] for take in others]), [truth[take] for take in others]))
    return {take: scales[fold_of(take)] * each for take, each in logits.items()}


def ravdess() -> None:
    eight = ravdess_folds([*SEVEN, "calm"], {old: new for old, new in RECIPE.rename.items() if old != "calm"})
    seven = ravdess_folds(SEVEN, RECIPE.rename)

    def figures(
        run: tuple[dict[str, Logits], dict[str, int]], kinds: list[str], actors: int | None = None
    ) -> dict[str, float]:
        found, truth = run
        takes = [take for take in truth if actors is None or int(take[-2:]) % 2 == actors]
        parts = ([found[kind][take] for kind in kinds if take in found[kind]] for take in takes)
        return score([np.sum(each, axis=0) if each else None for each in parts], [truth[take] for take in takes])

    rows = []
    for name, kinds in {
        "Voice": ["voice"],
        "Face points": ["points"],
        "Both": ["voice", "points"],
        "Face points, with a baseline": ["baseline"],
        "Both, with a baseline": ["voice", "baseline"],
    }.items():
        exact = "-" if "baseline" in kinds else f"{figures(eight, [f'{kind} float' for kind in kinds])['accuracy']:.1%}"
        shipped = [f"{figures(seven, kinds, actors)['accuracy']:.1%}" for actors in (None, 0, 1)]
        error = f"{figures(seven, kinds)['calibration_error']:.3f}"
        rows.append([name, f"{figures(eight, kinds)['accuracy']:.1%}", exact, *shipped, error])
    header = ["From", "8 classes", "8, in float", "7 classes", "7, women", "7, men", "7, calibration error"]
    publish("model-card.md", "ravdess", table(header, rows))


def corpora() -> None:
    """The trial's baseline is logistic regression on the encoder's statistics of whole, clean clips."""
    examples, trainer = relabelled("speech", SEVEN, RECIPE.rename), Trainer(SEVEN, RECIPE.settings, CACHE)
    clean = [each for each in examples if each.views and not each.degraded]

    def whole(example: Example) -> Floats:
        views = example.views["voice"]
        return views.features[views.weights.argmax(), :-PROSODY_SIZE]

    rows: dict[str, list[float]] = {}
    for corpus in dict.fromkeys(each.corpus for each in examples):
        part, _, tested = held_out(trainer, examples, "voice", lambda each, name=corpus: each.corpus == name)  # type: ignore[misc]
        others = [each for each in clean if each.corpus != corpus]
        trial = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300))
        trial.fit([whole(each) for each in others], [SEVEN.index(each.label) for each in others])
        ours = [clip_logits(part, each.views["voice"]) if each.views else None for each in tested]
        theirs = [trial.decision_function([whole(each)])[0] if each.views else None for each in tested]
        truth = [SEVEN.index(each.label) for each in tested]
        rows[corpus] = [
            score([None if each is None else each + mask for each in logits], truth)["balanced_accuracy"]
            for mask in (np.where(np.isin(range(len(SEVEN)), truth), 0, -1e3), 0)
            for logits in (ours, theirs)
        ]
    rows["Mean"] = np.mean(list(rows.values()), axis=0).tolist()
    header = ["Left out", "Ours, among its labels", "Baseline", "Ours, among all seven", "Baseline"]
    publish(
        "model-card.md", "corpora", table(header, [[name, *(f"{x:.1%}" for x in row)] for name, row in rows.items()])
    )


def body() -> None:
    examples = as_labelled("bodies")
    labels, logits, truth = sorted({each.label for each in examples}), list[Floats | None](), []
    for subject in sorted({each.subject for each in examples}):
        trainer = Trainer(labels, RECIPE.settings, CACHE)
        part, _, tested = held_out(trainer, examples, "body", lambda each, name=subject: each.subject == name)  # type: ignore[misc]
        logits += [clip_logits(part, each.views["body"]) if each.views else None for each in tested]
        truth += [labels.index(each.label) for each in tested]
    balanced = score(logits, truth)["balanced_accuracy"]
    text = f"On MPI's 10 classes, leaving out each narrator: {balanced:.1%} balanced accuracy."
    publish("model-card.md", "body", text)


def laughs() -> None:
    """A clip counts as laughter if any window in it would start the event."""
    recipe = Recipe.load(ROOT / "models/laughter.recipe.json")
    examples = recipe.examples(DATA, CACHE, workers=2)[0]
    trainer, shipped = Trainer(recipe.labels or (), recipe.settings, CACHE), Model.load(LAUGHTER_MODEL).parts["sound"]
    fold = {subject: index % FOLDS for index, subject in enumerate(sorted(set(map(subject_of, examples))))}
    tallies, everything = defaultdict[str, Tally](Tally), Tally()
    for turn in range(FOLDS):
        part, _, tested = held_out(trainer, examples, "sound", lambda each, k=turn: fold[subject_of(each)] == k)  # type: ignore[misc]
        part = Part(part.graph, shipped.scale)
        for each in tested:
            found = (
                bool(each.views) and probabilities(part.logits(each.views["sound"].features))[:, 1].max() >= laughter.ON
            )
            for tally in (everything, tallies[each.corpus]):
                tally.add(each.label == "laughter", bool(found))
    clean = [each for each in examples if not each.degraded and each.label != "laughter"]
    rows = [[name, sum(each.corpus == name for each in clean), tally.false] for name, tally in tallies.items()]
    text = f"Of {everything.hits + everything.missed} laughs: "
    text += f"precision {everything.precision:.2f}, recall {everything.recall:.2f}.\n\n"
    publish("model-card.md", "laughter", text + table(["Other sounds", "Clips", "Taken for laughter"], sorted(rows)))


def parts() -> None:
    """What training recorded in the shipped file."""
    model = Model.load(EMOTION_MODEL)
    rows = [
        [
            name,
            each["held_out"],
            each["clips"],
            f"{each['balanced_accuracy']:.1%}",
            f"{each['calibration_error']:.3f}",
            model.parts[name].scale,
        ]
        for name, each in model.card["scores"].items()
    ]
    header = ["Part", "Held out", "Clips", "Balanced accuracy", "Calibration error", "Weight on its logits"]
    publish("model-card.md", "parts", table(header, rows))


if __name__ == "__main__":
    torch.set_num_threads(1)
    sections = {"parts": parts, "ravdess": ravdess, "corpora": corpora, "body": body, "laughter": laughs}
    for name, section in (sections | emotion_real.SECTIONS).items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            section()
