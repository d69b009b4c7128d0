import json
import re
import socket
from collections import Counter

import family
import pytest

import hoptrail
from hoptrail import transport
from hoptrail.cli.commands.diagnosis import diagnosis_lines
from hoptrail.cli.main import main
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.steps import Follow, Start, Stop
from hoptrail.reports import output

# Labels that contradict what the model has learned, so that it must confuse these relations.
PLANTED = [
    ("Who is the mother of {}?", "spouse", family.UNSEEN[:3]),
    ("Who was the mother of {}?", "spouse", family.UNSEEN[3:6]),
    ("Who is married to {}?", "mother", family.UNSEEN[:3]),
    ("Who was married to {}?", "mother", family.UNSEEN[3:6]),
    ("Where was {} born?", "born_in", family.UNSEEN[:4]),
    ("Where was {} born?", "works_for", family.UNSEEN[4:8]),
    ("Where is the employer of {} based?\x1b[2J", "born_in", family.UNSEEN[:1]),
]


@pytest.fixture(scope="module")
def planted(family_graph, tmp_path_factory):
    records = [
        {
            "question": wording.format(person),
            "topics": [person],
            "sparql": to_sparql(family_graph, (Start((Node(person),)), Follow(Hop(hop)), Stop())),
        }
        for wording, hop, people in PLANTED
        for person in people
    ]
    return family.write_questions(tmp_path_factory.mktemp("planted") / "q.jsonl", records)


@pytest.fixture(scope="module")
def diagnosis(family_graph, family_model, planted):
    return hoptrail.diagnose(family_graph, planted, model=family_model)


@pytest.fixture
def command(family_file, family_model, monkeypatch, capsys):
    """Runs a verb on the family's graph and model, and checks its exit status."""

    def call(verb, *rest, exits=0):
        line = ["hoptrail", verb, family_file, "--model", family_model, *rest]
        monkeypatch.setattr("sys.argv", list(map(str, line)))
        with pytest.raises(SystemExit, match=f"^{exits}$"):
            main()
        return capsys.readouterr()

    return call


def pair_of(diagnosis, *paths):
    wanted = {"start | follow →" + path.replace("/", " | follow →") for path in paths}
    return next(p for p in diagnosis["pairs"] if {s["structure"] for s in p["sides"]} == wanted)


def test_a_defect_is_told_from_an_ambiguous_pair_and_from_too_few_examples(diagnosis):
    defect = pair_of(diagnosis, "mother", "spouse")
    assert defect is diagnosis["pairs"][0] and defect["verdict"] == "defect"
    assert [side["questions"] for side in defect["sides"]] == [6, 6]
    # Spouses are stored both ways, so the model may as well follow that relation backwards.
    mistaken = Counter()
    for pair in diagnosis["pairs"]:
        sides = {re.sub(".spouse", "→spouse", side["structure"]): side for side in pair["sides"]}
        if sides.keys() == {side["structure"] for side in defect["sides"]}:
            mistaken.update({structure: side["mistaken"] for structure, side in sides.items()})
    assert len(mistaken) == 2 and min(mistaken.values()) >= 6
    assert pair_of(diagnosis, "born_in", "works_for")["verdict"] == "ambiguous"
    scarce = pair_of(diagnosis, "born_in", "works_for/based_in")
    assert (scarce["verdict"], scarce["judge_accuracy"]) == ("too few examples", None)
    assert diagnosis["gold_plans"] == {"given": 21, "searched": 0, "none": 0}


def test_the_analyses_agree_with_what_was_planted(diagnosis):
    analyses, wrong = diagnosis["analyses"], diagnosis["wrong"]
    assert analyses["errors"]["main_path"] == len(wrong) == 17
    assert analyses["agreement"]["edge_hit_rate"] == pytest.approx(4 / 21)
    assert sum(analyses["gold_probability"]["histogram"]) == analyses["delta_q"][0]["questions"]
    drawn = analyses["separability"][0]
    assert drawn["pair"] == 0 and 1 < drawn["before"]["score"] != drawn["after"]["score"]
    assert all(row["plan"] != row["gold_plan"] for row in wrong)
    json.dumps(diagnosis, allow_nan=False)


def test_the_text_gives_plain_words_examples_and_advice(diagnosis):
    text = "\n".join(diagnosis_lines(diagnosis))
    assert "1. The model's defect" in text and "start at X; follow mother (6 questions)" in text
    assert "fdport+dr2" in text and "Reword the questions" in text and "Add questions" in text
    assert "\x1b" not in text and "based?\\x1b[2J" in text


def test_it_defaults_to_the_training_questions_and_leaves_the_model_alone(
    command, family_model, tmp_path
):
    before = {path: path.stat().st_mtime_ns for path in family_model.rglob("*")}
    found = json.loads(command("diagnose", "--json", "--report", tmp_path / "r.html").out)
    assert found["training_questions"] and found["gold_plans"]["given"] > 0.9 * found["questions"]
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<svg") >= 4
    assert before == {path: path.stat().st_mtime_ns for path in family_model.rglob("*")}


def test_saved_plans_that_no_longer_suit_the_graph_are_dropped(family_model, tmp_path):
    graph = tmp_path / "g.txt"
    graph.write_text("".join(f"{p}|home|{family.facts()[p, 'born_in']}\n" for p in family.SEEN[:9]))
    sources = hoptrail.diagnose(graph, model=family_model)["gold_plans"]
    assert sources["given"] == 0 and 0 < sources["searched"] < sources["none"]


def test_the_threshold_is_a_setting(command, planted, tmp_path):
    (tmp_path / "c.toml").write_text("[dr2]\nthreshold = 1\n")
    assert "model's defect" not in command("diagnose", planted, "--config", tmp_path / "c.toml").out


def test_a_teacher_that_is_down_costs_only_the_verdicts(command, planted, monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_WAIT", 0.001)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        out, errors = command("diagnose", planted, "--teacher", url, "--json", exits=1)
    assert json.loads(out)["pairs"][0]["verdict"] == "not judged"
    assert "cannot be reached" in errors


def test_questions_about_another_graph_are_not_called_unconfused(command, tmp_path):
    record = {"question": "Who directed Heat?", "topics": ["Heat"], "answers": ["Michael Mann"]}
    out = command("diagnose", family.write_questions(tmp_path / "q.jsonl", [record])).out
    assert "no plan gives the answers" in out and "confused no plans" not in out


def test_a_report_changes_no_score_and_lists_every_wrong_answer(engine, planted, tmp_path):
    unanswerable = {"question": f"Who is {family.UNSEEN[0]}'s dentist?", "answers": ["Dr Nobody"]}
    questions = [planted, *family.questions(family.UNSEEN, 5), unanswerable, {"answers": []}]
    scores = engine.evaluate(questions, link=True, report=tmp_path / "r.html")
    found = scores.pop("diagnosis")
    assert scores == engine.evaluate(questions, link=True)
    assert found["gold_plans"] == {"given": 21, "searched": 5, "none": 2}
    assert len(found["wrong"]) == round(28 * (1 - scores["exact"] / 100))
    assert "Dr Nobody" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("verb", ["diagnose", "eval"])
def test_a_missing_extra_stops_the_command_before_any_work(command, monkeypatch, tmp_path, verb):
    monkeypatch.setattr(output, "find_spec", lambda name: None)
    errors = command(verb, "absent.jsonl", "--report", tmp_path / "r.html", exits=1).err
    assert "matplotlib and jinja2" in errors
