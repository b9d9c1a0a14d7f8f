"""Trains the small convolutional network that reads a face's pixels."""

import hashlib
import math
from collections.abc import Iterable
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
from readroom.engine.fingerprint import fingerprint
from readroom.runtime.graph import Graph
from readroom.training.extract import TRAINED_WEIGHTS
from readroom.training.soft_labels import SoftLabels

LAYERS = ((32, False), (48, True), (96, False), (96, True), (192, False), (192, True), (224, False))  # width, pool
BATCH_SIZE = 192
MIN_BATCH_SIZE = 32
MIN_BATCHES_PER_EPOCH = 20  # a small data set gets smaller batches, down to the size above
OUTLIER_SHARE = 0.025  # of the pictures are made unreadable
WARM_UP_SHARE = 0.03  # of the steps
# Unlabelled frames are the only ones from real cameras, and never show a rare class. So that the camera is not taken
# for a cue, training ends without them, for this many epochs, from this share of the full learning rate.
CLOSING_EPOCHS = 2
CLOSING_RATE_SHARE = 0.4
MUON_MOMENTUM = 0.9
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 4


def fit(crops: NDArray[np.uint8], targets: SoftLabels, epochs: int, cache: Path) -> onnx.ModelProto:
    """Returns the trained network in float. It saves a checkpoint after each epoch, and resumes given the same data."""
    torch.manual_seed(0)
    classes, uses_bfloat16 = len(targets.prior), torch.ops.mkldnn._is_mkldnn_bf16_supported()
    network = _network(classes).to(memory_format=torch.channels_last)
    batches = max(math.ceil(len(crops) / BATCH_SIZE), min(MIN_BATCHES_PER_EPOCH, len(crops) // MIN_BATCH_SIZE))
    kernels = [each for each in network[1:].parameters() if each.dim() == 4]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimizers = (
        Muon(kernels, 0.04, torch.bfloat16 if uses_bfloat16 else torch.float32),
        torch.optim.AdamW(others, 6e-3, weight_decay=0.02),
    )

    def rate_share(step: int) -> float:
        if step >= epochs * batches:
            progress = (step + 1 - epochs * batches) / (CLOSING_EPOCHS * batches + 1)
            return CLOSING_RATE_SHARE * min(progress / WARM_UP_SHARE, 1 - progress)
        progress = (step + 1) / (epochs * batches + 1)
        return min(progress / WARM_UP_SHARE, 1 - progress)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate_share) for each in optimizers]
    parts = (network, *optimizers, *schedules)
    data = hashlib.sha256(crops.tobytes() + targets.shares.numpy().tobytes() + targets.is_unlabelled.numpy().tobytes())
    key = fingerprint([data.hexdigest(), epochs, torch.__version__], code=["training"], unused_weights=TRAINED_WEIGHTS)
    checkpoint, done = cache / f"pixels-{key}.pt", 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states):
            part.load_state_dict(state)
    total = epochs + CLOSING_EPOCHS if targets.is_unlabelled.any() else epochs
    for epoch in trange(done, total, desc="face pixels", unit="epoch", disable=None, leave=False):
        torch.manual_seed(epoch)
        for batch in targets.epoch(only_labelled=epoch >= epochs).tensor_split(batches):
            x, is_outlier = torch.from_numpy(crops)[batch], torch.rand(len(batch)) < OUTLIER_SHARE
            x[is_outlier] = _unreadable(x[is_outlier])
            x = torch.from_numpy(standardize(_augment(x).numpy()))
            with torch.autocast("cpu", torch.bfloat16, enabled=uses_bfloat16):
                logits = network(x.contiguous(memory_format=torch.channels_last))
            network.zero_grad()
            targets.loss(logits.float(), batch, is_outlier).backward()
            for each in (*optimizers, *schedules):
                each.step()
        with replacing(checkpoint) as scratch:
            torch.save([epoch + 1, *(part.state_dict() for part in parts)], scratch)
    return _export(network.eval(), classes)


