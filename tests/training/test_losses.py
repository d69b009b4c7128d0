import math

import numpy as np
import pytest
import torch

from hoptrail.policy.trainable import StateScores
from hoptrail.training.objectives import losses
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.settings import read_settings


def looped(log_flow, log_policy, length, adjacent):
    squares = [
        (log_flow[n] - log_flow[m] - log_policy[m:n].sum()) ** 2
        for n in range(length)
        for m in range(n)
        if n - m == 1 or not adjacent
    ]
    return sum(squares) / len(squares)


@pytest.mark.parametrize("adjacent", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_flow_loss_equals_a_plain_loop(seed, adjacent):
    generator = torch.Generator().manual_seed(seed)
    log_flow, log_policy = (
        -torch.rand(4, 6, generator=generator),
        -torch.rand(4, 5, generator=generator),
    )
    lengths = [6, 2, 4, 3]
    present = torch.arange(6) < torch.tensor(lengths)[:, None]
    expected = [looped(log_flow[i], log_policy[i], n, adjacent) for i, n in enumerate(lengths)]
    found = losses.flow_loss(log_flow, log_policy, present, adjacent)
    assert found.tolist() == pytest.approx([float(value) for value in expected], rel=1e-5)


def test_the_sum_of_equation_16_counts_every_stretch():
    arguments = -torch.rand(1, 4), -torch.rand(1, 3), torch.ones(1, 4, dtype=bool), False
    assert losses.flow_loss(*arguments, mean=False) == pytest.approx(
        6 * losses.flow_loss(*arguments)
    )


@pytest.mark.parametrize("detach", [False, True])
def test_the_flow_loss_moves_the_values_unless_they_are_detached(detach):
    none, path = np.zeros(0, np.float32), np.array([[0, 1, 2]])
    example = TrainingExample(
        *(None, 1.0, np.log(np.float32([0.5, 0.9, 0.9])), path, np.float32([0])),
        *(np.array([[1, 2]]), np.array([2]), none, none, none),
    )
    scores = StateScores(*(torch.full([3], x, requires_grad=True) for x in (-1.0, 0.5, 0.0)))
    changes = {"likelihood_weight": 0, "value_weight": 0, "search": {"ranking": "steps"}}
    settings = read_settings(changes, detach_value=detach)
    losses.batch_loss(scores, [example], settings, "fdport").backward()
    assert scores.log_probs.grad.any() and scores.values.grad.any() != detach


def test_the_flow_loss_orders_actions_by_q():
    """The paper's eq. 18 would converge to 0.19, 0.30 and 0.51: the wrong way round."""
    log_flow = torch.tensor([[0.5, 0.9], [0.5, 0.3], [0.5, 0.05]]).log()
    logits = torch.zeros(3, requires_grad=True)
    optimizer = torch.optim.SGD([logits], lr=0.3)
    for _ in range(400):
        optimizer.zero_grad()
        log_policy = logits.log_softmax(0)[:, None]
        losses.flow_loss(
            log_flow, log_policy, torch.ones(3, 2, dtype=bool), False
        ).mean().backward()
        optimizer.step()
    assert logits.softmax(0).tolist() == pytest.approx([0.59, 0.32, 0.09], abs=0.01)


def test_the_value_loss_is_zero_beyond_the_margin():
    found = losses.value_loss(torch.tensor([0.9, 0.6, 0.2]), torch.tensor([0.1, 0.5, 0.6]), 0.3)
    assert found.tolist() == pytest.approx([0, 0.2, 0.7])


def test_likelihood_sums_over_the_right_plans():
    log_probs, weights = torch.tensor([[0.2, 0.3, 0.5]]).log(), torch.tensor([[0, 0, losses.NEVER]])
    assert losses.likelihood_loss(log_probs, weights).item() == pytest.approx(-math.log(0.5))


def test_dpo_starts_at_log_two_and_falls_as_the_preferred_plan_gains():
    found = losses.preference_loss(torch.tensor([0.0, 2.0]), torch.tensor([0.0, -2.0]), 0.5)
    assert found.tolist() == pytest.approx([math.log(2), math.log1p(math.exp(-2))])


def test_declining_should_lose_to_a_right_plan_and_beat_those_that_lack_its_relation():
    weights = torch.tensor([[0.0, losses.NEVER, losses.NEVER]])
    lacking = torch.tensor([[False, True, False]])

    def loss(*scores):
        return losses.declining_loss(torch.tensor([scores]), weights, lacking).item()

    assert loss(0.0, 0.0, 0.0) == pytest.approx(2 * math.log(2))
    assert loss(20.0, -20.0, 15.0) == pytest.approx(0, abs=1e-6)
    assert loss(-10.0, -20.0, -20.0) == pytest.approx(10, abs=1e-3)
    assert loss(20.0, 10.0, 0.0) == pytest.approx(10, abs=1e-3)
