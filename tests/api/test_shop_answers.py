"""Real answers on the shop: a table and its correction, the date, and readings."""

from datetime import date

import pytest
from plans import shop

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.linking.linker import Linker
from hoptrail.plans.steps import Column, Group, Sort, Stop
from hoptrail.questions.files import read_questions
from hoptrail.server import schemas

QUESTION = "What is the sum of the totals of invoices for each month, highest first?"
BY_MONTH = (shop.INVOICES, Group(shop.DAY, "year and month"))
PLAN = (*BY_MONTH, Sort(shop.REVENUE, descending=True), Column(shop.REVENUE), Stop())


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return hoptrail.Engine(shop.write_shop(tmp_path_factory.mktemp("shop")))


def test_a_picked_table_is_saved_with_its_rows_and_scores_as_right(engine, monkeypatch, tmp_path):
    """The untrained model would choose another plan, so this one alone is proposed."""
    space = Answerer.space
    monkeypatch.setattr(Answerer, "space", lambda self, q, link=False: space(self, q, link, PLAN))
    for module in ("answering.answerer", "api.corrections", "evaluation.evaluator"):
        monkeypatch.setattr(f"hoptrail.{module}.propose_plans", lambda tree, _: [tree.walk(PLAN)])
    answer, file = engine.ask(QUESTION), tmp_path / "said.jsonl"
    assert answer.column_kinds == ("date", "number")
    assert schemas.Answer.model_validate(answer.to_json()).notes
    record = engine.correct(QUESTION, file, sparql=answer.sparql)
    assert record["rows"] == [["2024-11", 40], ["2024-03", 15.5], ["2023-03", 10]]
    assert record["ordered"] and "today" not in record

    backwards = record | {"rows": record["rows"][::-1], "tags": ["backwards"]}
    scores = engine.evaluate([file, backwards], analyse=False)
    assert scores["execution_accuracy"] == 50
    assert scores["by_tag"]["backwards"]["f1"] == pytest.approx(90)


def test_a_question_about_last_month_is_asked_and_saved_with_its_date(
    engine, monkeypatch, tmp_path
):
    question, file = "How many invoices were there last month?", tmp_path / "said.jsonl"
    before = date.today()
    engine.correct(question, file, answers=[0])
    engine.correct(question, file, answers=[2], today="2024-04-15")
    first, second = read_questions(file)
    assert before <= first.today <= date.today() and second.today == date(2024, 4, 15)

    days, link = [], Linker.link
    monkeypatch.setenv("HOPTRAIL_WORKERS", "1")
    monkeypatch.setattr(Linker, "link", lambda *given: days.append(given[3]) or link(*given))
    engine.ask(question, today=date(2020, 1, 1))
    list(engine.ask_all([file, {"question": question}], today="2021-01-01"))
    assert days == [date(2020, 1, 1), first.today, second.today, date(2021, 1, 1)]


def test_a_respelled_name_is_reported(engine):
    assert engine.ask("What is the country of Eve Berg?").readings == ()
    (reading,) = engine.ask("What is the country of di Marcco?").readings
    assert (reading["read_as"], reading["how"]) == ("di Marco", "respelled")
    assert schemas.Reading.model_validate(reading).model_dump(exclude_unset=True) == reading
