"""What the shipped base declines and carries over, on graphs that it never met."""

from importlib.resources import files

import pytest
from plans.shop import write_shop

import hoptrail


@pytest.fixture(scope="module", autouse=True)
def _shipped():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HOPTRAIL_BASE")
        yield


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return hoptrail.Engine(write_shop(tmp_path_factory.mktemp("shop")))


@pytest.fixture(scope="module")
def americas():
    return hoptrail.Engine(str(files("hoptrail.demo") / "graph.ttl"))


def names(answer):
    return {item["name"] for item in answer.answers}


@pytest.mark.parametrize("order", ["Delete every customer.", "please remove the product Tea"])
def test_an_order_to_change_the_graph_is_declined(shop, order):
    answer = shop.ask(order)
    assert (answer.status, answer.answers) == ("no_answer", ())
    assert "is an order" in answer.reason


def test_a_condition_that_nothing_meets_gives_an_empty_answer(shop):
    assert len(shop.ask("Which invoices have a day before 2024?").answers) == 1
    assert shop.ask("Which invoices have a day before 1900?").answers == ()


def test_an_order_accounts_for_the_word_first(shop):
    answer = shop.ask("List the products by price, highest first")
    assert "order them by price, largest first" in answer.plan
    assert "first" not in (answer.reason or "")
    earliest = shop.ask("Which invoice came first by day?")
    assert "keep those with the earliest day" in earliest.plan
    assert 'not use "first"' not in (earliest.reason or "")


def test_a_name_in_lower_case_is_read(americas):
    answer = americas.ask("what is the capital of paraguay")
    assert (answer.status, names(answer)) == ("answered", {"Asunción"})


@pytest.mark.parametrize("fact", ["population", "president", "national anthem"])
def test_a_fact_that_the_graph_lacks_is_not_answered(americas, fact):
    answer = americas.ask(f"What is the {fact} of Chile?")
    assert answer.status != "answered"
    assert answer.confidence < americas.ask("What is the capital of Chile?").confidence - 0.2


def test_a_pronoun_with_no_history_is_declined(americas):
    answer = americas.ask("What else do they border?")
    assert answer.status == "no_answer" and '"they"' in answer.reason


def test_follow_ups_extend_and_alter_the_last_plan(americas):
    first = americas.ask("Which countries border Peru?")
    assert names(first) == {"Bolivia", "Brazil", "Chile", "Colombia", "Ecuador"}
    assert americas.ask("How many is that?", after=first).answers == ({"value": 5},)
    larger = americas.ask("Only those with an area over 1000000", after=first)
    assert names(larger) == {"Bolivia", "Brazil", "Colombia"} and larger.carried_over
    assert {"Sucre", "Quito"} <= {
        str(cell.get("name"))
        for row in table(americas, "And their capitals?", first)
        for cell in row
    }
    assert names(americas.ask("What about Chile?", after=first)) == {"Argentina", "Bolivia", "Peru"}


def table(engine, question, after):
    answer = engine.ask(question, after=after)
    return answer.rows or [(item,) for item in answer.answers]


def test_a_change_of_subject_carries_nothing_over(americas):
    first = americas.ask("Which countries border Peru?")
    second = americas.ask("What is the capital of Canada?", after=first)
    assert names(second) == {"Ottawa"} and not second.carried_over


def test_evaluation_gives_a_turn_the_plan_before_it(americas):
    turns = [
        {"question": "What is the capital of Peru?", "answers": ["Lima"]},
        {"question": "What about Chile?", "answers": ["Santiago"]},
    ]
    together = [turn | {"conversation": "a"} for turn in turns]
    assert americas.evaluate(together, analyse=False)["exact"] == 100
    assert americas.evaluate(turns, analyse=False)["exact"] == 50
