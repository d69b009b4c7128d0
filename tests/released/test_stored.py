"""What the release stored opens whole, and gives the answers that it gave then."""

import json
import shutil
import subprocess
import sys

import httpx
import pytest
from released.stored import (
    NAMED_GRAPH,
    changed_answers,
    differences,
    links,
    recorded,
    survey_name,
    unpack,
)

import hoptrail

COMPANY, SURVEY, CAUSAL = map(recorded, ("company", "survey", "causal"))
BRIEF = {"rounds": 1, "epochs": 1, "fewest_updates": 1, "training_beam": 1, "simulations": 0}
BRIEF |= {"round_questions": 12, "guided_width": 0}


def test_the_imported_graph_holds_all_that_its_source_does(company, tmp_path):
    (old,) = recorded("commands")["outputs"]["info"]
    assert differences(old, hoptrail.info(company / "graph")) == []
    triples = []
    for graph in ("graph", "company.ttl"):
        hoptrail.export_graph(company / graph, tmp_path / "export.nt")
        triples.append(set((tmp_path / "export.nt").read_text(encoding="utf-8").splitlines()))
    assert triples[0] == triples[1] and len(triples[0]) >= old["triples"]


def test_the_model_gives_the_same_answers(company, runtime):
    engine = hoptrail.Engine(company / "graph", company / "model")
    assert changed_answers(engine, COMPANY["answers"], runtime) == []


def test_the_model_gives_them_on_a_new_import_too(company):
    engine = hoptrail.Engine(company / "company.ttl", company / "model")
    assert changed_answers(engine, COMPANY["answers"], "onnx") == []


def test_the_model_scores_no_more_than_a_point_lower_on_its_own_questions(company, runtime):
    engine = hoptrail.Engine(company / "graph", company / "model")
    scores = engine.evaluate(company / "questions.jsonl", analyse=False)
    assert scores["f1"] >= COMPANY["f1"][runtime] - 1


def test_the_models_first_answer_needs_no_torch(company, tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    unpack(tmp_path, "graph", "model")
    old = COMPANY["answers"][0]
    script = (
        "import sys, hoptrail\n"
        f"print(hoptrail.ask('graph', {old['question']!r}, 'model').sparql)\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode().split() == old["sparql"].split()


def test_the_model_still_has_its_questions(company):
    lines = (company / "model/questions.jsonl").read_text(encoding="utf-8").splitlines()
    examples = hoptrail.Engine(company / "graph", company / "model").examples(3)
    assert len(examples) == 3
    assert set(examples) <= {json.loads(line)["question"] for line in lines}


def test_the_language_model_gives_the_same_answers_and_score(tmp_path):
    unpack(tmp_path, "causal-model")
    engine = hoptrail.Engine(tmp_path / "family.txt", tmp_path / "causal-model")
    assert changed_answers(engine, CAUSAL["answers"], "torch") == []
    scores = engine.evaluate(tmp_path / "causal.jsonl", analyse=False)
    assert scores["f1"] >= CAUSAL["f1"]["torch"] - 1


def test_the_corrections_are_written_as_before_and_take_more(company, tmp_path):
    file = shutil.copy(company / "corrections.jsonl", tmp_path)
    engine = hoptrail.Engine(company / "graph", company / "model")
    for call in COMPANY["corrections"]:
        engine.correct(file=file, **call)
    lines = (tmp_path / "corrections.jsonl").read_text(encoding="utf-8").splitlines()
    records, count = list(map(json.loads, lines)), len(COMPANY["corrections"])
    for record in records:
        del record["correction_format"]
    assert len(records) == 2 * count and differences(records[:count], records[count:]) == []


def test_the_model_trains_on_from_the_corrections(company, tmp_path):
    graph, file = company / "graph", company / "corrections.jsonl"
    options = {"from_model": company / "model", "dev": file, "config": BRIEF}
    report = hoptrail.train(graph, file, tmp_path, **options)
    assert report.questions == len(COMPANY["corrections"]) and report.calibrated
    assert report.history[0]["questions"] == 12  # so the rest are its old ones, rehearsed


@pytest.mark.parametrize("name", ["run", "dr2-run"])
def test_an_interrupted_run_resumes_and_ends_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path, name))  # a run knows its backbone by this relative path
    old = recorded(name)
    report = hoptrail.train(old["graph"], f"{name}.jsonl", name, device="cpu", **old["options"])

    # A round or a stage that was done again would not take the very same seconds.
    finished = old["finished_rounds"]
    assert differences(finished, report.history[: len(finished)], tolerance=0) == []
    assert set(old["finished_stages"].values()) <= set(report.stages.values())
    # The loss of the next round shows whether the weights and the optimizer's state came back.
    losses = [[entry["loss"] for entry in history] for history in (report.history, old["history"])]
    assert losses[0] == pytest.approx(losses[1], rel=0.03)
    assert not (tmp_path / f"{name}.training").exists()
    assert hoptrail.Engine(old["graph"], name).examples(1)


def test_the_survey_is_used_and_the_endpoint_is_not_surveyed_again(
    company, oxigraph, tmp_path, monkeypatch
):
    # The count of triples stays the same, so only a new survey can find the new name.
    pattern = "GRAPH <{}> {{ <http://example.org/company/TeamTapir> rdfs:label {!r} }}"
    update = (
        "PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> "
        f"DELETE DATA {{ {pattern.format(NAMED_GRAPH, 'Team Tapir')} }}; "
        f"INSERT DATA {{ {pattern.format(NAMED_GRAPH, 'Zugzwang')} }}"
    )
    httpx.post(
        oxigraph.url.replace("/query", "/update"), data={"update": update}
    ).raise_for_status()
    url = oxigraph.url_of(NAMED_GRAPH)
    assert hoptrail.link(url, "Zugzwang")

    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    shutil.move(
        unpack(tmp_path, "survey") / "survey", tmp_path / "graphs" / survey_name(oxigraph.url)
    )
    graph = hoptrail.open_graph(url)
    assert hoptrail.link(graph, "Zugzwang") == []
    assert differences(SURVEY["links"], links(graph)) == []
    engine = hoptrail.Engine(graph, company / "model")
    # Each server labels the blank nodes anew.
    answers = [old for old in SURVEY["answers"] if '"_:' not in json.dumps(old["evidence"])]
    assert len(answers) > 10 and changed_answers(engine, answers, "onnx") == []
