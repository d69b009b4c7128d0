"""A batch's loss under each objective, put together from `losses`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hoptrail.policy.tensors import padded
from hoptrail.policy.trainable import StateScores
from hoptrail.training.objectives import losses
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.objectives.losses import NEVER
from hoptrail.training.settings import Objective, Settings


def batch_loss(
    scores: StateScores,
    examples: Sequence[TrainingExample],
    settings: Settings,
    objective: Objective,
    references: Tensor | None = None,
) -> Tensor:
    """Return the mean loss of a batch's questions, each weighed by its importance.

    Args:
        scores: The policy's, for the states of all the examples in turn.
        examples: The batch.
        settings: Give each term's weight.
        objective: Only "fdport" adds the flow and value losses.
        references: For DPO, `scores.log_probs` under the reference policy, [states].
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

    if references is not None:
        gains, right = (log_policy - references[paths] * on_path).sum(2), path_weights > NEVER
        each = losses.preference_loss(gains[:, :, None], gains[:, None, :], settings.dpo_beta)
        loss = loss + _mean(
            each.flatten(1), (right[:, :, None] & (real & ~right)[:, None]).flatten(1)
        )
    elif settings.likelihood_weight:
        likelihood = losses.likelihood_loss(log_policy.sum(2), path_weights)
        loss = loss + settings.likelihood_weight * likelihood

    if objective == "fdport":  # eq. 8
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
