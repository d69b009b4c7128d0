"""A table in the terminal and as CSV, and the date that questions are asked on."""

import csv
import sys
from dataclasses import replace
from datetime import date

import pytest
from table_answers import COLUMNS, MARKUP, SALES

import hoptrail
from hoptrail.answering.answer import Answer
from hoptrail.cli.main import main

PLAIN = replace(SALES, columns=None, rows=None, answers=({"value": -5.0}, SALES.answers[1]))
DECLINED = Answer(id="q2", question="@why?", status="no_answer", reason="no entity")


@pytest.fixture
def ask(monkeypatch, capsys, family_file):
    """`hoptrail ask`, with an engine that gives these answers."""

    def call(answers, *arguments):
        class Engine:
            def __init__(self, *_, **__):
                pass

            def ask(self, *_, today, **__):
                call.today = today
                return answers[0]

            def ask_all(self, *_, **__):
                return iter(answers)

        monkeypatch.setattr(hoptrail, "Engine", Engine)
        monkeypatch.setattr(sys, "argv", ["hoptrail", "ask", str(family_file), *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call


def test_the_terminal_shows_an_aligned_table_and_what_to_know_of_it(ask):
    _, out, _ = ask([SALES], "Revenue?", "--today", "2024-03-31")
    assert out.splitlines()[2:8] == [
        "  country                         debt  founded     sum of total",
        "  ────────────────────────────  ──────  ──────────  ────────────",
        "  Peru                          -1,200  28/07/1821           9.5",
        "  =1+1                             900  01/01/1900",
        "  <img src=x onerror=alert(1)>                              -0.3",
        "                                    80  02/03/1776         100.0",
    ]
    for words in ("cut at 4 rows", '"Pery" was read as Peru', "by zero", 'FROM "invoice"'):
        assert words in out
    assert "1. 10% Peru | -1,200 | 28/07/1821 | 9.5; " in out and "and 5 more" in out
    assert ask.today == date(2024, 3, 31)


def test_a_long_or_wide_table_fits_the_terminal(ask, monkeypatch):
    cell = {"value": "long \x1b[2J" * 30}
    table = replace(SALES, rows=((cell,) * 4,) * 60, alternatives=())
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "100")
    out = ask([table], "?")[1]
    assert max(map(len, out.splitlines())) <= 100 and "and 10 more" in out and "\x1b" not in out
    monkeypatch.setenv("COLUMNS", "60")
    out = ask([table], "?")[1]
    assert out.count("  sum of total  long") == 10 and "and 50 more" in out


def test_csv_keeps_numbers_and_runs_no_formula(ask):
    status, out, error = ask([replace(SALES, columns=("+who", *COLUMNS[1:]))], "?", "--csv")
    assert status == 0 and list(csv.reader(out.splitlines())) == [
        ["'+who", *COLUMNS[1:]],
        ["Peru", "-1200", "28/07/1821", "9.5"],
        ["'=1+1", "900", "01/01/1900", ""],
        [MARKUP, "", "", "-0.3"],
        ["", "80", "02/03/1776", "100"],
    ]
    assert error.count("warning: ") == 3 and "cut at 4 rows" in error
    assert ask([PLAIN], "?", "--csv")[1] == 'id,name,value\n,,-5\n"c2","\'=1+1",\n'
    assert ask([DECLINED], "?", "--csv") == (0, "", "warning: no answer: no entity\n")


def test_csv_of_many_questions_has_a_line_for_each_cell(ask):
    _, out, error = ask([SALES, DECLINED, PLAIN], "--questions", "q.txt", "--csv")
    lines = list(csv.DictReader(out.splitlines()))
    assert len(lines) == 16 + 1 + 2 and all(None not in line.values() for line in lines)
    first = ["q1", SALES.question, "answered", "no", "1", "country", "c1", "Peru", ""]
    assert list(lines[0].values()) == first
    assert (lines[16]["question"], lines[16]["status"]) == ("'@why?", "no_answer")
    assert "question q2: no answer: no entity" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["?", "--csv", "--json"], "Give one"),
        (["--csv"], "not for the prompt"),
        (["?", "--today", "soon"], "such as 2024"),
    ],
)
def test_flags_that_cannot_work_are_refused(ask, arguments, cause):
    status, _, error = ask([SALES], *arguments)
    assert status == 2 and cause in error
