"""Every kind of step is learned from answers alone, and then found in wordings not seen before."""

import json
from pathlib import Path

import hoptrail

COMPANY = Path(__file__).parents[1] / "data/company"


def test_every_step_is_learned_from_answers(tmp_path):
    lines = (COMPANY / "train.jsonl").read_text(encoding="utf-8").splitlines()
    records = [{k: r[k] for k in ("question", "answers")} for r in map(json.loads, lines)]
    graph, model = hoptrail.open_graph(COMPANY / "graph.ttl"), tmp_path / "model"
    hoptrail.train(graph, records, model, config={"rounds": 3})
    scores = hoptrail.evaluate(graph, COMPANY / "test.jsonl", model)
    assert len(scores["by_tag"]) == 31
    assert {tag: s["exact"] for tag, s in scores["by_tag"].items() if s["exact"] < 25} == {}
    assert scores["exact"] > 75
