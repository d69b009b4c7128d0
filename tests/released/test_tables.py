"""What the release made for a folder of related tables works with that folder, and with its import.

The description, the model and the corrections use the release's ids for nodes, relations and types.
Nothing here asks about `support_rep_id`, which the release linked to the wrong table.
"""

import json
import shutil

import pytest
from released.stored import FIXTURES, changed_answers, differences, recorded, unpack

import hoptrail

SHOP = recorded("shop")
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


def test_the_description_finds_its_relations_and_types(graph):
    summary = hoptrail.info(graph)
    relations = {relation["words"]: relation for relation in summary["relation_details"]}
    assert {"reports to", "town", "postcode", "made by"} <= relations.keys()
    assert relations["reports to"]["hierarchy"] and relations["first name"]["hidden"]
    assert relations["postcode"]["synonyms"] == ["zip code"]
    types = {entry["name"]: entry["instances"] for entry in summary["type_details"]}
    assert (types["client"], types["order line"]) == (10, 17)
    assert hoptrail.link(graph, "shopper")[0]["matches"][0]["name"] == "client"


def test_the_description_can_be_given_to_the_import_again(shop):
    graph = shop / "shop-graph"
    assert hoptrail.info(graph, FIXTURES / "shop.toml") == hoptrail.info(graph)


def test_the_model_gives_the_same_answers(graph, shop, runtime):
    engine = hoptrail.Engine(graph, shop / "shop-model")
    assert changed_answers(engine, SHOP["answers"], runtime) == []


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
        assert differences(record, engine.correct(file=None, **call)) == []


def test_the_model_trains_on_from_the_corrections(graph, shop, tmp_path):
    file, model = shop / "shop-corrections.jsonl", shop / "shop-model"
    report = hoptrail.train(graph, file, tmp_path, from_model=model, config=BRIEF)
    assert report.searched == len(SHOP["corrections"]) and report.unsolved == ()
    assert report.history[0]["questions"] > 50  # its old questions are rehearsed
