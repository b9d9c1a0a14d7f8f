"""Trains a small network on one modality's feature vectors."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from readroom.core.numeric import Floats
from readroom.runtime.graph import Graph
from readroom.training.examples import Example
from readroom.training.settings import TrainingSettings

BATCH_SIZE = 128
MIN_STEPS = 300
MOST_DEVIATIONS = 4.0  # features are clipped here, so that a stranger's odd one can't outvote the rest
Draw = Callable[[np.random.Generator], Floats]
"""A function that draws one row for each example, differently in each epoch."""


def fit(examples: Sequence[Example], draw: Draw, labels: Sequence[str], settings: TrainingSettings) -> onnx.ModelProto:
    """Returns a linear model, or one with a hidden layer, in float and with its standardization built in."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    first = draw(random)
    mean, deviation = first.mean(axis=0), first.std(axis=0)
    gain = np.where(deviation > 1e-6, 1 / np.maximum(deviation, 1e-6), 0).astype(np.float32)
    targets = torch.tensor([labels.index(each.label) for each in examples])
    weights, absent = _balance(examples), absent_labels(examples, labels)

    layers: list[nn.Module] = [nn.Dropout(settings.dropout)]
    if settings.hidden:
        layers += [nn.Linear(len(mean), settings.hidden), nn.ReLU(), nn.Dropout(0.5)]
    network = nn.Sequential(*layers, nn.Linear(settings.hidden or len(mean), len(labels)))
    batches = math.ceil(len(examples) / BATCH_SIZE)
    epochs = max(settings.epochs, MIN_STEPS // batches)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.06 / len(mean) ** 0.5, total_steps=epochs * batches)
    for _ in range(epochs):
        x = torch.from_numpy(draw(random)).float().sub_(torch.from_numpy(mean)).mul_(torch.from_numpy(gain))
        x.clamp_(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        for batch in torch.randperm(len(x)).tensor_split(batches):
            losses = smoothed_loss(network(x[batch]), targets[batch], absent[batch])
            optimizer.zero_grad()
            (losses * weights[batch]).mean().backward()
            optimizer.step()
            schedule.step()

    graph = Graph()
    y = graph.add(
        "Clip",
        graph.add("Mul", graph.add("Sub", "x", mean), gain),
        np.array(-MOST_DEVIATIONS),
        np.array(MOST_DEVIATIONS),
    )
    graph.add("Identity", add_layers(graph, y, network), out="logits")
    return graph.finish({"x": ["batch", len(mean)]}, {"logits": ["batch", len(labels)]})


def add_layers(graph: Graph, y: str, network: nn.Sequential) -> str:
    """Appends a network's linear and ReLU layers to a graph after the value `y`, and returns the last value."""
    for layer in network:
        if isinstance(layer, nn.Linear):
            y = graph.add("Add", graph.add("MatMul", y, layer.weight.detach().numpy().T), layer.bias.detach().numpy())
        elif isinstance(layer, nn.ReLU):
            y = graph.add("Relu", y)
    return y


def smoothed_loss(logits: torch.Tensor, targets: torch.Tensor, absent: torch.Tensor) -> torch.Tensor:
    """Returns each row's cross-entropy with label smoothing of 0.1, over the labels that are not `absent`."""
    logs = functional.log_softmax(logits - 1e4 * absent, dim=1)
    smoothing = (logs * (1 - absent)).sum(dim=1) / (1 - absent).sum(dim=1)
    return 0.9 * functional.nll_loss(logs, targets, reduction="none") - 0.1 * smoothing


def absent_labels(examples: Sequence[Example], labels: Sequence[str]) -> torch.Tensor:
    """Returns a mask of the labels that each example's corpus lacks.

    Those labels are left out of its loss. Otherwise knowing the corpus, from its room or language, would pay.
    """
    present = {(each.corpus, each.label) for each in examples}
    kinds = Counter(corpus for corpus, _ in present)
    absent = [[kinds[each.corpus] > 1 and (each.corpus, label) not in present for label in labels] for each in examples]
    return torch.tensor(absent).float()


def _balance(examples: Sequence[Example]) -> torch.Tensor:
    """Returns a weight for each example, such that each corpus's classes count alike."""
    counts = Counter((each.corpus, each.label) for each in examples)
    weights = torch.tensor([1 / counts[each.corpus, each.label] for each in examples])
    return weights / weights.mean()
