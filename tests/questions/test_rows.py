import random
from datetime import date
from itertools import permutations

import pytest

from hoptrail.errors import InputError
from hoptrail.graph.terms import Node
from hoptrail.questions.fields import question_from_json, question_to_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.rows import same_rows, table_f1

PEOPLE = [["Ann", 31], ["Bo", 45], ["Cy", None]]


def gold(rows, **fields):
    return question_from_json({"question": "?", "rows": rows, **fields})


def test_a_table_gives_its_first_column_as_answers_and_is_written_back():
    rows = [[{"id": "n1"}, 1], [None, 2], ["Bo", 3], ["Bo", None]]
    question = gold(rows, alt_rows=[[["Cy", 1]]], ordered=True, sql="SELECT 1", today="2024-02-29")
    assert (question.answers, question.alt_answers) == ((Node("n1"), "Bo"), (("Cy",),))
    assert question.today == date(2024, 2, 29)
    assert question_from_json(question_to_json(question)) == question
    assert gold(rows, answers=["x"]).answers == ("x",)
    assert gold([]).answers == ()
    assert gold(None, sql="SELECT 1").is_labelled and not gold(None, sql=" ").is_labelled


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"rows": ["Ann"]}, "each row as a list"),
        ({"rows": [[]]}, "each row as a list"),
        ({"rows": [[1, 2], [3]]}, 'row 2 of "rows"'),
        ({"rows": [[[1]]]}, "Give cells"),
        ({"rows": [[1]], "alt_rows": [[1]]}, '"alt_rows" holds'),
        ({"alt_rows": [[[1]]]}, 'no "rows"'),
        ({"ordered": "no"}, "true or false"),
        ({"today": "31/03/2024"}, "2024-03-31"),
        ({"sql": 3}, '"sql" holds'),
    ],
)
def test_a_bad_field_says_why(fields, cause):
    with pytest.raises(InputError, match=cause):
        question_from_json({"question": "?", **fields})


def test_a_csv_file_holds_rows_as_json(tmp_path):
    (path := tmp_path / "q.csv").write_text(
        'question,SQL,rows,ordered,today\nWho?,,"[[""Ann"", 31]]",TRUE,2024-03-31\n?,SELECT 1,7,,'
    )
    first, second = read_questions(path)
    assert (first.rows, first.ordered, first.today) == ((("Ann", 31),), True, date(2024, 3, 31))
    assert (second.rows, second.ordered, second.sql) == (None, False, "SELECT 1")


@pytest.mark.parametrize(
    ("cell", "expected", "same"),
    [
        ({"id": "n1", "name": " ANN "}, "Ann", True),
        ({"id": "n1", "name": "Ann"}, {"id": "n1"}, True),
        ({"id": "n2", "name": "Ann"}, {"id": "n1"}, False),
        ({"id": "n1", "name": "7"}, 7, True),
        ({"id": "7", "name": "Ann"}, 7, False),
        ({"id": "n1", "name": "Ann"}, "n1", True),
        ({"value": "a_b"}, "a b", False),
        ({"value": "31.00"}, 31, True),
        ({"value": 2 / 3}, "0.66667", True),
        ({"value": 2 / 3}, 0.667, False),
        (2.03125 + 1e-15, 2.03125, True),
        ("007", 7, False),
        (True, "yes", True),
        ("true", True, True),
        (True, 1, False),
        (None, None, True),
        (None, 0, False),
        ({"value": 0}, 0, True),
    ],
)
def test_what_cells_are_the_same(cell, expected, same):
    assert same_rows([[cell]], gold([[expected]])) == same


def test_f1_falls_with_wrong_rows_columns_and_order():
    question = gold(PEOPLE)
    assert table_f1([row[::-1] for row in PEOPLE[::-1] * 2], question) == 1
    assert table_f1(PEOPLE[:2], question) == pytest.approx(0.8)
    assert table_f1([row[:1] for row in PEOPLE], question) == pytest.approx(2 / 3)
    assert table_f1([[*row, "x"] for row in PEOPLE], question) == pytest.approx(0.8)
    assert table_f1([["Ann", 45], ["Bo", None], ["Cy", 31]], question) == pytest.approx(0.5)
    assert table_f1(PEOPLE[::-1], gold(PEOPLE, ordered=True)) == pytest.approx(0.9)
    assert table_f1(PEOPLE, gold(PEOPLE[:1], alt_rows=[PEOPLE])) == 1
    assert table_f1([], question) == table_f1(PEOPLE, gold([])) == 0
    assert table_f1([], gold([])) == 1


def test_rows_are_the_same_exactly_where_some_order_of_columns_makes_them_so():
    rng, found = random.Random(0), []
    for _ in range(1000):
        width, ordered = rng.randint(1, 4), rng.random() < 0.3
        rows = [rng.choices([0, 1], k=width) for _ in range(rng.randint(1, 5))]
        columns = rng.sample([list(column) for column in zip(*rows, strict=True)], width)
        if rng.random() < 0.6:
            rng.shuffle(columns[0])
        shape = list if ordered else set
        wanted = shape(dict.fromkeys(map(tuple, rows)))
        same = any(
            shape(dict.fromkeys(zip(*order, strict=True))) == wanted
            for order in permutations(columns)
        )
        given, question = list(zip(*columns, strict=True)), gold(rows, ordered=ordered)
        assert same_rows(given, question) == same == (table_f1(given, question) == 1)
        found.append(same)
    assert 100 < sum(found) < 900


def test_many_columns_that_look_alike_are_matched():
    def rings(*sizes):
        starts = [(sum(sizes[:at]), size) for at, size in enumerate(sizes)]
        pairs = [(start + i, start + (i + 1) % n) for start, n in starts for i in range(n)]
        return [[int(column in pair) for column in range(sum(sizes))] for pair in pairs]

    order = random.Random(0).sample(range(20), 20)
    assert same_rows([[row[at] for at in order] for row in rings(20)], gold(rings(20)))
    assert not same_rows(rings(10, 10), gold(rings(20)))
    assert not same_rows([[0] * 30, [1] * 29 + [0]], gold([[0] * 30, [1] * 30]))
