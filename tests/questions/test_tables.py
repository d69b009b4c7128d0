import bz2
from datetime import datetime

import pytest
from ingest.reading import workbook, write, zipped

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError
from hoptrail.questions.files import read_questions, scan_questions

CLEAN = "question,answers\noù?,Zoë|007\nwho?,NA\n"
ROWS = [line.split(",") for line in CLEAN.split()]


def questions(folder, content, **options):
    return read_questions(*write(folder, {"q": content}), options=ReadOptions(**options))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        bz2.compress(CLEAN.encode()),
        zipped({"q.csv": CLEAN}),
        "Questions,\nExported:,today\n\n" + CLEAN + "Total,2\n",
        'sep=;\n"QUESTION" ; Expected answer ;\noù? ; Zoë | 007;\n;;\nwho?;NA;\n',
        f"```csv\n{CLEAN}```\n",
        workbook({"Notes": [["Hi"]], "Test": [["Our test"], [], *ROWS]}),
    ],
    ids=range(8),
)
def test_a_table_gives_the_same_questions_however_it_was_saved(tmp_path, content):
    got = [(q.text, q.answers) for q in questions(tmp_path, content)]
    assert got == [("où?", ("Zoë", "007")), ("who?", ("NA",))]


def test_a_workbooks_numbers_and_dates_are_spelled_plainly(tmp_path):
    rows = [["id", "question", "answer"], [7, "when?", datetime(1990, 3, 4)], [8, "how many?", 3.0]]
    first, second = questions(tmp_path, workbook({"S": rows}))
    assert (first.id, first.answers, second.answers) == ("7", ("1990-03-04",), ("3",))
    assert first.origin.endswith("row 2")


def test_answers_that_a_spreadsheet_respelled_are_accepted_either_way(tmp_path):
    read = questions(tmp_path, "question;answers\na;12,5|1.234\nb;24/03/1990|03/04/1990\n")
    assert [(q.answers, *q.alt_answers) for q in read] == [
        (("12,5", "1.234"), ("12.5", "1234")),
        (("24/03/1990", "03/04/1990"), ("1990-03-24", "1990-04-03")),
    ]


def test_an_ambiguous_answer_is_not_guessed(tmp_path, caplog):
    content = "question,answers\nwhen?,03/04/1990\n"
    assert questions(tmp_path, content)[0].alt_answers == ()
    assert "line 2: the answer '03/04/1990' may be day first or month first" in caplog.text
    assert questions(tmp_path, content, dates="month-first")[0].alt_answers == (("1990-03-04",),)


def test_a_broken_row_costs_only_itself_and_can_be_skipped(tmp_path, caplog):
    content = 'question,answers\na,b\n"c,d\ne,f\n'
    with pytest.raises(InputError, match="line 3"):
        questions(tmp_path, content)
    assert [record.text for record in scan_questions(tmp_path / "q")] == ["a", "", "e"]
    assert [q.text for q in questions(tmp_path, content, skip_broken=True)] == ["a", "e"]
    assert "1 broken line was skipped" in caplog.text


def test_one_column_needs_no_quotes(tmp_path):
    assert [q.text for q in questions(tmp_path, "Question\nwho, then?\n")] == ["who, then?"]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("question,answers\nwhen was it?,32956\n", "a spreadsheet's number for 1990-03-24"),
        ("Our test\nwho?\tAnn\n", "'Our test' is read as a question"),
    ],
)
def test_a_likely_slip_is_warned_of(tmp_path, caplog, content, warning):
    questions(tmp_path, content)
    assert warning in caplog.text
