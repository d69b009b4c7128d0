"""Booleans, durations and long numbers: in plans, in their SPARQL, and in questions."""

import pyoxigraph
import pytest
from graph.imported import import_files
from xsd_values import AS_SPELLED, CASES, EX, TURTLE, answer

import hoptrail
from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Hop, Literal, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.parts.fields import read_quantity, write_quantity
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.steps import Column, Start, Stop
from hoptrail.plans.tables.expressions import Aggregate, Ends
from hoptrail.plans.tables.rows import rows_of


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    file = tmp_path_factory.mktemp("xsd") / "jobs.ttl"
    file.write_text(TURTLE)
    return hoptrail.open_graph(file)


@pytest.fixture(scope="module")
def store(graph, tmp_path_factory):
    file, store = tmp_path_factory.mktemp("xsd") / "jobs.nt", pyoxigraph.Store()
    hoptrail.export_graph(graph, file)
    store.load(path=file, format=pyoxigraph.RdfFormat.N_TRIPLES)
    return store


@pytest.mark.parametrize(("plan", "expected"), CASES + AS_SPELLED)
def test_a_plan_and_its_sparql_give_the_right_answer(graph, store, plan, expected):
    assert answer(graph, plan) == expected
    found = {row[0].value.removeprefix(EX) for row in store.query(to_sparql(graph, plan))}
    assert found == expected if isinstance(expected, set) else [*map(float, found)] == [expected]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("P1DT2H", 93_600),
        ("-PT30M", -1800),
        ("PT0.5S", 0.5),
        ("P2W", 1_209_600),
        ("P1Y", 31_556_952),
        ("P12M", 31_556_952),
        ("P1DT-1H", 82_800),
        *((text, None) for text in ("P", "PT", "P1", "P1DT", "P1H", "P2Y12", "PT1D", "p1d")),
    ],
)
def test_a_duration_is_its_seconds(text, seconds):
    assert parse_value(Literal(text)) == (None if seconds is None else ("duration", seconds))


@pytest.mark.parametrize(
    ("text", "datatype", "digits"),
    [
        ("9,007,199,254,740,993", "", "9007199254740993"),
        ("1234567890123456.5", XSD + "decimal", "1234567890123456.5"),
        ("12345678901234.56789", "", "12345678901234.56789"),
        ("32.380000000000003", "", ""),
        ("9007199254740993", XSD + "double", ""),
        ("1.50000000000000000000", XSD + "decimal", ""),
    ],
)
def test_only_digits_that_a_double_would_lose_are_kept(text, datatype, digits):
    assert long_digits(Literal(text, datatype)) == digits


@pytest.mark.parametrize(
    ("words", "minutes"),
    [
        ("2 hours", 120),
        ("two hours and 30 minutes", 150),
        ("1h 57min", 117),
        ("an hour and a half", 90),
        ("half a day", 720),
        ("1.5 hrs", 90),
        ("PT2H", 120),
    ],
)
def test_a_question_may_state_a_duration(graph, words, minutes):
    mentions = Linker(graph).link(f"Which jobs take longer than {words}?")
    stated = [m.quantity for m in mentions if m.quantity and m.quantity.kind == "duration"]
    assert [(quantity.low, quantity.text) for quantity in stated] == [(60 * minutes, words)]


def test_a_graph_without_durations_reads_none(family_graph):
    mentions = Linker(family_graph).link("Who is older than 30 years?")
    assert {mention.quantity.kind for mention in mentions if mention.quantity} == {"number"}


def test_a_long_number_in_a_question_keeps_its_digits(graph):
    mentions = Linker(graph).link("Which job has the serial 9007199254740993?")
    (mention,) = (mention for mention in mentions if mention.quantity)
    assert [term.text for term in mention.terms] == ["9007199254740993"]
    assert read_quantity(write_quantity(mention.quantity)) == mention.quantity


def test_a_largest_value_in_a_table_is_told_from_one_that_doubles_round_alike(tmp_path):
    lines = "".join(f"<urn:x:a> <urn:x:serial> {2**53 + n} .\n" for n in (0, 1))
    graph = import_files(tmp_path, {"serials.ttl": lines})
    largest = Aggregate("maximum", Ends((Hop("urn:x:serial"),), "number"))
    plan = (Start((Node("urn:x:a"),)), Column(largest), Stop())
    ((cell,),) = rows_of(graph, plan, execute(graph, plan), 9).rows
    assert cell.text == str(2**53 + 1)
