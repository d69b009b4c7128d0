"""The kinds of step are learned from answers alone, and then found in unseen wordings."""

import json
from pathlib import Path

from learning import SEED, assert_learned

import hoptrail

COMPANY = Path(__file__).parents[1] / "data/company"


def test_every_kind_of_step_is_learned_from_answers(tmp_path):
    lines = (COMPANY / "train.jsonl").read_text(encoding="utf-8").splitlines()
    records = [{k: r[k] for k in ("question", "answers")} for r in map(json.loads, lines)]
    graph, model = hoptrail.open_graph(COMPANY / "graph.ttl"), tmp_path / "model"
    hoptrail.train(graph, records, model, config={"rounds": 3, "synthetic": 0}, seed=SEED)
    scores, untrained = (
        engine.evaluate(COMPANY / "test.jsonl", analyse=False)
        for engine in (hoptrail.Engine(graph, model), hoptrail.Engine(graph))
    )
    assert_learned(scores["exact"], untrained["exact"], at_least=85, margin=40)
    assert len(scores["by_tag"]) == 31
    # A kind has seven questions, and a run varies with the number of threads.
    assert [tag for tag, part in scores["by_tag"].items() if part["exact"] < 40] == []
