from types import SimpleNamespace

import family
import numpy as np
import pytest

import hoptrail
from hoptrail.diagnosis.analyses.agreement import edge_hit_rate, edges, edit_distance, error_kind
from hoptrail.diagnosis.analyses.certainty import (
    HopValues,
    delta_q_by_hop,
    gold_probability,
    hop_values,
)
from hoptrail.diagnosis.analyses.geometry import diversity, principal_plane, separability
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Follow, Keep, Reduce, Start, Stop, Top
from hoptrail.policy.protocol import StepScores
from hoptrail.search.tree import Tree

PERSON = family.UNSEEN[3]
START = Start((Node(PERSON),))
MOTHER, SPOUSE, BORN = (Follow(Hop(name)) for name in ("mother", "spouse", "born_in"))
CHILD = Follow(Hop("mother", "backward"))
OF_ASHMERE, OF_FERNBY = (Keep((Hop("born_in"),), "=", (Node(t),)) for t in ("Ashmere", "Fernby"))
EMPLOYED = Keep((Hop("works_for"),), "has")
MOST_CHILDREN = Top(Order((CHILD.hop,), "count"))


def plan(*steps):
    return START, *steps, Stop()


@pytest.fixture(scope="module")
def grammar(family_graph):
    return Grammar(family_graph)


@pytest.mark.parametrize(
    ("chosen", "gold", "rate", "distance"),
    [
        (plan(MOTHER, BORN), plan(MOTHER, BORN), 1, 0),
        (plan(SPOUSE, BORN), plan(MOTHER, BORN), 0.5, 1),
        (plan(BORN, MOTHER), plan(MOTHER, BORN), 1, 2),
        (plan(CHILD), plan(MOTHER), 0, 1),
        (plan(MOTHER, BORN), plan(MOTHER), 1, 1),
        (plan(CHILD), plan(CHILD, OF_ASHMERE), 0.5, 1),
        (plan(CHILD, OF_FERNBY), plan(CHILD, OF_ASHMERE), 1, 0),
        (plan(CHILD, EMPLOYED, OF_FERNBY), plan(CHILD, OF_FERNBY, EMPLOYED), 1, 0),
        (plan(CHILD, MOST_CHILDREN, EMPLOYED), plan(CHILD, EMPLOYED, MOST_CHILDREN), 1, 2),
        (plan(CHILD), (START, CHILD, Reduce("count")), 1, 1),
        ((), plan(MOTHER, BORN), 0, 3),
        (plan(MOTHER), plan(), None, 1),
    ],
)
def test_edge_hit_rate_and_edit_distance(grammar, chosen, gold, rate, distance):
    assert edge_hit_rate(grammar, chosen, gold) == rate
    assert edit_distance(grammar, chosen, gold) == distance


def test_a_relation_stored_both_ways_is_one_edge(tmp_path):
    (tmp_path / "g.txt").write_text("a|mother|b\nb|child|a\nc|mother|d\nd|child|c\n")
    mirrored = Grammar(hoptrail.open_graph(tmp_path / "g.txt"))
    assert edges(mirrored, plan(CHILD, Follow(Hop("child")))) == {Hop("child")}


@pytest.mark.parametrize(
    ("chosen", "kind"),
    [
        (plan(CHILD), "filter"),
        (plan(CHILD, OF_FERNBY), "filter"),
        (plan(CHILD, OF_ASHMERE, MOST_CHILDREN), "filter"),
        (plan(SPOUSE, OF_ASHMERE), "main_path"),
        (plan(SPOUSE), "main_path"),
        ((Start((Node("Fernby"),)), CHILD, OF_ASHMERE, Stop()), "main_path"),
        ((START, CHILD, OF_ASHMERE, Reduce("count")), "main_path"),
        ((), "main_path"),
    ],
)
def test_an_error_is_on_the_main_path_or_in_a_filter(grammar, chosen, kind):
    assert error_kind(grammar, chosen, plan(CHILD, OF_ASHMERE)) == kind


def test_separability_is_the_distance_between_over_that_within():
    first, second = np.array([[0.0, 0], [0, 3]]), np.array([[4.0, 0], [4, 3]])
    assert separability(first, second) == pytest.approx(((4 + 5) / 2) / 3)
    assert separability(10 * first + 7, 10 * second + 7) == pytest.approx(1.5)
    assert separability(*np.random.default_rng(0).normal(size=(2, 200, 8))) == pytest.approx(
        1, abs=0.01
    )


def test_separability_is_undefined_without_spread():
    assert separability(np.ones((3, 2)), np.zeros((3, 2))) is None
    assert separability(np.eye(2), np.ones((1, 2))) is None


def test_the_principal_plane_keeps_the_two_widest_directions():
    spans = np.diag([1.0, 9, 4])
    places = principal_plane(np.vstack([spans, -spans]) + 100)
    assert abs(places[:3]) == pytest.approx(np.array([[0, 0], [9, 0], [0, 4]]))
    assert principal_plane(np.ones((4, 1))).tolist() == [[0, 0]] * 4


def test_diversity_is_the_mean_cosine_distance():
    assert diversity(np.array([[1.0, 0], [5, 0], [0, 2]])) == pytest.approx(2 / 3)


def test_the_last_bin_holds_exactly_the_share_above_nine_tenths():
    found = gold_probability([0, 0.1, 0.35, 0.9, 0.9001, 1, 1 + 1e-9, 0.95])
    assert found["histogram"] == [2, 0, 0, 1, 0, 0, 0, 0, 1, 4]
    assert found["share_above_0_9"] == 0.5


def test_forks_compare_the_gold_relation_with_the_wrong_ones(family_graph, grammar):
    def score_steps(state, legal_steps):
        values = [{MOTHER: 0.9, SPOUSE: 0.5, BORN: 0.3}.get(o.step, 0.1) for o in legal_steps]
        return StepScores(np.zeros(len(legal_steps)), np.array(values))

    space = PlanSpace(grammar, PERSON, Linker(family_graph).link(PERSON, [PERSON]), "never")
    tree = Tree(space, SimpleNamespace(value=1.0, score_steps=score_steps))
    gold = tree.walk(plan(MOTHER, BORN))
    first, second = hop_values(tree, gold)
    others = sum(isinstance(o.step, Follow) for o in gold.path()[1].legal_steps) - 3
    assert first == pytest.approx((1, 0.9, (0.5 + 0.3 + 0.1 * others) / (others + 2), 0.5))
    assert (second.hop, second.right, second.rival) == (2, 0.3, 0.9)
    assert hop_values(tree, gold, equals=[tree.walk(plan(SPOUSE))])[0].rival == 0.3


def test_delta_q_is_averaged_by_hop():
    found = [
        HopValues(2, 0.25, 0.5, 0.75),
        HopValues(1, 1.0, 0.25, 0.5),
        HopValues(1, 0.5, 0.25, 0.25),
    ]
    rows = [
        (r["hop"], r["questions"], r["delta_q"], r["best_wrong"]) for r in delta_q_by_hop(found)
    ]
    assert rows == [(1, 2, 0.5, 0.375), (2, 1, -0.25, 0.75)]
