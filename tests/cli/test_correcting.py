"""Corrections, through the API and at the prompt."""

import io
import json
import shlex
import sys
from dataclasses import replace

import family
import pytest

import hoptrail
from hoptrail.cli.main import main
from hoptrail.cli.prompt import default_corrections
from hoptrail.questions.files import read_questions

PERSON = family.UNSEEN[3]
QUESTION = f"Where was {PERSON} born?"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "said.jsonl"


@pytest.fixture(scope="module")
def ambiguous(engine):
    """An answer with an alternative that has more answers than it shows."""
    wordings = ("{}?", "Who is in {}?", "Who belongs to {}?", "Who works for {}?", "What of {}?")
    for wording in wordings:
        for name in (*family.FIRMS, *family.TOWNS):
            answer = engine.ask(wording.format(name))
            for number, other in enumerate(answer.alternatives, 1):
                if other.count > len(other.answers):
                    return answer, number, other
    pytest.fail("no question has a large alternative")


@pytest.fixture
def prompt(monkeypatch, capsys, family_file, family_model, tmp_path):
    def call(lines, *options):
        typed = "\n".join(lines).encode(errors="surrogateescape")
        arguments = ["hoptrail", "ask", family_file, "--model", family_model, *options]
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call


def test_a_picked_alternative_is_kept_with_all_its_answers(engine, ambiguous, file):
    answer, _, other = ambiguous
    record = engine.correct(answer.question, file, sparql=other.sparql)
    ids = [item["id"] for item in record["answers"]]
    assert len(ids) == other.count and ids[:10] == [item["id"] for item in other.answers]
    assert json.loads(file.read_text()) == record | {"correction_format": 1}


def test_a_confirmed_answer_keeps_its_topics_and_query_and_scores_as_right(engine, file):
    topics = [{"id": PERSON}]
    answer = engine.ask("Where was she born?", topics=topics)
    record = engine.correct(answer.question, file, sparql=answer.sparql, topics=topics)
    assert (record["topics"], record["sparql"]) == (topics, answer.sparql)
    assert engine.evaluate(file, analyse=False)["exact"] == 100


def test_a_query_that_reads_back_as_another_plan_is_left_out(engine, monkeypatch):
    monkeypatch.setattr("hoptrail.questions.queries.from_sparql", lambda *_: ())
    record = engine.correct(QUESTION, None, sparql=engine.ask(QUESTION).sparql)
    assert record["answers"] and "sparql" not in record


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("ashmere", ["ashmere"]),
        (("Fernby", {"id": "Ashmere", "name": "x"}, "FERNBY"), ["Fernby", {"id": "Ashmere"}]),
        (["Ash-mère"], [{"id": "Ashmere"}]),
        ([], []),
        (0, [0]),
        (["12"], ["12"]),
        (["No"], [False]),
    ],
)
def test_given_answers_are_kept_as_scoring_finds_them(engine, given, kept):
    assert engine.correct(QUESTION, None, answers=given)["answers"] == kept


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"answers": ["Ashmeer"]}, "unknown answer 'Ashmeer'.*\nThe nearest names are 'Ashmere'"),
        ({"answers": [{"id": "ashmere"}]}, "no node with that id"),
        ({"answers": [1, 2]}, "no such name or value"),
        ({"answers": [], "topics": ["Nobody"]}, "unknown topic"),
        ({"sparql": "DELETE WHERE { ?s ?p ?o }"}, "not one of"),
        ({}, "either"),
        ({"answers": [], "rows": []}, "either"),
        ({"rows": [["Fernby", 1], ["Ashmeer", 2]]}, "unknown answer 'Ashmeer'"),
        ({"rows": ["Fernby"]}, "each row as a list"),
    ],
)
def test_a_correction_that_cannot_be_right_is_refused(engine, file, said, cause):
    with pytest.raises(hoptrail.InputError, match=cause):
        engine.correct(QUESTION, file, **said)
    assert not file.exists()


