"""Trains a small network on the mesh of one picture, which holds what the mesh network saw at full resolution."""

import numpy as np
import onnx
import torch
from torch import nn

from readroom.core.arrays import Floats
from readroom.runtime.graph import Graph
from readroom.training.fit_vectors import BATCH, LIMIT, add_layers
from readroom.training.settings import Settings
from readroom.training.soft_labels import SoftLabels

COMPONENTS = 96
NOISE = 0.004  # in units of the shape: movements smaller than this differ between cameras


def fit(meshes: Floats, targets: SoftLabels, settings: Settings) -> onnx.ModelProto:
    torch.manual_seed(0)
    mean, classes = meshes.mean(axis=0), len(targets.prior)
    variances, axes = (each[..., -COMPONENTS:] for each in np.linalg.eigh(np.cov(meshes.T, dtype=np.float32)))
    gain = (variances.clip(min=0) + NOISE**2) ** -0.5
    matrix = (axes * gain).astype(np.float32)
    x, noise = torch.from_numpy((meshes - mean) @ matrix).clamp(-LIMIT, LIMIT), torch.from_numpy(NOISE * gain).float()

    hidden = [nn.Linear(COMPONENTS, settings.hidden), nn.ReLU(), nn.Dropout(0.2)] if settings.hidden else []
    network = nn.Sequential(nn.Dropout(settings.dropout), *hidden, nn.Linear(settings.hidden or COMPONENTS, classes))
    batches = -(-len(x) // (2 * BATCH))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=max(settings.epochs * batches, 10))
    for _ in range(settings.epochs):
        for batch in targets.epoch().tensor_split(batches):
            logits = network(x[batch] + noise * torch.randn(len(batch), COMPONENTS))
            optimizer.zero_grad()
            targets.loss(logits, batch, torch.zeros(len(batch), dtype=torch.bool)).backward()
            optimizer.step()
            schedule.step()

    graph = Graph()
    # A Gemm stays float. Whitening would magnify the rounding of int8.
    y = graph.add("Gemm", graph.add("Sub", "x", mean), matrix)
    y = graph.add("Clip", y, np.array(-LIMIT), np.array(LIMIT))
    graph.add("Identity", add_layers(graph, y, network), out="logits")
    return graph.finish({"x": ["batch", len(mean)]}, {"logits": ["batch", classes]})
