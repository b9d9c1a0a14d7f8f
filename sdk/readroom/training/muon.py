"""Muon (Jordan et al.): momentum, orthogonalized. For convolutions it needs far fewer epochs than Adam."""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM = 0.9
NEWTON_SCHULZ, STEPS = (3.4445, -4.7750, 2.0315), 4


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    """For weights that a batch norm follows. It keeps their size fixed, so `lr` is a step relative to that."""

    def __init__(self, weights: Iterable[torch.Tensor], lr: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr})
        self._dtype = dtype

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(MOMENTUM).add_(weight.grad)
                ahead = weight.grad.add(velocity, alpha=MOMENTUM).reshape(len(weight), -1)
                weight.data.mul_(len(weight) ** 0.5 / weight.data.norm())
                weight.data.sub_(_orthogonal(ahead.to(self._dtype)).view(weight.shape), alpha=group["lr"])


def _orthogonal(x: torch.Tensor) -> torch.Tensor:
    a, b, c = NEWTON_SCHULZ
    x = x / (x.norm() + 1e-7)
    for _ in range(STEPS):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x
