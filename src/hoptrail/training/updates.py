"""The update half of a round: from examples to new weights."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from hoptrail.policy.replay import padded
from hoptrail.policy.trainable import StateScores, TrainablePolicy
from hoptrail.search.workers import batches
from hoptrail.training import losses
from hoptrail.training.examples import Example
from hoptrail.training.losses import NEVER
from hoptrail.training.settings import Settings

_WARM_UP = 20
_HALF_RATE_AFTER = 1500
_MEMORY = 0.99  # of the running average of the weights, for each update
_AVERAGE_EVERY = 2
_SORTED_BATCHES = 12


def batch_loss(
    scores: StateScores, examples: Sequence[Example], settings: Settings, trained: bool
) -> Tensor:
    """The method's loss, averaged over questions.

    Args:
        trained: DPO needs a reference policy, so an untrained one learns by likelihood first.
    """
    device = scores.values.device
    firsts = np.cumsum([0] + [len(example.log_q) for example in examples])

    def states(field: str) -> tuple[Tensor, Tensor]:
        """A field's state numbers within the batch, and which of them are not padding."""
        numbers = padded([getattr(example, field) + 1 for example in examples], device) - 1
        offsets = torch.from_numpy(firsts[:-1]).to(device).view(-1, *[1] * (numbers.dim() - 1))
        return numbers.clamp(min=0) + offsets, numbers >= 0

    def floats(field: str) -> Tensor:
        return padded([getattr(example, field) for example in examples], device)

    paths, on_path = states("paths")
    real = on_path[..., 0]
    log_policy = scores.log_probs[paths] * on_path
    path_weights = floats("path_weights").masked_fill(~real, NEVER)
    loss = torch.zeros(len(examples), device=device)

    if settings.method == "dpo" and trained:
        gains, right = log_policy.sum(2) - floats("path_references"), path_weights > NEVER
        each = losses.preference_loss(gains[:, :, None], gains[:, None, :], settings.dpo_beta)
        loss = loss + _mean(
            each.flatten(1), (right[:, :, None] & (real & ~right)[:, None]).flatten(1)
        )
    elif settings.likelihood_weight:
        likelihood = losses.likelihood_loss(log_policy.sum(2), path_weights)
        loss = loss + settings.likelihood_weight * likelihood

    if settings.uses_flow:  # eq. 8
        values = scores.values.detach() if settings.detach_value else scores.values
        log_q = torch.from_numpy(np.concatenate([example.log_q for example in examples]))
        log_flow = (log_q.to(device) + values.log())[paths]
        flow = losses.flow_loss(
            log_flow.flatten(0, 1),
            log_policy.flatten(0, 1)[:, 1:],
            on_path.flatten(0, 1),
            adjacent=settings.flow == "adjacent",
        )
        pairs, paired = states("pairs")
        preferred, dispreferred = scores.values[pairs].unbind(2)
        value = losses.value_loss(preferred, dispreferred, settings.value_margin)
        loss = loss + settings.flow_weight * _mean(flow.view_as(real), real)
        loss = loss + settings.value_weight * _mean(value, paired[..., 0])

    if settings.search.ranking == "whole":
        ranked, listed = states("ranked")
        wholes = (scores.plan_scores[ranked] + floats("ranked_hints")).masked_fill(~listed, NEVER)
        loss = loss + losses.likelihood_loss(wholes.log_softmax(1), floats("ranked_weights"))

    return (loss * loss.new_tensor([example.importance for example in examples])).mean()


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum(1) / counted.sum(1).clamp(min=1)


def shuffled_batches(
    examples: Sequence[Example], size: int, rng: random.Random
) -> list[Sequence[Example]]:
    """One epoch, with questions of like length together so that little is padding."""
    pools = batches(rng.sample(examples, len(examples)), size * _SORTED_BATCHES)
    found = [b for pool in pools for b in batches(sorted(pool, key=lambda e: e.length), size)]
    return rng.sample(found, len(found))


class Learner:
    """Updates a policy, and keeps a running average of its weights.

    A run may end after any round, so the learning rate cannot be timed to fall to zero. The average
    does that job: it is what searches, is scored and is saved.
    """

    def __init__(self, policy: TrainablePolicy, settings: Settings) -> None:
        self._policy, self._settings = policy, settings
        self.weights = {n: w for n, w in policy.network.named_parameters() if w.requires_grad}
        self._resting = {name: weight.detach().clone() for name, weight in self.weights.items()}
        backbone = policy.backbone_parameters()
        head = [w for w in self.weights.values() if all(w is not other for other in backbone)]
        self._rates = settings.backbone_rate, settings.head_rate
        self._optimizer = torch.optim.AdamW([{"params": backbone}, {"params": head}], fused=True)
        self.steps = 0

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Within this the policy holds the raw weights, and outside it their average."""
        self._swap()
        self._policy.network.train()
        try:
            yield
        finally:
            self._policy.network.eval()
            self._swap()

    def step(self, examples: Sequence[Example], trained: bool) -> float:
        """One update. Returns the loss."""
        self.steps += 1
        pace = min(self.steps / _WARM_UP, 1) / (1 + self.steps / _HALF_RATE_AFTER)
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        scores = self._policy.replay([example.record for example in examples])
        loss = batch_loss(scores, examples, self._settings, trained)
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        if torch.nn.utils.clip_grad_norm_(self.weights.values(), 2.0, foreach=True).isfinite():
            self._optimizer.step()
        if self.steps % _AVERAGE_EVERY == 0:
            memory = min(_MEMORY, self.steps / (self.steps + 10)) ** _AVERAGE_EVERY
            for name, weight in self.weights.items():
                self._resting[name].lerp_(weight.detach(), 1 - memory)
        return loss.item()

    def average(self) -> dict[str, Tensor]:
        """A copy of the averaged weights."""
        return {name: weight.detach().clone() for name, weight in self.weights.items()}

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, apart from `steps`."""
        tensors = {f"average/{name}": weight for name, weight in self.average().items()}
        tensors |= {f"raw/{name}": weight for name, weight in self._resting.items()}
        for number, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{name}": value for name, value in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor], steps: int) -> None:
        """Go on from an earlier `state`."""
        self.steps = steps
        optimizer = self._optimizer.state_dict()
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["average", name]:
                    self.weights[name].data.copy_(tensor)
                case ["raw", name]:
                    self._resting[name].copy_(tensor)
                case ["optimizer", number, name]:
                    optimizer["state"].setdefault(int(number), {})[name] = tensor.clone()
        self._optimizer.load_state_dict(optimizer)

    def _swap(self) -> None:
        for name, weight in self.weights.items():
            weight.data, self._resting[name] = self._resting[name], weight.data
