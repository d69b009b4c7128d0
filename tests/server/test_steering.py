"""Steering over HTTP, with two workers that share nothing but the corrections file."""

from pathlib import Path

import pytest
from given_plans import STOP, follow, larger, start, steps
from server.served import serving

import hoptrail
from hoptrail.server import schemas, steering

QUESTION = "What is the capital of Peru?"
CAPITAL = steps(start("Peru"), follow("capital"), STOP)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("served"), Path(hoptrail.__file__).parent / "demo"
    flags = "--workers", 2, "--corrections", folder / "said.jsonl", "--apply-corrections"
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HOPTRAIL_BASE")
        with serving(folder, graph / "graph.ttl", *flags) as server:
            yield server


def test_a_plan_is_edited_saved_and_then_holds(served):
    asked = {"question": QUESTION, "steps": served.ask(QUESTION).json()["steps"]}
    assert asked["steps"] == CAPITAL
    place = {"at": 1, "replace": True, "search": "currency"}
    listed = served.post("/v1/next_steps", json=asked | place).json()
    offer = steering.Offers(**listed).offers[0]
    edit = {"action": "replace", "at": offer.at, "step": offer.step}
    edited = served.post("/v1/edit", json=asked | edit).json()
    assert schemas.Answer(**edited).model_dump().keys() - {"reason"} == edited.keys()
    assert edited == served.post("/v1/run", json=asked | {"steps": offer.steps}).json()
    assert edited["label"] == "currency of Peru"

    assert served.post("/v1/corrections", json=asked | {"steps": offer.steps}).json()["applied"]
    batch = served.post("/v1/ask/batch", json={"questions": [{"question": QUESTION}] * 4}).json()
    assert {(x["source"], x["label"]) for x in batch["answers"]} == {
        ("correction", edited["label"])
    }


def test_a_number_picks_a_choice_of_the_last_turn(served):
    asked = served.ask("What is the capital of the Dominican?").json()
    history = [{"question": asked["question"], "steps": asked["steps"]}]
    assert served.ask("2", history=history).json()["steps"] == asked["choices"][1]["steps"]


def deep(levels):
    return {"version": 1, "plan": [deep(levels - 1)] if levels else []}


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("run", {}, '"steps" is missing'),
        ("run", {"steps": steps(start("Atlantis"), STOP)}, "Atlantis"),
        ("run", {"steps": deep(200)}, "levels"),
        ("run", {"steps": steps(start("Peru"), larger("5"), STOP)}, "plan[1].quantity.low"),
        ("next_steps", {"steps": CAPITAL, "at": 9}, "no position 9"),
        ("next_steps", {"limit": 51}, '"limit"'),
        ("edit", {"steps": CAPITAL, "action": "set", "at": 0, "value": []}, '"value" cannot'),
        ("ask", {"question": "And?", "history": [{"steps": deep(200)}]}, "levels"),
        ("ask", {"question": "And?", "history": [{}] * 101}, '"history"'),
    ],
)
def test_a_bad_request_gets_its_cause(served, route, body, cause):
    reply = served.post(f"/v1/{route}", json=body)
    assert reply.status_code == 422 and cause in reply.json()["detail"]


def test_the_schema_is_served(served):
    assert served.get("/v1/steps/schema").json()["required"] == ["version", "plan"]
