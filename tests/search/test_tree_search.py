import gc
import math
import random

import numpy as np
import pytest

from hoptrail.garbage import gc_paused
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Follow, Result, Stop
from hoptrail.policy.protocol import StepScores
from hoptrail.search.beam import beam_search
from hoptrail.search.mcts import Statistics, selection_probabilities, tree_search
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Tree
from hoptrail.search.workers import parallel_map


class Bandit:
    """Arms to pull `depth` times, with a fixed prior: both the moves and the model's reading."""

    value = 0.5

    def __init__(self, priors, depth=1):
        self.priors, self.depth, self.root = priors, depth, State()

    def legal_steps(self, state):
        arms = [LegalStep(Follow(Hop(str(arm)))) for arm in range(len(self.priors))]
        return arms if len(state.plan) < self.depth else [LegalStep(Stop())]

    def advance(self, state, legal_step, choice):
        result = Result(()) if legal_step.step == Stop() else None
        return State(state, choice, legal_step, (*state.plan, legal_step.step), result=result)

    def score_steps(self, state, legal_steps):
        priors = self.priors if len(legal_steps) > 1 else [1.0]
        return StepScores(np.log(priors), np.full(len(legal_steps), 0.5))


def arms(branch):
    return [int(step.hop.relation) for step in branch.state.plan if isinstance(step, Follow)]


@pytest.mark.parametrize("seed", range(5))
def test_tree_search_finds_the_best_arm_of_a_noisy_bandit(seed):
    bandit, rng, statistics = Bandit([0.4, 0.3, 0.1, 0.2]), random.Random(seed), Statistics()
    tree, chances = Tree(bandit, bandit), [0.2, 0.4, 0.9, 0.1]

    def reward(plan):
        return float(rng.random() < chances[arms(plan)[0]])

    tree_search(tree, reward, 600, SearchSettings(epsilon=0.3), rng, statistics)
    best = max(tree.root.children.values(), key=statistics.visits.__getitem__)
    assert arms(best) == [2]
    assert statistics.q[best] == pytest.approx(0.9, abs=0.06)


def test_q_is_the_running_mean_of_the_returns():
    bandit, statistics = Bandit([0.5, 0.5]), Statistics()
    tree = Tree(bandit, bandit)
    for arm, value in [(0, 1.0), (0, 0.0), (1, 0.2), (0, 0.5)]:
        statistics.back_up(tree.child(tree.root, arm), value)
    assert statistics.q[tree.root.children[0]] == pytest.approx(0.5)
    assert (statistics.visits[tree.root], statistics.q[tree.root]) == (4, pytest.approx(0.425))


@pytest.mark.parametrize("extra", [0, 1])
def test_selection_is_equations_3_and_4(extra):
    q, visits, prior = np.array([0.9, 0.2]), np.array([3.0, 1.0]), np.array([0.25, 0.75])
    settings = SearchSettings(c_puct=2, epsilon=0.4, temperature=1, extra_visits=extra)
    n = 4 + extra
    weights = [math.exp(0.9 + 0.5 * math.sqrt(n / 4)), math.exp(0.2 + 1.5 * math.sqrt(n / 2))]
    uniform = 0.4 / (math.log(5) + 1)
    expected = [(1 - uniform) * weight / sum(weights) + uniform / 2 for weight in weights]
    assert selection_probabilities(q, visits, prior, settings) == pytest.approx(expected)


@pytest.mark.parametrize(("pooled", "share"), [(True, 1 / 2), (False, 1 / 5)])
def test_untried_steps_share_one_place_or_have_one_each(pooled, share):
    settings = SearchSettings(c_puct=0, epsilon=0, pool_untried=pooled)
    found = selection_probabilities(np.zeros(5), np.eye(5)[0], np.full(5, 0.2), settings)
    assert found[0] == pytest.approx(share)


def test_the_beam_keeps_the_best_states_and_the_best_steps_of_each():
    bandit = Bandit([0.1, 0.6, 0.3], depth=2)
    found = beam_search(Tree(bandit, bandit), SearchSettings(beam_states=3, beam_steps=2))
    assert sorted(map(arms, found)) == [[1, 1], [1, 2], [2, 1]]


def test_workers_return_results_in_order_and_pass_errors_on():
    assert list(parallel_map(lambda n: n * n, range(40))) == [n * n for n in range(40)]
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda n: 1 / n, range(5)))


def test_answering_drops_unlikely_states_that_training_keeps():
    bandit, settings = Bandit([1 - math.exp(-7), math.exp(-7)]), SearchSettings()
    assert sorted(map(arms, beam_search(Tree(bandit, bandit), settings))) == [[0], [1]]
    narrow = settings.answering(is_causal_lm=False)
    assert list(map(arms, beam_search(Tree(bandit, bandit), narrow))) == [[0]]
    assert narrow.answering(is_causal_lm=False) == narrow
    assert settings.answering(is_causal_lm=True) == settings


def test_a_step_budget_narrows_the_beam_once_it_is_spent():
    def found(budget):
        bandit = Bandit([0.5, *[0.07] * 7, 0.01], depth=2)
        settings = SearchSettings(ranking="steps", beam_margin=4.5, step_budget=budget)
        return [arms(plan) for plan in beam_search(Tree(bandit, bandit), settings)]

    whole, early, late = map(found, (0, 1000, 40))
    assert found("auto") == whole and whole[0] == early[0] == late[0] == [0, 0]
    assert len(late) == 5 < len(early) <= len(whole)


@pytest.mark.parametrize(("budget", "states"), [(1, 1), (29, 2), (40, 3), (0, 10)])
def test_a_depth_lists_no_more_states_than_the_budget_allows(budget, states):
    bandit = Bandit([0.1] * 10, depth=2)
    tree = Tree(bandit, bandit)
    beam_search(tree, SearchSettings(ranking="steps", step_budget=budget))
    assert sum(bool(child.legal_steps) for child in tree.root.children.values()) == states


def test_only_a_graph_of_many_relations_gets_a_budget_unasked():
    budgets = [SearchSettings().answering(False, many).step_budget for many in (False, True)]
    assert budgets == ["auto", 1500]
    assert SearchSettings(step_budget=0).answering(False, True).step_budget == 0


def test_a_cleared_tree_is_freed_without_the_cycle_collector():
    bandit = Bandit([0.5, 0.5], depth=3)
    gc.collect()
    with gc_paused():
        tree = Tree(bandit, bandit)
        beam_search(tree, SearchSettings())
        tree.clear()
        del tree
        assert gc.collect() == 0
