"""Diagnosis of plans that make tables, and of questions that have rows."""

from datetime import date

import pytest
from plans.shop import COUNT, COUNTRY, CUSTOMERS, INVOICES, ITSELF, TABLES, path, write_shop

from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.analyses.agreement import edit_distance, error_kind
from hoptrail.diagnosis.error_sampling import same_answers
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan
from hoptrail.diagnosis.inverse_questions import inverse_preferences
from hoptrail.diagnosis.pairs import Judge
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.summary import Diagnosis
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.ingest.importing import import_graph
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Column, Group, Keep, Sort, Stop
from hoptrail.plans.structure import structure, word_structure
from hoptrail.plans.tables.expressions import Aggregate, Ends
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.record import Question, first_column
from hoptrail.training.settings import Settings

PLANS = {name: (*steps, Stop()) for name, (steps, _) in TABLES.items()}
PER_COUNTRY = (CUSTOMERS, Group(COUNTRY), Column(COUNT), Stop())


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return import_graph([write_shop(folder)], folder / "graph")


def test_each_kind_of_table_has_its_own_structure_without_values(shop):
    grammar = Grammar(shop)
    assert len({structure(grammar, plan) for plan in PLANS.values()}) == len(PLANS)
    for plan in PLANS.values():
        said = structure(grammar, plan) + word_structure(shop, plan)
        assert not any(value in said for value in ("France", "BERG", "99", "60", "40")), said
        assert edit_distance(grammar, plan, plan) == 0


def test_another_column_is_an_error_of_the_main_path_and_another_order_is_not(shop):
    grammar, (*steps, column, stop) = Grammar(shop), PER_COUNTRY
    assert error_kind(grammar, (*steps, ITSELF, stop), PER_COUNTRY) == "main_path"
    assert error_kind(grammar, (*steps, Sort(COUNT), column, stop), PER_COUNTRY) == "filter"


def test_the_same_rows_by_other_steps_are_no_error(shop):
    def finished(*steps):
        return State(plan=(*steps, Stop()), result=execute(shop, (*steps, Stop())))

    invoices = path("<Invoice.customer")
    count = Aggregate("count", Ends(invoices))
    grouped = finished(INVOICES, Group(path("Invoice.customer")), Column(COUNT))
    buyers = CUSTOMERS, Keep(invoices, "has")
    assert same_answers(shop, finished(*buyers, Column(count), ITSELF), grouped)
    assert not same_answers(shop, finished(CUSTOMERS, ITSELF, Column(count)), grouped)
    rising = finished(*buyers, Sort(count), ITSELF, Column(count))
    assert same_answers(shop, rising, grouped) and not same_answers(shop, grouped, rising)


def test_an_inverse_question_is_written_for_a_table_and_keeps_its_day(shop):
    class Agreeable:
        shown = 2

        def write(self, requests):
            return [request.plan for request in requests]

        def classify(self, requests):
            return [int("group them" in request.sides[1].plan) for request in requests]

    asked = Question("q", "list the customers", today=date(2024, 4, 1))
    case = GoldExample(asked, StructuredPlan((CUSTOMERS, Stop()), "list", (), ""))
    judge = Judge(shop, [case], Agreeable(), DiagnosisSettings())
    (inverse,) = inverse_preferences(judge, [(case, StructuredPlan(PER_COUNTRY, "per", (), ""))], 0)
    assert "group them by country" in inverse.question.text
    assert (inverse.preferred, inverse.question.today) == (PER_COUNTRY, asked.today)


def test_a_wrong_table_is_reported_row_by_row(shop):
    settings = Settings()
    answerer = Answerer(
        shop, untrained_policy(settings.model_dump(), "cpu"), "back", settings.search
    )
    rows = (("France", 2), ("Peru", 1), ("Chile", 1))
    # The words ask for a list, so the table is no answer that any model would give.
    given = Question("given", "customers", first_column(rows), rows=rows)
    found = Question("found", "How many customers per country?", first_column(rows), rows=rows)
    diagnosis = Diagnosis(answerer, {given: PER_COUNTRY}, settings.dr2, "cpu")
    outcomes = list(Evaluator(answerer, observe=diagnosis.observer).run([given, found]))
    report = diagnosis.conclude([given, found], outcomes, lambda *_: None)
    assert report["gold_plans"] == {"given": 1, "searched": 1, "none": 0}
    wrong = next(entry for entry in report["wrong"] if entry["id"] == "given")
    assert (wrong["gold_answers"], wrong["gold_count"]) == (
        ["France | 2", "Peru | 1", "Chile | 1"],
        3,
    )
    assert "group them by country" in wrong["gold_plan"]
    assert any("group" in side["structure"] for pair in report["pairs"] for side in pair["sides"])
