"""Sets the picture network's target for each picture, and how often each is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from readroom.training.examples import Example

SMOOTHING = 0.1  # of a single label. Votes are soft already.
CLASS_BALANCE_POWER = 0.4  # a class is shown in proportion to its size to the power of one minus this
UNLABELLED_SHARE = 0.05  # of what is shown


@dataclass(frozen=True)
class SoftLabels:
    """Holds a soft target for each picture.

    The loss adds the classes' log prior to the logits, so that the network's own logits are those of equally likely
    classes.
    """

    shares: torch.Tensor
    """The targets, as rows x labels. What is missing from 1 goes to the prior, for which the logits are flat."""
    is_unlabelled: torch.Tensor
    """Whether each row's shares only mark the labels that it could have."""
    odds: torch.Tensor
    """How likely each row is to be shown, relative to the others."""
    prior: torch.Tensor

    @classmethod
    def of(cls, rows: Sequence[Example], labels: Sequence[str]) -> "SoftLabels":
        def share(each: Example) -> list[float]:
            votes = dict.fromkeys(each.could_be, 1.0) or each.votes or {each.label: 1 - SMOOTHING}
            return [votes.get(label, 0.0) for label in labels]

        shares, unlabelled = np.array([share(each) for each in rows]), np.array([bool(each.could_be) for each in rows])
        classes = np.array([labels.index(each.label) for each in rows])
        odds = np.maximum(np.bincount(classes, ~unlabelled), 1)[classes] ** -CLASS_BALANCE_POWER * ~unlabelled
        prior = odds @ shares + 1e-3 * odds.sum()
        odds[unlabelled] = UNLABELLED_SHARE * odds.sum() / max(unlabelled.sum(), 1)
        return cls(
            torch.tensor(shares).float(),
            torch.tensor(unlabelled),
            torch.tensor(odds),
            torch.tensor(prior / prior.sum()).float(),
        )

    def epoch(self, only_labelled: bool) -> torch.Tensor:
        """Returns one epoch's rows in random order, each as near to its share of times as whole numbers allow."""
        odds = self.odds * ~(self.is_unlabelled & only_labelled)
        times = odds * len(odds) / odds.sum()
        shown = torch.repeat_interleave((times + torch.rand(len(times))).long())
        return shown[torch.randperm(len(shown))]

    def loss(self, logits: torch.Tensor, rows: torch.Tensor, is_outlier: torch.Tensor) -> torch.Tensor:
        """Returns the mean cross-entropy. An unlabelled row's target is the network's own guess among its labels."""
        logs = functional.log_softmax(logits + self.prior.log(), dim=1)
        marked = self.shares[rows]
        own_guess = functional.normalize(marked * (logs.detach().exp() + 1e-9), p=1, dim=1)
        shares = torch.where(self.is_unlabelled[rows, None], own_guess, marked) * ~is_outlier[:, None]
        return -((shares + (1 - shares.sum(dim=1, keepdim=True)) * self.prior) * logs).sum(dim=1).mean()
