"""The losses, each a function of tensors beside its equation, and their sum for a batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hoptrail.policy.tensors import padded
from hoptrail.policy.trainable import StateScores
from hoptrail.training.objectives.examples import NEVER, TrainingExample
from hoptrail.training.settings import Objective, Settings


def subtrajectory_residuals(log_flow: Tensor, log_policy: Tensor) -> Tensor:
    """How far each stretch m..n of a path is from flow balance (FD-PORT, eq. 16).

    The paper's eq. 18 inverts Q, and so teaches the policy to prefer the worst steps.

    Args:
        log_flow: log Q(s)·V(s) at each state, [paths, steps + 1].
        log_policy: log π of each step taken, [paths, steps].

    Returns:
        [paths, steps + 1, steps + 1], of which the entries with m < n count.
    """
    potential = log_flow - torch.nn.functional.pad(log_policy.cumsum(1), (1, 0))
    return potential[:, None, :] - potential[:, :, None]


def flow_loss(
    log_flow: Tensor, log_policy: Tensor, present: Tensor, adjacent: bool, mean: bool = True
) -> Tensor:
    """Return the mean or the sum of each path's squared residuals (FD-PORT, eq. 16).

    Args:
        log_flow: log Q(s)·V(s) at each state, [paths, steps + 1].
        log_policy: log π of each step taken, [paths, steps].
        present: False past a path's end, [paths, steps + 1].
        adjacent: Count single steps only, and not every sub-trajectory.
        mean: Divide by their number, so that long paths do not outweigh short ones.

    Returns:
        [paths].
    """
    places = torch.arange(present.shape[1], device=present.device)
    lengths = places[None, :] - places[:, None]
    counted = (lengths == 1 if adjacent else lengths > 0) & present[:, None, :]
    squares = subtrajectory_residuals(log_flow, log_policy).square() * counted
    return squares.sum((1, 2)) / (counted.sum((1, 2)).clamp(min=1) if mean else 1)


def value_loss(preferred: Tensor, dispreferred: Tensor, margin: float) -> Tensor:
    """Return the hinge loss on the gap between the values of sibling steps (FD-PORT, eq. 19)."""
    return (margin - (preferred - dispreferred)).clamp(min=0)


def likelihood_loss(log_probs: Tensor, log_weights: Tensor) -> Tensor:
    """Minus the log of the summed, weighted probability of a question's plans: [questions, plans].

    Several plans give the right answers, most by accident. The sum lets the model settle on the
    ones that it can explain across questions.
    """
    return -(log_probs + log_weights).logsumexp(1)


def declining_loss(scores: Tensor, log_weights: Tensor, lacking: Tensor) -> Tensor:
    """Return the loss of a choice between plans and declining, which scores 0: [questions].

    The right plans should beat declining. With a relation that they need hidden, declining should
    beat the plans that are left. So a plan's score comes to say whether it fits at all.

    Args:
        scores: Of whole plans, [questions, plans].
        log_weights: Of the right plans, and `NEVER` for the others.
        lacking: True for the wrong plans that do without such a relation.
    """
    right, left = (scores + log_weights).logsumexp(1), scores.where(lacking, NEVER).logsumexp(1)
    return torch.nn.functional.softplus(-right) + torch.nn.functional.softplus(left)


def preference_loss(gain_preferred: Tensor, gain_dispreferred: Tensor, beta: float) -> Tensor:
    """Return DPO's loss. A gain is a plan's log π less that of the reference policy."""
    return -torch.nn.functional.logsigmoid(beta * (gain_preferred - gain_dispreferred))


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
        each = preference_loss(gains[:, :, None], gains[:, None, :], settings.dpo_beta)
        right_over_wrong = right[:, :, None] & (real & ~right)[:, None]
        loss = loss + _mean(each.flatten(1), right_over_wrong.flatten(1))
    elif settings.likelihood_weight:
        likelihood = likelihood_loss(log_policy.sum(2), path_weights)
        loss = loss + settings.likelihood_weight * likelihood
    elif objective == "sft" and settings.search.ranking != "whole":  # no other term is left
        loss = loss + likelihood_loss(log_policy.sum(2), path_weights)

    if objective == "fdport":  # eq. 8
        values = scores.values.detach() if settings.detach_value else scores.values
        log_q = torch.from_numpy(np.concatenate([example.log_q for example in examples]))
        log_flow = (log_q.to(device) + values.log())[paths]
        flows, steps, present = (x.flatten(0, 1) for x in (log_flow, log_policy, on_path))
        adjacent, mean = settings.flow == "adjacent", settings.flow_reduction == "mean"
        flow = flow_loss(flows, steps[:, 1:], present, adjacent, mean)
        pairs, paired = states("pairs")
        preferred, dispreferred = scores.values[pairs].unbind(2)
        value = value_loss(preferred, dispreferred, settings.value_margin)
        loss = loss + settings.flow_weight * _mean(flow.view_as(real), real)
        loss = loss + settings.value_weight * _mean(value, paired[..., 0])

    if settings.search.ranking == "whole":
        ranked, listed = states("ranked")
        wholes = (scores.plan_scores[ranked] + floats("ranked_hints")).masked_fill(~listed, NEVER)
        loss = loss + likelihood_loss(wholes.log_softmax(1), floats("ranked_weights"))
        if settings.decline_weight and references is None:
            weights = floats("ranked_weights").masked_fill(~listed, NEVER)
            lacking = floats("ranked_lacking") > 0
            declining = declining_loss(scores.plan_scores[ranked], weights, lacking)
            loss = loss + settings.decline_weight * declining

    return (loss * loss.new_tensor([example.importance for example in examples])).mean()


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum(1) / counted.sum(1).clamp(min=1)