def test_a_given_table_is_kept_as_scoring_finds_it(engine, file):
    rows = [("Ash-mère", 2.5), ({"id": "Fernby"}, None), (None, "2024-03-01")]
    record = engine.correct(QUESTION, file, rows=iter(rows), ordered=True, today="2024-03-31")
    assert record["rows"] == [["Ashmere", 2.5], [{"id": "Fernby"}, None], [None, "2024-03-01"]]
    (saved,) = read_questions(file)
    assert (len(saved.answers), saved.ordered, str(saved.today)) == (2, True, "2024-03-31")


def test_the_prompt_takes_each_kind_of_correction(prompt, ambiguous, family_model, tmp_path):
    answer, number, other = ambiguous
    lines = [QUESTION, "/right", "/answer Ashmere | Fernby", "", "/none"]
    status, out, error = prompt([*lines, answer.question, f"/pick {number}"])
    assert status == 0 and family.facts()[PERSON, "born_in"] in out
    saved = read_questions(tmp_path / "family-corrections.jsonl")
    assert [len(question.answers) for question in saved] == [1, 2, 0, other.count]
    assert "Corrections go to family-corrections.jsonl" in error
    command = shlex.split(error.splitlines()[-1])
    assert command[1] == "train" and "family-corrections.jsonl" in command
    assert command[command.index("--from") + 1] == str(family_model)


def test_the_prompt_survives_bad_lines_and_saves_none_of_them(prompt, engine, file):
    bad = ["/right", "/what", QUESTION, "/pick 9", "/answer", "/answer Ashmeer"]
    bad += ["a" * 2000, "/none", "caf\udce9?"]
    status, out, error = prompt(
        [*bad, "Help", QUESTION, "/quit", QUESTION], "--corrections", file, "--json"
    )
    assert status == 0 and error.count("error:") == len(bad) - 1
    assert error.count("Type a question") == 2
    assert list(map(json.loads, out.splitlines())) == [engine.ask(QUESTION).to_json()] * 2
    assert not file.exists() and "hoptrail train" not in error


def test_the_prompt_shows_an_answers_hints_and_asks_about_the_one_chosen(prompt, monkeypatch, file):
    other, ask = family.UNSEEN[4], hoptrail.Engine.ask
    twins = tuple(
        {"mention": "she", "id": id, "name": "She", "description": words, "taken": id == PERSON}
        for id, words in ((PERSON, "the elder"), (other, "the \x1b[2Jyounger"))
    )
    hints = {"namesakes": twins, "near_names": ({"id": "Fernby", "name": "Fernby"},)}
    hints |= {"known": ("born in", "works for"), "calibrated": False}
    monkeypatch.setattr(hoptrail.Engine, "ask", lambda *a, **k: replace(ask(*a, **k), **hints))
    lines = ["Where was she born?", "/use 4", "/use 1", "/use 2", "/right"]
    _, out, error = prompt(lines, "--corrections", file)
    assert f"1. She: the elder [{PERSON}] (taken)" in out and "\x1b" not in out
    assert "3. Fernby\n" in out and "born in; works for" in out and "not calibrated" in out
    assert "a number up to 3" in error
    record = json.loads(file.read_text())
    assert record["topics"] == [{"id": other}]
    assert record["answers"] == [{"id": family.facts()[other, "born_in"]}]


def test_corrections_never_go_where_the_graph_is_read_from(prompt, family_file, tmp_path):
    status, _, error = prompt([], "--corrections", family_file)
    assert status == 2 and "question file" in error
    assert default_corrections(".") == tmp_path.parent / f"{tmp_path.name}-corrections.jsonl"


def test_the_prompt_applies_its_corrections_and_says_so(prompt, file):
    lines = [QUESTION, f"/answer {family.TOWNS[0]}", "/new", QUESTION]
    code, output, _ = prompt(lines, "--corrections", file, "--apply-corrections", "--json")
    before, after = map(json.loads, output.splitlines())
    assert (code, before["source"], after["source"]) == (0, "model", "correction")
    assert [item["name"] for item in after["answers"]] == [family.TOWNS[0]]
