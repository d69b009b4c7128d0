import random

import pytest

from hoptrail.evaluation.matching import predicted_from_json
from hoptrail.evaluation.metrics import QuestionScore, score_answers, summarise
from hoptrail.graph.terms import Node
from hoptrail.questions.record import Question


def score(items, *accepted, aliases=None):
    question = Question("q", "?", tuple(accepted[0]), tuple(map(tuple, accepted[1:])))
    predicted = None if items is None else [predicted_from_json(item) for item in items]
    return score_answers(predicted, question, aliases)


@pytest.mark.parametrize(
    ("predicted", "gold", "same"),
    [
        ({"id": "n1", "name": "Michael_Mann"}, "michael mann", True),
        ({"id": "n1", "name": "Jose\u0301"}, "JOSÉ", True),
        ({"id": "n1", "name": None}, "n1", True),
        ({"id": "n1", "name": None}, "N1", False),
        ({"id": "n1", "name": "Ann"}, Node("n1"), True),
        ({"id": "n1", "name": "n2"}, Node("n2"), False),
        ("n1", Node("n1"), True),
        ({"id": "7", "name": "Ann"}, 7.0, False),
        ({"id": "n1", "name": "1984"}, 1984.0, True),
        ({"value": "37"}, 37.0, True),
        ({"value": 37}, "37.0", True),
        ({"value": "1.5E3"}, 1500.0, True),
        ({"value": 1 / 3}, 0.3333, True),
        ({"value": 1 / 3}, 0.333, False),
        ({"value": "02134"}, "2134", False),
        ({"value": "12345678901234567890"}, "12345678901234567891", False),
        ({"value": "NaN"}, "nan", True),
        ({"value": True}, "Yes", True),
        ("no", False, True),
        ({"value": True}, False, False),
        ({"value": True}, 1.0, False),
        ({"value": 0}, False, False),
        ({"value": 0}, 0.0, True),
    ],
)
def test_what_matches(predicted, gold, same):
    assert score([predicted], [gold]).exact == same


def test_each_metric_of_a_partly_right_answer():
    result = score(["x", "a", "A", "y", "b"], ["a", "b", "c"])
    assert (result.precision, result.recall, result.f1) == pytest.approx((1 / 2, 2 / 3, 4 / 7))
    assert (result.exact, result.hits_at_1, result.hits) == (0, 0, 1)


def test_a_name_matches_every_node_that_bears_it():
    nodes = [{"id": "1", "name": "Ann"}, {"id": "2", "name": "ann"}, {"id": "3", "name": "Bo"}]
    result = score(nodes, ["Ann", "ANN"])
    assert (result.precision, result.recall) == pytest.approx((2 / 3, 1))


def test_an_alias_counts_as_a_name():
    node = [{"id": "us", "name": "United States"}]
    assert score(node, ["usa"]).f1 == 0
    assert score(node, ["usa"], aliases={"us": ["USA"]}.__getitem__).f1 == 1


def test_none_is_an_answer_and_declining_is_not():
    assert score([], []) == score([], ["a"], []) == QuestionScore(*[1.0] * 9)
    assert score(None, []) == score([], ["a"]) == score(["a"], []) == QuestionScore()


def test_the_best_accepted_set_counts():
    result = score(["a", "b", "c"], ["a", "x", "y"], ["b", "c"])
    assert (result.f1, result.recall, result.hits_at_1) == pytest.approx((0.8, 1, 1))


def test_the_substring_rule_is_looser_and_has_no_cap():
    result = score(["The U.S. Virgin Islands"], ["us", "Virgin Islands"])
    assert (result.f1, result.substring_hit) == (0, 1)
    assert result.substring_f1 == pytest.approx(4 / 3)
    assert score([10], [1.0]).substring_hit == 0


def test_the_summary_gives_percentages():
    scores = [score(["b", "c"], ["b"]), score(["b"], ["b", "c"]), score(None, ["b"])]
    assert summarise(scores) == pytest.approx(
        {
            "questions": 3,
            "f1": 400 / 9,
            "exact": 0,
            "hits_at_1": 200 / 3,
            "hits": 200 / 3,
            "execution_accuracy": 0,
            "f1_of_means": 50,
            "precision": 50,
            "recall": 50,
            "substring_hit": 200 / 3,
            "substring_f1": 400 / 9,
        }
    )
    assert set(summarise([]).values()) == {0}


def test_scores_equal_plain_set_arithmetic():
    rng = random.Random(0)
    scores = []
    for _ in range(300):
        predicted, gold = (rng.choices("pqrstu", k=rng.randint(1, 6)) for _ in range(2))
        scores.append(result := score(predicted, gold))
        shared = set(predicted) & set(gold)
        assert result.f1 == pytest.approx(2 * len(shared) / (len(set(predicted)) + len(set(gold))))
        assert result.exact == (set(predicted) == set(gold))
        assert (result.hits_at_1, result.hits) == (predicted[0] in gold, bool(shared))
    assert summarise(scores)["f1_of_means"] >= summarise(scores)["f1"]


def test_large_sets_are_scored():
    predicted = [{"id": f"n{number}", "name": None} for number in range(20_000)]
    assert score(predicted, [Node(f"n{number}") for number in range(10_000, 30_000)]).f1 == 0.5
