"""What the release made for a folder of related tables works with that folder, and with its import.

The description, the model and the corrections use the release's ids for nodes, relations and types.
Nothing here asks about `support_rep_id`, which the release linked to the wrong table.
"""

import json
import shutil

import pytest
from released.stored import FIXTURES, changed_answers, differences, recorded, unpack

import hoptrail
from hoptrail.graph.former_names import current_terms
from hoptrail.graph.terms import Node

SHOP = recorded("shop")
JUNCTION = "follow order backwards"  # the step to a row of the junction table
BRIEF = {"rounds": 1, "epochs": 1, "fewest_updates": 1, "training_beam": 1, "simulations": 0}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = unpack(tmp_path_factory.mktemp("shop"), "shop")
    shutil.copytree(FIXTURES / "shop", folder / "shop")
    return folder


@pytest.fixture(scope="module", params=["folder", "import"])
def graph(request, shop):
    if request.param == "folder":
        return hoptrail.open_graph(shop / "shop", FIXTURES / "shop.toml")
    return hoptrail.open_graph(shop / "shop-graph")  # which keeps that description


def with_current_ids(graph, record):
    """Return a record of the release, with the ids that a new import gives the same nodes."""

    def current(item):
        if not (isinstance(item, dict) and "id" in item):
            return item
        (node,) = current_terms(graph, Node(item["id"]))
        assert node.id != item["id"]
        return item | {"id": node.id}

    lists = record.keys() & {"answers", "entities"}
    return record | {key: list(map(current, record[key])) for key in lists}


def run_query(engine, question, sparql):
    """Return the answers of a query, as a correction stores them."""
    return engine.correct(question, file=None, sparql=sparql)["answers"]


def test_the_description_finds_its_relations_and_types(graph):
    summary = hoptrail.info(graph)
    relations = {relation["words"]: relation for relation in summary["relation_details"]}
    assert {"reports to", "town", "postcode", "made by"} <= relations.keys()
    assert relations["reports to"]["hierarchy"] and relations["first name"]["hidden"]
    assert relations["postcode"]["synonyms"] == ["zip code"]
    types = {entry["name"]: entry["instances"] for entry in summary["type_details"]}
    assert types["client"] == 10
    if graph.schema.mapping:  # a new import makes the junction table a relation
        junction = graph.schema.relations["order_products"]
        assert (junction.synonyms, junction.triples) == (("order line",), 17)
    else:
        assert types["order line"] == 17
    assert hoptrail.link(graph, "shopper")[0]["matches"][0]["name"] == "client"


def test_the_description_can_be_given_to_the_import_again(shop):
    graph = shop / "shop-graph"
    assert hoptrail.info(graph, FIXTURES / "shop.toml") == hoptrail.info(graph)


def test_the_model_gives_the_same_answers_on_its_import(shop, runtime):
    engine = hoptrail.Engine(shop / "shop-graph", shop / "shop-model")
    assert changed_answers(engine, SHOP["answers"], runtime) == []


def test_the_model_gives_the_same_answers_on_a_new_import(shop, runtime):
    """Its ids are new, and so are its keys' relations, which take a share of the confidence."""
    graph = hoptrail.open_graph(shop / "shop", FIXTURES / "shop.toml")
    engine = hoptrail.Engine(graph, shop / "shop-model")
    for old in SHOP["answers"]:
        question, expected = old["question"], with_current_ids(graph, old)
        new = engine.ask(question).to_json()
        for key in ("confidence", "alternatives", "sparql", "evidence"):
            del expected[key]
        if JUNCTION in old["plan"]:  # one step now, which the model never saw
            expected["plan"] = [step for step in old["plan"] if step != JUNCTION]
            assert new["status"] in (expected.pop("status"), "unsure")
        else:
            assert len(new["evidence"]) == len(old["evidence"])
        assert differences(expected, new, path=question) == []
        assert run_query(engine, question, new["sparql"]) == run_query(
            engine, question, old["sparql"]
        )


def test_the_model_scores_no_more_than_a_point_lower_on_its_own_questions(graph, shop):
    engine = hoptrail.Engine(graph, shop / "shop-model")
    scores = engine.evaluate(shop / "shop-questions.jsonl", analyse=False)
    assert scores["f1"] >= SHOP["f1"]["onnx"] - 1


def test_the_ids_and_queries_of_the_corrections_mean_what_they_did(graph, shop):
    lines = (shop / "shop-corrections.jsonl").read_text(encoding="utf-8").splitlines()
    records, engine = list(map(json.loads, lines)), hoptrail.Engine(graph, shop / "shop-model")
    scores = engine.evaluate(records, analyse=False)
    assert scores["f1"] >= SHOP["corrections_f1"]["onnx"] - 1e-6

    queries = [{"question": x["question"], "sparql": x["sparql"]} for x in records if "sparql" in x]
    assert len(queries) >= 3 and engine.evaluate(queries, analyse=False)["exact"] == 100
    for call, record in zip(SHOP["corrections"], records, strict=True):
        del record["correction_format"]
        new = engine.correct(file=None, **call)
        if graph.schema.mapping and "sparql" in call:  # a reading is saved with today's ids
            record = with_current_ids(graph, record) | {"sparql": new["sparql"]}
            assert run_query(engine, call["question"], new["sparql"]) == record["answers"]
        assert differences(record, new) == []


def test_the_model_trains_on_from_the_corrections(graph, shop, tmp_path):
    file, model = shop / "shop-corrections.jsonl", shop / "shop-model"
    report = hoptrail.train(graph, file, tmp_path, from_model=model, config=BRIEF)
    assert report.searched == len(SHOP["corrections"]) and report.unsolved == ()
    assert report.history[0]["questions"] > 50  # its old questions are rehearsed
