import json
import os
from pathlib import Path

import pytest

from hoptrail.errors import InputError
from hoptrail.evaluation.scoring import score_files


@pytest.fixture
def run(tmp_path):
    def run(*files):
        paths = [tmp_path / f"{number}.jsonl" for number in range(len(files))]
        for path, records in zip(paths, files, strict=True):
            path.write_text("\n".join(map(json.dumps, records)))
        return score_files(paths[0], paths[1:])

    return run


def asked(*answers, **fields):
    return {"question": "?", "answers": list(answers), **fields}


def test_predictions_are_matched_by_id_and_every_gap_is_counted(run):
    questions = [
        asked("Ann", id="right", tags=["x", "y"]),
        asked(id="declined", tags=["x"]),
        asked(id="missing"),
        asked(2, id=4),
        {"id": "unlabelled", "question": "?"},
    ]
    predictions = [
        {"id": "4", "status": "unsure", "answers": [{"value": 2}]},
        {"id": "declined", "status": "no_answer", "answers": []},
        {"id": "right", "answers": [{"id": "n1", "name": "Ann"}]},
        {"id": "extra", "answers": []},
    ]
    result = run(predictions, questions)
    assert (result["questions"], result["f1"]) == (4, 50)
    assert [result[key] for key in ("missing", "declined", "unlabelled", "extra")] == [1, 1, 1, 1]
    assert {tag: part["f1"] for tag, part in result["by_tag"].items()} == {"x": 50, "y": 100}


@pytest.mark.parametrize(
    "ids", [[None, None, None], ["1", "2", "1"], ["a", "b", "c"], ["1", "2", "3"]]
)
def test_order_decides_where_ids_repeat_across_files(run, ids):
    predictions = [{"id": i, "prediction": [a]} for i, a in zip(ids, "pqr", strict=True)]
    result = run(predictions, [asked("p"), asked("q")], [asked("r"), asked("s")])
    assert (result["f1"], result["missing"]) == (75, 1)


def test_order_decides_where_the_questions_have_no_ids(run):
    predictions = [{"id": "a", "answers": "p"}, {"id": "b", "answers": ["q"]}]
    assert run(predictions, [asked("p"), asked("q")])["f1"] == 100


@pytest.mark.parametrize(
    ("predictions", "files", "cause"),
    [
        ([], [[asked()]], "empty"),
        ([["p"]], [[asked()]], "line 1: expected a JSON object"),
        ([{"output": []}], [[asked()]], 'line 1: no "answers" or "prediction"'),
        ([{"answers": [{"label": "p"}]}], [[asked()]], 'line 1: "answers" holds'),
        ([{"answers": []}] * 2, [[asked()]], "2 predictions for 1 questions"),
        ([{"id": 1, "answers": []}] * 2, [[asked()]], "line 2: the id .* was used before"),
        ([{"id": "a", "answers": []}], [[asked(id="b")]], "no question has the id"),
        ([{"id": 1, "answers": []}] * 2, [[asked()] * 2] * 2, 'line 2: expected the id "2"'),
        ([{"answers": []}], [[{"question": "?"}]], "no question has answers"),
    ],
)
def test_files_that_cannot_be_scored_say_why(run, predictions, files, cause):
    with pytest.raises(InputError, match=cause):
        run(predictions, *files)


@pytest.mark.skipif(not os.environ.get("HOPTRAIL_DATA"), reason="HOPTRAIL_DATA is not set")
def test_substring_metrics_reproduce_the_published_scores():
    path = Path(os.environ["HOPTRAIL_DATA"], "native/peer-predictions/gnn_rag_ra_webqsp.jsonl")
    result = score_files(path, [path])
    assert result["questions"] == 1628
    assert round(result["substring_f1"], 2) == 73.49
    assert round(result["substring_hit"], 2) == 90.72
    assert round(result["f1"], 2) == 73.47


def test_a_table_is_judged_on_its_rows(run):
    rows = [["Ann", 31], ["Bo", None]]
    cells = [[None, {"id": "n2", "name": "Bo"}], [{"value": "31"}, {"id": "n1", "name": "Ann"}]]
    cases = {
        "right": ({"rows": cells, "answers": [31]}, {"rows": rows}, (100, 100, 100)),
        "first column": ({"answers": ["Ann", "Bo"]}, {"rows": rows}, (66.7, 0, 0)),
        "extra column": ({"rows": rows}, {"rows": [["Ann"], ["Bo"]]}, (66.7, 0, 0)),
        "only answers": ({"rows": rows}, {"answers": ["Ann", "Bo"]}, (100, 100, 0)),
        "set": ({"answers": ["bo"], "rows": None}, {"rows": [["Bo"]]}, (100, 100, 100)),
        "order": ({"answers": [2, 1]}, {"rows": [[1], [2]], "ordered": True}, (100, 100, 0)),
        "declined": ({"status": "no_answer", "rows": []}, {"rows": []}, (0, 0, 0)),
    }
    predictions = [case[0] for case in cases.values()]
    by_tag = run(predictions, [case[1] | {"tags": tag} for tag, case in cases.items()])["by_tag"]
    for tag, (_, _, expected) in cases.items():
        found = [by_tag[tag][metric] for metric in ("f1", "hits_at_1", "execution_accuracy")]
        assert found == pytest.approx(expected, abs=0.1), tag
