"""A table's fields, its data frame and its card in a notebook."""

import json
from dataclasses import replace

import pandas
from table_answers import COLUMNS, MARKUP, SALES

import hoptrail
from hoptrail.answering.answer import Answer
from hoptrail.answering.cells import table_fields
from hoptrail.graph.terms import Hop, Node
from hoptrail.server import schemas

XSD = "http://www.w3.org/2001/XMLSchema#"
FACTS = f"""
@prefix : <urn:x:> .
:ann :size "1,200"; :born "1990-03-24"^^<{XSD}date>; :ran "PT90S"^^<{XSD}duration>; :code "007";
    :serial 9007199254740993; :score 1 .
:bo :size "7.5"; :code "x"; :score 2 .
:cy :score "unknown" .
"""


def test_a_tables_fields_and_frame_follow_the_graphs_values(tmp_path):
    (tmp_path / "g.ttl").write_text(FACTS)
    graph = hoptrail.open_graph(tmp_path / "g.ttl")
    relations = ("size", "born", "ran", "code", "serial", "score")

    def row(node):
        ends = (graph.follow(graph.select([node]), Hop(f"urn:x:{r}")) for r in relations)
        return (node, *(next(iter(graph.members(end, 1).items), None) for end in ends), 2.0)

    rows = [row(Node(f"urn:x:{name}")) for name in ("ann", "bo", "cy", "bo")]
    fields = table_fields(graph, ("who", *relations, "size"), rows)
    answer = Answer(id="1", question="?", status="answered", **fields)
    assert [item["name"] for item in answer.answers] == ["ann", "bo", "cy"]
    assert answer.rows[1][1:3] == ({"value": "7.5"}, None)
    assert answer.column_kinds[:5] == ("text", "number", "date", "duration", "text")
    assert answer.numeric[:2] == (None, (1200, 7.5, None, 7.5))
    assert json.loads(json.dumps(answer.to_json())) == answer.to_json()

    frame = answer.to_frame(table=True)
    assert list(frame.columns) == ["who", *relations, "size"]
    born, ran = pandas.Timestamp("1990-03-24"), pandas.Timedelta(seconds=90)
    assert list(frame.iloc[0]) == ["ann", 1200, born, ran, "007", 9007199254740993, 1, 2]
    assert [dtype.kind for dtype in frame.dtypes] == list("OfMmOiOi")
    assert list(frame["score"]) == [1, 2, "unknown", 2]
    assert frame.iloc[2, 1:6].isna().all()


def test_the_default_frame_keeps_its_columns_and_any_answer_has_a_table():
    assert list(SALES.to_frame().columns) == ["id", "name", "value"]
    assert SALES.to_frame(table=True).attrs["notes"] == list(SALES.notes)
    plain = replace(SALES, columns=None, rows=None).to_frame(table=True)
    assert plain.to_dict("list") == {"answer": ["Peru", "=1+1", MARKUP]}
    empty = replace(SALES, rows=(), numeric=(None, (), (), ())).to_frame(table=True)
    assert (tuple(empty.columns), len(empty)) == (COLUMNS, 0)


def test_the_http_schema_describes_every_field():
    sent = SALES.to_json()
    described = schemas.Answer.model_validate(sent).model_dump(exclude_unset=True)
    assert described == sent


def test_a_notebook_shows_the_table_with_what_to_know_of_it():
    card = replace(SALES, columns=(MARKUP, *COLUMNS[1:]))._repr_html_()
    assert "<img" not in card and card.count("<tr>") == 5
    for words in (
        ">9.5<",
        ">100.0<",
        "cut at 4 rows",
        "read as Peru",
        "by zero",
        ">SQL<",
        "Peru | ",
    ):
        assert words in card
    wide = replace(SALES, columns=("c",) * 99, rows=(({"value": "x" * 999},) * 99,) * 999)
    card = replace(wide, column_kinds=None)._repr_html_()
    assert "20 of 999 rows and 20 of 99 columns" in card and len(card) < 80_000
