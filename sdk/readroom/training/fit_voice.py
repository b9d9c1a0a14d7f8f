"""Trains the network that reads a voice beside its baseline. It gives logits, novelty and, for our labels, arousal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from readroom.behavior.model import CIRCUMPLEX
from readroom.behavior.voice_features import PROSODY_SIZE
from readroom.core.numeric import Floats
from readroom.runtime.graph import Graph, Operand, ints
from readroom.training.examples import Example
from readroom.training.fit_vectors import MOST_DEVIATIONS, absent_labels, add_layers, smoothed_loss
from readroom.training.settings import TrainingSettings
from readroom.training.voice_draws import VoiceDraws

MOST_AXES = 384
MOST_CLIPS_FOR_AXES = 4000
# The weight of each encoder layer's means and deviations, and then of prosody. The later layers count less, since they
# hold the words more than how they are said.
EMPHASIS = np.append(np.repeat([0.8, 0.45, 1, 0.55, 1, 0.55, 0.85, 0.45, 0.45, 0.25], 384), [2] * PROSODY_SIZE) / 0.7
BATCH_SIZE = 256
MIN_STEPS = 200
INPUT_NOISE = 2.3  # the standard deviation along each axis that stands for a dropout of one half
ABSOLUTE_WEIGHT = 0.25  # of the voice as it is, beside its departure from the baseline
AROUSAL_WEIGHT = 1.5
STAND_INS = {"surprised": ("happy", "fearful")}  # a label that no voice was given is read between these
STAND_IN_LEAD_LOGITS = 0.3


@dataclass(frozen=True)
class PrincipalAxes:
    """Standardizes voice features, and projects them onto their principal axes."""

    mean: Floats
    gain: Floats
    matrix: Floats

    @classmethod
    def fit(cls, rows: Floats, random: np.random.Generator) -> "PrincipalAxes":
        """Finds the axes of some rows, by two rounds of randomized subspace iteration."""
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        gain = np.where(deviation > 1e-6, 1 / np.maximum(deviation, 1e-6), 0).astype(np.float32)
        z = ((rows - mean) * gain).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS) * EMPHASIS.astype(np.float32)
        axes = random.standard_normal((z.shape[1], min(MOST_AXES, max(1, len(z) // 2))), np.float32)
        for _ in range(2):
            axes = torch.linalg.qr(torch.from_numpy(z.T @ (z @ axes))).Q.numpy()
        along = z @ axes
        return cls(mean, gain, (EMPHASIS[:, None] * (axes @ np.linalg.eigh(along.T @ along)[1])).astype(np.float32))

    def project(self, examples: Sequence[Example]) -> Floats:
        chunks = (examples[start : start + 100] for start in range(0, len(examples), 100))
        rows = (np.concatenate([each.views["voice"].features for each in chunk]) for chunk in chunks)
        return np.concatenate(
            [((each - self.mean) * self.gain).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS) @ self.matrix for each in rows]
        )


def fit(examples: Sequence[Example], labels: Sequence[str], settings: TrainingSettings) -> onnx.ModelProto:
    """Returns the trained network in float."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    some = [examples[index].views["voice"] for index in random.permutation(len(examples))[:MOST_CLIPS_FOR_AXES]]
    axes = PrincipalAxes.fit(np.array([each.features[each.weights.argmax()] for each in some]), random)
    draws = VoiceDraws(examples, labels, axes.project(examples))
    spread = draws.whole.std(axis=0) + 1e-3
    gain = (spread * spread.mean()) ** -0.5  # half whitened

    has_arousal = set(labels) <= CIRCUMPLEX.keys()
    targets, absent = torch.tensor([labels.index(each.label) for each in examples]), absent_labels(examples, labels)
    arousal = torch.tensor([CIRCUMPLEX[each.label][1] + each.intensity if has_arousal else 0.0 for each in examples])
    width = 2 * len(gain) + 1
    hidden = [nn.Linear(width, settings.hidden), nn.ReLU(), nn.Dropout(0.3)] if settings.hidden else []
    network = nn.Sequential(*hidden, nn.Linear(settings.hidden or width, len(labels) + 1))
    steps = max(MIN_STEPS, settings.epochs * len(examples) // BATCH_SIZE)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps)
    noise = INPUT_NOISE * (settings.dropout / max(1 - settings.dropout, 0.01)) ** 0.5
    for _ in range(steps):
        clips, x, baselines, trust = draws.batch(BATCH_SIZE, random)
        x += noise * torch.randn(x.shape).numpy()
        relative = x - trust * (baselines - draws.calm_mean)
        out = network(torch.from_numpy(np.hstack([relative * gain, x * (gain * ABSOLUTE_WEIGHT), trust])).float())
        loss = smoothed_loss(out[:, :-1], targets[clips], absent[clips]).mean()
        if has_arousal:
            loss = loss + AROUSAL_WEIGHT * functional.mse_loss(out[:, -1], arousal[clips])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    _stand_in(network[-1], labels, {each.label for each in examples})
    return _export(axes, draws.calm_mean, gain, network, labels)


def _stand_in(last: nn.Module, labels: Sequence[str], heard: set[str]) -> None:
    """Sets the output of each label that no voice had to the mean of its stand-ins.

    Otherwise an untrained output would veto, or favour, a label that only the face knows.
    """
    assert isinstance(last, nn.Linear)
    for label in set(labels) - heard:
        near = [each for each in STAND_INS.get(label, ()) if each in heard]
        row, others = labels.index(label), [labels.index(each) for each in near or sorted(heard)]
        last.weight.data[row] = last.weight.data[others].mean(dim=0)
        last.bias.data[row] = last.bias.data[others].mean() + (STAND_IN_LEAD_LOGITS if len(near) > 1 else 0.0)


def _export(
    axes: PrincipalAxes, calm_mean: Floats, gain: Floats, network: nn.Sequential, labels: Sequence[str]
) -> onnx.ModelProto:
    """Returns the whole computation as one graph, whose input is a voice's features, its baseline and their trust."""
    graph, size, count = Graph(), len(axes.mean), len(labels)
    add = graph.add

    def columns(x: Operand, start: int, stop: int, out: str | None = None) -> str:
        return add("Slice", x, ints(start), ints(stop), ints(1), out=out)

    def pair(x: str) -> list[str]:
        return [add("Gather", x, np.array(index, np.int64), axis=1) for index in (0, 1)]

    def energy(x: str) -> str:
        return add("ReduceSumSquare", x, axes=[1])

    trust = add("Mul", columns("x", 2 * size, 2 * size + 1), np.array(float("neutral" in labels)))
    z = add("Mul", add("Sub", add("Reshape", columns("x", 0, 2 * size), ints(-1, 2, size)), axes.mean), axes.gain)
    z = add("Clip", z, np.array(-MOST_DEVIATIONS), np.array(MOST_DEVIATIONS))
    voice, baseline = pair(add("MatMul", z, axes.matrix))
    relative = add("Sub", voice, add("Mul", trust, add("Sub", baseline, calm_mean)))
    absolute = add("Mul", voice, gain * ABSOLUTE_WEIGHT)
    y = add_layers(graph, add("Concat", add("Mul", relative, gain), absolute, trust, axis=1), network)
    columns(y, 0, count, "logits")
    columns(y, count, count + 1, "arousal")

    # Novelty is the energy that the axes miss, in the voice or in its departure from the baseline, whichever is less.
    whole, whole_baseline = pair(add("Mul", z, EMPHASIS))
    beside = [add("Sub", a, add("Mul", trust, b)) for a, b in ((whole, whole_baseline), (voice, baseline))]
    residuals = [add("Sub", energy(a), energy(b)) for a, b in ((whole, voice), beside)]
    add("Div", add("Min", *residuals), np.array(float(size)), out="novelty")
    outputs: dict[str, list[int | str]] = {"logits": ["batch", count], "novelty": ["batch", 1]}
    if set(labels) <= CIRCUMPLEX.keys():
        outputs["arousal"] = ["batch", 1]
    return graph.finish({"x": ["batch", 2 * size + 1]}, outputs)
