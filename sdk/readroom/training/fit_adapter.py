"""Trains an adapter's network: a layer on the words, a residual branch on face and voice, and a head for each task."""

import itertools
import math
from collections.abc import Sequence

import msgspec
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from readroom.core.numeric import Floats
from readroom.core.validation import Count, Finite, NonNegative, PositiveCount
from readroom.runtime.graph import Graph, ints
from readroom.training.fit_vectors import BATCH_SIZE, MIN_STEPS, MOST_DEVIATIONS

BOTTLENECK_UNITS = 96
DROPPED_PART_SHARE = 0.3  # the context and each descriptor are hidden this often, since live input may lack them


class AdapterSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Holds how an adapter is fitted, unless its recipe says otherwise."""

    epochs: PositiveCount = 10
    hidden: Count = 256
    dropout: NonNegative = 0.3
    decay: NonNegative = 0.3
    context_weight: Finite = 0.3
    """The initial weight of the earlier utterances. It is low, since most of an utterance's meaning is its own."""
    rate: NonNegative = 1e-3


def fit(
    rows: Floats, sizes: Sequence[int], targets: NDArray[np.int64], classes: Sequence[int], settings: AdapterSettings
) -> onnx.ModelProto:
    """Returns the trained network in float.

    Args:
        rows: One row of inputs for each utterance, with NaN for what is missing.
        sizes: The widths of a row's parts: the words, the context, and then each descriptor.
        targets: Each row's class in each task, or -1 where it has no label.
        classes: The number of classes in each task.
        settings: The sizes and rates to train with.
    """
    torch.manual_seed(0)
    known = ~np.isnan(rows)
    counts = np.maximum(known.sum(axis=0), 1)
    mean = (np.nansum(rows, axis=0) / counts).astype(np.float32)
    deviation = np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / counts)
    gain = np.where(deviation > 1e-3 * deviation.mean(), 1 / np.maximum(deviation, 1e-9), 0).astype(np.float32)
    x, y = (
        torch.from_numpy(np.nan_to_num((rows - mean) * gain).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)),
        torch.from_numpy(targets),
    )
    part_of = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes))
    strengths = torch.where(part_of == 1, settings.context_weight, 1.0)
    seen = [torch.bincount(each[each >= 0], minlength=size).clamp(min=1) for each, size in zip(y.T, classes)]
    weights = [each.sum() / each / len(each) for each in seen]  # so that each task's classes count alike

    worded = sizes[0] + sizes[1]
    words, heads = nn.Linear(worded, settings.hidden), nn.Linear(settings.hidden, sum(classes))
    branch = (
        [nn.Linear(sum(sizes[2:]), BOTTLENECK_UNITS), nn.Linear(BOTTLENECK_UNITS, settings.hidden)] if sizes[2:] else []
    )
    optimizer = torch.optim.AdamW(nn.ModuleList([words, heads, *branch]).parameters(), weight_decay=settings.decay)
    batches = math.ceil(len(x) / BATCH_SIZE)
    epochs = max(settings.epochs, MIN_STEPS // batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, settings.rate, total_steps=epochs * batches)
    for batch in itertools.chain.from_iterable(torch.randperm(len(x)).tensor_split(batches) for _ in range(epochs)):
        kept = torch.rand(len(batch), len(sizes)) > torch.tensor([0.0] + [DROPPED_PART_SHARE] * (len(sizes) - 1))
        z = functional.dropout(x[batch] * kept[:, part_of] * strengths, settings.dropout)
        hidden = words(z[:, :worded]).relu()
        if branch:
            hidden = hidden + branch[1](branch[0](z[:, worded:]).relu())
        logits = heads(functional.dropout(hidden, 0.5)).split(list(classes), dim=1)
        losses = [
            functional.cross_entropy(each, truth, weight, ignore_index=-1, reduction="sum")
            for each, truth, weight in zip(logits, y[batch].T, weights)
        ]
        optimizer.zero_grad()
        (torch.stack(losses).sum() / len(batch)).backward()
        optimizer.step()
        schedule.step()

    graph = Graph()

    def linear(source: str, layer: nn.Linear, scale: torch.Tensor | float = 1.0, out: str | None = None) -> str:
        product = graph.add("MatMul", source, (layer.weight * scale).detach().numpy().T)
        return graph.add("Add", product, layer.bias.detach().numpy(), out=out)

    scaled = graph.add("Mul", graph.add("Sub", graph.add("Where", graph.add("IsNaN", "x"), mean, "x"), mean), gain)
    scaled = graph.add("Clip", scaled, np.array(-MOST_DEVIATIONS), np.array(MOST_DEVIATIONS))
    first, second = (
        graph.add("Slice", scaled, ints(a), ints(b), ints(1)) for a, b in ((0, worded), (worded, len(mean)))
    )
    state = graph.add("Relu", linear(first, words, strengths[:worded]))
    if branch:
        state = graph.add("Add", state, linear(graph.add("Relu", linear(second, branch[0])), branch[1]))
    linear(state, heads, out="logits")
    return graph.finish({"x": ["batch", len(mean)]}, {"logits": ["batch", sum(classes)]})
