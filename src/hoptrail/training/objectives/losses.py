"""The losses, as functions of tensors. Each gives one loss a question, path or pair."""

from __future__ import annotations

import torch
from torch import Tensor

NEVER = -1e4  # a logarithm that stands for zero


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


def flow_loss(log_flow: Tensor, log_policy: Tensor, present: Tensor, adjacent: bool) -> Tensor:
    """Return each path's mean squared residual (FD-PORT, eq. 16).

    Args:
        log_flow: log Q(s)·V(s) at each state, [paths, steps + 1].
        log_policy: log π of each step taken, [paths, steps].
        present: False past a path's end, [paths, steps + 1].
        adjacent: Count single steps only, and not every sub-trajectory.

    Returns:
        [paths].
    """
    places = torch.arange(present.shape[1], device=present.device)
    lengths = places[None, :] - places[:, None]
    counted = (lengths == 1 if adjacent else lengths > 0) & present[:, None, :]
    squares = subtrajectory_residuals(log_flow, log_policy).square() * counted
    return squares.sum((1, 2)) / counted.sum((1, 2)).clamp(min=1)


def value_loss(preferred: Tensor, dispreferred: Tensor, margin: float) -> Tensor:
    """Return the hinge loss on the gap between the values of sibling steps (FD-PORT, eq. 19)."""
    return (margin - (preferred - dispreferred)).clamp(min=0)


def likelihood_loss(log_probs: Tensor, log_weights: Tensor) -> Tensor:
    """Minus the log of the summed, weighted probability of a question's plans: [questions, plans].

    Several plans give the right answers, most by accident. The sum lets the model settle on the
    ones that it can explain across questions.
    """
    return -(log_probs + log_weights).logsumexp(1)


def preference_loss(gain_preferred: Tensor, gain_dispreferred: Tensor, beta: float) -> Tensor:
    """Return DPO's loss. A gain is a plan's log π less that of the reference policy."""
    return -torch.nn.functional.logsigmoid(beta * (gain_preferred - gain_dispreferred))