def _unreadable(crops: torch.Tensor) -> torch.Tensor:
    """Spoils pictures so that no expression can be read. The network learns to give flat scores for the like."""
    made = crops.clone()
    for crop in made:
        kind, coarse = int(torch.randint(4, ())), int(torch.randint(2, 6, ()))
        if kind == 0:  # out of focus
            small = functional.adaptive_avg_pool2d(crop[None, None].float(), coarse)
            crop[:] = functional.interpolate(small, SIDE, mode="bicubic")[0, 0].clamp(0, 255)
        elif kind == 1:  # lost in a sensor's noise
            crop[:] = (128 + 0.08 * (crop - 128.0) + 4 * coarse * torch.randn(SIDE, SIDE)).clamp(0, 255)
        elif kind == 2:  # no face, but with a face's textures
            crop[:] = crop.T.roll(torch.randint(12, 36, (2,)).tolist(), (0, 1))
        else:  # covered from the eyes down
            crop[SIDE // 6 :] = crop[int(torch.randint(SIDE, ()))].clone()
    return made


def _network(classes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    before = 1
    for width, pool in LAYERS:
        kernel, stride = (5, 2) if before == 1 else (3, 1)
        layers += [nn.Conv2d(before, width, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(width)]
        layers += [nn.ReLU(inplace=True), *([nn.MaxPool2d(2)] if pool else [])]
        before = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.15), nn.Linear(before, classes))


def _augment(crops: torch.Tensor) -> torch.Tensor:
    """Varies the pose, sharpness, light and noise of each picture, and covers a patch of some."""
    count = len(crops)

    def spread(*shape: int) -> torch.Tensor:
        return torch.rand(count, *shape) * 2 - 1

    def sometimes(share: float) -> torch.Tensor:
        return (torch.rand(count, 1, 1, 1) < share).float()

    x = crops.float()[:, None] / 255
    warp = torch.eye(2, 3) * (1 + 0.08 * spread(1, 1)) + 0.07 * spread(2, 3)
    warp[:, 0] *= spread(1).sign()
    grid = functional.affine_grid(warp, list(x.shape), align_corners=False)
    bulge = (1 - 0.9 * grid[..., :1] ** 2 - 0.25 * grid[..., 1:] ** 2).clamp(min=0) - 0.6
    grid = grid + sometimes(0.5) * bulge * spread(1, 1, 2) * torch.tensor([0.25, 0.08])  # the head turns and tilts
    x = functional.grid_sample(x, grid, padding_mode="border", align_corners=False)
    blurred = functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    x = (x + sometimes(0.4) * spread(1, 1, 1) * (blurred - x)).clamp(0, 1)  # blurs or sharpens
    side_light = 1 + 0.3 * (grid * spread(1, 1, 2)).sum(dim=3)[:, None]
    x = x ** torch.exp(0.4 * spread(1, 1, 1)) * side_light + 0.015 * sometimes(0.3) * torch.randn_like(x)
    patch = ((grid - spread(1, 1, 2)).abs() < 0.3 + 0.15 * spread(1, 1, 2)).all(dim=3)[:, None] * sometimes(0.3)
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


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    """Optimizes with orthogonalized momentum (Jordan et al.), which for convolutions needs far fewer epochs than Adam.

    It suits weights that a batch norm follows: their size is kept fixed, so `lr` is a step relative to that.
    """

    def __init__(self, weights: Iterable[torch.Tensor], lr: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr})
        self._dtype = dtype

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(MUON_MOMENTUM).add_(weight.grad)
                ahead = weight.grad.add(velocity, alpha=MUON_MOMENTUM).reshape(len(weight), -1)
                weight.data.mul_(len(weight) ** 0.5 / weight.data.norm())
                weight.data.sub_(_orthogonal(ahead.to(self._dtype)).view(weight.shape), alpha=group["lr"])


def _orthogonal(x: torch.Tensor) -> torch.Tensor:
    """Returns roughly the nearest orthogonal matrix, by Newton-Schulz iteration."""
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    x = x / (x.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x
