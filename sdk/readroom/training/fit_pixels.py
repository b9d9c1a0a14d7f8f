"""Trains the small convolutional network that reads a face's pixels."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional
from tqdm import trange

from readroom.behavior.face_pixels import SIDE, standardize
from readroom.core.files import replacing
from readroom.runtime.graph import Graph

LAYERS = ((32, False), (48, True), (96, False), (96, True), (192, False), (192, True), (256, False))  # width, pool
BATCH = 128


def fit(
    crops: NDArray[np.uint8], targets: NDArray[np.int64], classes: int, epochs: int, cache: Path
) -> onnx.ModelProto:
    """Saves a checkpoint after each epoch, and resumes from it when given the same data again."""
    torch.manual_seed(0)
    network = _network(classes).to(memory_format=torch.channels_last)
    batches = -(-len(crops) // BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.08)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 3e-3, total_steps=max(epochs * batches, 10), pct_start=0.15
    )
    parts = (network, optimizer, schedule)
    key = hashlib.sha256(crops.tobytes() + targets.tobytes() + repr((classes, epochs, LAYERS)).encode()).hexdigest()
    checkpoint, done = cache / f"pixels-{key[:16]}.pt", 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states):
            part.load_state_dict(state)
    halved = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    for epoch in trange(done, epochs, desc="face pixels", unit="epoch", disable=None, leave=False):
        torch.manual_seed(epoch)
        for batch in np.array_split(torch.randperm(len(crops)).numpy(), batches):
            x = torch.from_numpy(standardize(_augment(torch.from_numpy(crops[batch])).numpy()))
            with torch.autocast("cpu", torch.bfloat16, enabled=halved):
                logits = network(x.contiguous(memory_format=torch.channels_last))
            optimizer.zero_grad()
            functional.cross_entropy(logits.float(), torch.from_numpy(targets[batch]), label_smoothing=0.1).backward()
            optimizer.step()
            schedule.step()
        with replacing(checkpoint) as scratch:
            torch.save([epoch + 1, *(part.state_dict() for part in parts)], scratch)
    return _export(network.eval(), classes)


def _network(classes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    before = 1
    for width, pool in LAYERS:
        kernel, stride = (5, 2) if before == 1 else (3, 1)
        layers += [nn.Conv2d(before, width, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(width)]
        layers += [nn.ReLU(inplace=True), *([nn.MaxPool2d(2)] if pool else [])]
        before = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.3), nn.Linear(before, classes))


def _augment(crops: torch.Tensor) -> torch.Tensor:
    """Pose, blur, light, noise and occlusion."""
    count = len(crops)

    def spread(*shape: int) -> torch.Tensor:
        return torch.rand(count, *shape) * 2 - 1

    def sometimes(share: float) -> torch.Tensor:
        return (torch.rand(count, 1, 1, 1) < share).float()

    x = crops.float()[:, None] / 255
    warp = torch.eye(2, 3) * (1 + 0.08 * spread(1, 1)) + 0.07 * spread(2, 3)
    warp[:, 0] *= spread(1).sign()
    grid = functional.affine_grid(warp, list(x.shape), align_corners=False)
    x = functional.grid_sample(x, grid, padding_mode="border", align_corners=False)
    blurred = functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    x = (x + sometimes(0.4) * spread(1, 1, 1) * (blurred - x)).clamp(0, 1)  # blurs or sharpens
    side_light = 1 + 0.3 * (grid * spread(1, 1, 2)).sum(dim=3)[:, None]
    x = x ** torch.exp(0.4 * spread(1, 1, 1)) * side_light + 0.015 * sometimes(0.3) * torch.randn_like(x)
    patch = ((grid - spread(1, 1, 2)).abs() < 0.3 + 0.15 * spread(1, 1, 2)).all(dim=3)[:, None] * sometimes(0.4)
    return 255 * torch.lerp(x, torch.rand(count, 1, 1, 1), patch)[:, 0]


def _export(network: nn.Sequential, classes: int) -> onnx.ModelProto:
    def array(tensor: torch.Tensor) -> NDArray[Any]:
        return tensor.detach().numpy()

    graph, x = Graph(), "x"
    for index, layer in enumerate(network):
        if isinstance(layer, nn.Conv2d):
            fused = nn.utils.fuse_conv_bn_eval(layer, network[index + 1])
            window: dict[str, Any] = {"strides": list(layer.stride), "pads": list(layer.padding) * 2}
            x = graph.add("Relu", graph.add("Conv", x, array(fused.weight), array(fused.bias), **window))
        elif isinstance(layer, nn.MaxPool2d):
            x = graph.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        elif isinstance(layer, nn.Linear):
            x = graph.add("MatMul", graph.add("Flatten", graph.add("GlobalAveragePool", x)), array(layer.weight).T)
            graph.add("Add", x, array(layer.bias), out="logits")
    return graph.finish({"x": ["batch", 1, SIDE, SIDE]}, {"logits": ["batch", classes]})
