import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import family
import pytest

from hoptrail.cli.main import main

PERSON = family.UNSEEN[3]
QUESTION = f"Where was {PERSON} born?"
COMMAND = [sys.executable, "-m", "hoptrail"]


@pytest.fixture
def run(monkeypatch, capsys):
    """The command in this process: its exit status, standard output and standard error."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["hoptrail", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call


def test_import_info_and_export(run, family_file, tmp_path):
    assert run("import", family_file, "--out", tmp_path / "graph")[0] == 0
    summary = json.loads(run("info", tmp_path / "graph", "--json")[1])
    assert (summary["triples"], summary["nodes"], summary["relations"]) == (285, 84, 5)
    assert "works for" in run("info", tmp_path / "graph")[1]
    assert run("export", tmp_path / "graph", "--out", tmp_path / "graph.nt")[0] == 0
    assert len((tmp_path / "graph.nt").read_text().splitlines()) == 285 + 84


def test_the_reading_flags_reach_graph_files_and_question_files(run, tmp_path):
    graph, asked, said = (tmp_path / name for name in ("g.csv", "q.jsonl", "said.jsonl"))
    graph.write_text("subject,relation,object\nAnn,born,03/04/1990\nBo,born,05/06/1991\n")
    status, _, error = run("info", graph)
    assert status == 2 and "--dates" in error
    assert run("info", graph, "--dates", "day-first")[0] == 0

    good = json.dumps({"id": "1", "question": "Who?", "answers": ["Ann"]})
    asked.write_text(f"{good}\n{{broken\n")
    said.write_text(good)
    assert run("score", said, asked)[0] == 2
    status, out, error = run("score", said, asked, "--skip-broken", "--json")
    assert (status, json.loads(out)["f1"]) == (0, 100)
    assert "1 broken line was skipped" in error


def test_commands_without_a_model_do_not_import_torch(family_file):
    arguments = ["-X", "importtime", "-m", "hoptrail", "info", family_file]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    assert "285 triples" in done.stdout
    assert " torch" not in done.stderr


def test_ask_prints_the_trail_or_the_apis_json(run, engine, family_file, family_model):
    town = family.facts()[PERSON, "born_in"]
    status, out, _ = run("ask", family_file, QUESTION, "--model", family_model)
    assert status == 0
    assert f"{PERSON} —born in→ {town}" in out and "SELECT" in out
    assert f"2. go to the things that {PERSON} is born in" in out
    _, out, _ = run("ask", family_file, QUESTION, "--model", family_model, "--json")
    assert json.loads(out) == engine.ask(QUESTION).to_json()


def test_a_batch_gives_a_line_for_each_question(run, family_file, family_model, tmp_path):
    good = json.dumps({"question": QUESTION})
    (tmp_path / "q.jsonl").write_text(f"{good}\n{{broken\n{good}\n")
    status, out, _ = run(
        "ask", family_file, "--questions", tmp_path / "q.jsonl", "--model", family_model, "--json"
    )
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, [line["status"] for line in lines]) == (
        0,
        ["answered", "no_answer", "answered"],
    )
    assert "line 2" in lines[1]["reason"]


def test_eval_and_score_read_bracketed_questions(run, family_file, family_model, tmp_path):
    questions, answers = tmp_path / "qa.txt", tmp_path / "answers.jsonl"
    questions.write_text(f"Where was [{PERSON}] born?\t{family.facts()[PERSON, 'born_in']}\n")
    _, out, _ = run(
        "eval", family_file, questions, "--model", family_model, "--predictions", answers
    )
    assert "topics given for 1" in out and "Points of F1 lost" in out
    assert json.loads(run("score", answers, questions, "--json")[1])["f1"] == 100


def test_names_cannot_steer_the_terminal(run, tmp_path):
    (tmp_path / "g.txt").write_text("a\x1b[2J|[bold]likes|b\n")
    out = run("info", tmp_path / "g.txt")[1]
    assert "\x1b" not in out and "a\\x1b[2J" in out


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("info missing.ttl", 2, "missing.ttl"),
        ("info empty.txt", 2, "empty.txt"),
        ("ask GRAPH who --questions q.jsonl", 2, "either one question"),
        ("ask GRAPH who --model missing", 2, "does not exist"),
        ("ask GRAPH who --model MODEL --topic Nobodyatall", 2, "Nobodyatall"),
        ("ask GRAPH who --model MODEL --search sideways", 2, "sideways"),
        ("eval GRAPH empty.txt --model MODEL", 2, "empty.txt"),
        ("train GRAPH q.jsonl --out theirs", 2, "theirs"),
        ("train GRAPH q.jsonl --out new --method guess", 2, "guess"),
        ("train GRAPH q.jsonl --out new --minutes 0", 2, "minutes"),
        ("train GRAPH q.jsonl --out new --config bad.toml", 2, "no such setting"),
        ("train GRAPH q.jsonl --out new --device abacus", 2, "abacus"),
        ("train GRAPH q.jsonl --out new --backbone theirs", 2, "does not hold an encoder"),
    ],
)
def test_bad_input_gets_its_cause(
    run, family_file, family_model, tmp_path, monkeypatch, arguments, status, cause
):
    monkeypatch.chdir(tmp_path)
    Path("empty.txt").touch()
    Path("bad.toml").write_text("colour = 3")
    Path("theirs").mkdir()
    Path("theirs/notes.txt").write_text("mine")
    family.write_questions(Path("q.jsonl"), family.questions(family.SEEN, 5))
    paths = {"GRAPH": family_file, "MODEL": family_model}
    found, out, err = run(*(paths.get(word, word) for word in arguments.split()))
    assert (found, out) == (status, "")
    assert "error: " in err and cause in err
    assert Path("theirs/notes.txt").read_text() == "mine" and not Path("new").exists()


def test_a_backbone_that_cannot_be_downloaded(family_file, tmp_path):
    questions = family.write_questions(tmp_path / "q.jsonl", family.questions(family.SEEN, 50))
    done = subprocess.run(
        [*COMMAND, "train", family_file, questions, "--out", tmp_path / "model"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "could not download" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(family_file):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "info", family_file], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1
    assert "Free some space" in done.stderr and "Traceback" not in done.stderr


def test_a_killed_run_resumes(run, family_file, tmp_path):
    questions = family.write_questions(tmp_path / "q.jsonl", family.questions(family.SEEN, 50))
    (tmp_path / "quick.toml").write_text(
        "rounds = 2\ntuned_layers = 0\nfewest_updates = 1\nsynthetic = 0"
    )
    arguments = [
        "train",
        family_file,
        questions,
        "--out",
        tmp_path / "m",
        "--config",
        tmp_path / "quick.toml",
    ]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "m.training").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    status, out, err = run(*arguments)
    assert status == 0
    assert "resuming" in err and "round 1" not in err and "Saved the model" in out
