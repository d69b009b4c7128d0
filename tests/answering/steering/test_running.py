"""Plans from outside: an answer's own, random ones, and damaged ones."""

import copy
import json
import random
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from given_plans import COUNT, COUNTRIES, STOP, column, follow, keep, larger, names, start, steps
from plans.generated_tables import TablePlanner

import hoptrail
from hoptrail import InputError
from hoptrail.answering.steering import walking
from hoptrail.plans.execution import execute
from hoptrail.plans.records import steps_to_json
from hoptrail.plans.schema import steps_schema
from hoptrail.plans.steps import Step
from hoptrail.plans.tables.joins import join
from hoptrail.plans.tables.rows import rows_of

RESULT = ("answers", "columns", "rows", "complete", "notes", "plan", "wording", "label", "steps")
RESULT += ("evidence", "sparql", "sql")
DEMO = Path(hoptrail.__file__).parent / "demo"


def sent(answer):
    return json.loads(json.dumps(answer.to_json(), allow_nan=False))


def shop_questions(rng):
    openings = ["List the", "How many", "What is the average price of the", "Show name and age of"]
    subjects = ["customers", "products", "invoices", "customers that like Tea", "Ann Lee"]
    conditions = [
        "",
        "in France or Peru",
        "older than 1e3",
        "in March 2024",
        "per year",
        "by total",
    ]
    conditions += ["whose name contains 'erg'", "with the 2 largest totals", "between 2.5 and 11"]
    return [" ".join(map(rng.choice, (openings, subjects, conditions))) for _ in range(25)]


def test_an_answers_own_steps_give_the_same_answer(americas, shop):
    rng = random.Random(0)
    lines = rng.sample((DEMO / "train.jsonl").read_text(encoding="utf-8").splitlines(), 25)
    asked = [(americas, json.loads(line)["question"]) for line in lines]
    kinds = set()
    for engine, question in [*asked, *((shop, text) for text in shop_questions(rng))]:
        answer = sent(engine.ask(question))
        if answer["steps"]:
            again = sent(engine.run(answer["steps"]))
            assert [again[field] for field in RESULT] == [answer[field] for field in RESULT]
            kinds |= {step["step"] for step in answer["steps"]["plan"]}
        for other in answer["alternatives"]:
            again = sent(engine.run(other["steps"]))
            assert again["answers"][: len(other["answers"])] == other["answers"]
            assert (again["sparql"], again["label"]) == (other["sparql"], other["label"])
    assert kinds >= {"start", "follow", "keep", "column", "reduce"}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_a_random_plan_runs_and_a_damaged_one_runs_or_is_refused(shop, shop_graph):
    rng = random.Random(1)
    planner, outcomes = TablePlanner(rng, shop_graph), set()
    plans = (planner.plan() for _ in range(25))
    for plan in (x for x in plans if "missing" not in str(x) and "stranger" not in str(x)):
        given, rows = steps_to_json(plan), rows_of(shop_graph, plan, execute(shop_graph, plan), 999)
        answer = shop.run(given)
        assert answer.steps == given and "backwards" not in " ".join(
            [*answer.wording, answer.label]
        )
        assert len(answer.answers if answer.rows is None else answer.rows) == len(rows.rows)
        for _ in range(5):
            damaged = copy.deepcopy(given)
            (holder, key), (source, other) = (rng.choice([*places(damaged)]) for _ in range(2))
            holder[key] = rng.choice([None, [], {}, -1, 1e308, "x", copy.deepcopy(source[other])])
            try:
                outcomes.add(shop.run(damaged).status)
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"answered", "refused"}


def test_a_given_plan_says_so_and_keeps_its_own_exclusions(americas):
    there_and_back = start("Peru"), follow("borders"), follow("borders")
    answer = americas.run(steps(*there_and_back, STOP))
    assert (answer.source, answer.status) == ("given", "answered") and "Peru" in names(answer)
    without = steps(*there_and_back[:2], there_and_back[2] | {"exclude": 0}, STOP)
    assert names(americas.run(without)) == names(answer) - {"Peru"}


def nested(depth):
    plan = [COUNTRIES]
    for _ in range(depth):
        plan = [COUNTRIES, {"step": "combine", "operation": "or", "steps": plan}]
    return steps(*plan, STOP)


def tagged(**tags):
    return steps({"step": "start", "terms": [{"value": "x", **tags}]}, STOP)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([COUNTRIES, STOP], "not of version 1"),
        (steps(), "no whole plan"),
        (steps(COUNTRIES), "no whole plan"),
        (steps(COUNTRIES, column("area"), follow("capital"), STOP), "no whole plan"),
        (steps(COUNTRIES, {"step": "drop"}, STOP), r"plan\[1\]"),
        (steps(COUNTRIES, follow("area") | {"repeats": True}, STOP), r"plan\[1\].repeats"),
        (steps(COUNTRIES, follow("area") | {"exclude": 1}, STOP), "not before it"),
        (steps(COUNTRIES, larger(float("nan")), STOP), r"plan\[1\].quantity.low"),
        (steps(COUNTRIES, keep("area", "Peru") | {"test": ">"}, STOP), "step 2"),
        (steps(COUNTRIES, COUNT | {"reduction": "sum"}), "sum needs a path"),
        (steps(COUNTRIES, follow("population"), STOP), "population', which the graph lacks"),
        (steps(start("Atlantis"), STOP), "Atlantis', which the graph lacks"),
        (steps(start("\ud800"), STOP), "Unicode"),
        (tagged(language="en } UNION { ?s ?p ?o"), "language"),
        (tagged(datatype="a> } UNION { ?s ?p <b"), "datatype"),
        (steps(COUNTRIES, *[follow("borders")] * 64, STOP), "at most 64"),
        (steps(COUNTRIES, *nested(3)["plan"][1:2] * 12, STOP), "the limit is 64"),
        (nested(2000), "24 levels"),
        (steps({"step": "start", "terms": [{"id": "x"}] * 10**6}, STOP), "100,000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_plan_is_refused_with_its_cause(americas, given, cause):
    with pytest.raises(InputError, match=cause):
        americas.run(given)


def test_a_plan_is_stopped_at_the_limits_of_time_and_memory(americas, monkeypatch):
    same = np.zeros(100_000, np.int64)
    with pytest.raises(InputError, match="10,000,000,000 pairs"):
        join(same, same)
    monkeypatch.setattr(walking, "MAX_SECONDS", -1)
    with pytest.raises(InputError, match="took more than"):
        americas.run(steps(COUNTRIES, STOP))


def test_the_published_schema_is_the_one_that_is_checked():
    published = json.loads((Path(__file__).parents[3] / "docs/steps.schema.json").read_text())

    def fields(schema):
        return {name: set(part["properties"]) for name, part in schema["$defs"].items()}

    assert fields(published) == fields(steps_schema())
    kinds = published["properties"]["plan"]["items"]["discriminator"]["mapping"]
    assert set(kinds) == {kind.kind for kind in get_args(Step)}


def test_a_record_with_steps_is_run_as_given_and_a_bad_one_is_declined(americas):
    records = [
        {"question": "What is the capital of Peru?", "steps": steps(COUNTRIES, COUNT)},
        {"question": "Where?", "steps": steps(start("Atlantis"), STOP)},
    ]
    counted, bad = americas.ask_all(records)
    assert (counted.answers, counted.source) == (({"value": 35},), "given")
    assert bad.status == "no_answer" and "Atlantis" in bad.reason
