"""Plans in English."""

import pytest
from plans.shop import TABLES

from hoptrail.english.relation_words import in_number, predicate
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.steps import Column, Follow, Keep, Reduce, Start, Stop
from hoptrail.plans.tables.expressions import Aggregate, Ends

ANN, BUYS = (Node("Customer/1"),), Hop("Invoice.customer", "backward")
CUSTOMERS = Start((Node("Customer"),), instances=True)


@pytest.mark.parametrize(
    ("words", "kind", "plural"),
    [
        ("capital", "noun", "capital"),
        ("place of birth", "noun", "place of birth"),
        ("has part", "noun", "part"),
        ("borders", "verb", "border"),
        ("supplies", "verb", "supply"),
        ("reports to", "verb", "report to"),
        ("wrote", "verb", "wrote"),
        ("directed by", "state", "directed by"),
        ("is member of", "state", "member of"),
        ("born in", "state", "born in"),
    ],
)
def test_a_relations_words_are_told_apart(words, kind, plural):
    found = predicate(words, False)
    assert (found.kind, found.plural) == (kind, plural)


@pytest.mark.parametrize(
    ("one", "many"),
    [("customer", "customers"), ("country of origin", "countries of origin"), ("class", "classes")],
)
def test_a_noun_takes_either_number_from_either(one, many):
    assert {in_number(noun, False) for noun in (one, many)} == {one}
    assert {in_number(noun, True) for noun in (one, many)} == {many}


@pytest.mark.parametrize(
    ("plan", "last_line", "label"),
    [
        ((Start(ANN), Follow(Hop("Customer.age"))), "go to the age of Ann Lee", "age of Ann Lee"),
        (
            (CUSTOMERS, Follow(BUYS)),
            "go to the invoices that have them as customer",
            "invoices whose customer is one of the customers",
        ),
        (
            (CUSTOMERS, Keep((BUYS,), "has not")),
            "keep those that are the customer of no invoice",
            "customers that are the customer of no invoice",
        ),
        (
            (Start(ANN), Follow(BUYS), Reduce("average", (Hop("Invoice.total"),))),
            "average their total",
            "average total of the invoices whose customer is Ann Lee",
        ),
    ],
)
def test_a_step_and_its_plans_result_read_as_english(shop, plan, last_line, label):
    phrasing = Phrasing(Grammar(shop))
    assert (phrasing.lines(plan)[-1].lower(), phrasing.label(plan).lower()) == (
        last_line.lower(),
        label.lower(),
    )


def test_no_line_label_or_heading_has_the_notation_of_a_path(shop):
    phrasing = Phrasing(Grammar(shop))
    counted = CUSTOMERS, Column(Aggregate("count", Ends((BUYS,)))), Stop()
    assert (
        phrasing.headings(counted, execute(shop, counted).layout)[0].lower() == "number of invoices"
    )
    for plan, *_ in TABLES.values():
        text = " ".join([*phrasing.lines(plan), phrasing.label(plan)])
        assert "backwards" not in text and "→" not in text
