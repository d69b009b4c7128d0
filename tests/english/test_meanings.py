import re
import subprocess
import sys

import pytest

from hoptrail.english.cues import cue_beside, cued_meanings
from hoptrail.english.meanings import MEANINGS, phrases_for, plan_phrase

ORDERED = ["<", "<=", ">", ">=", "largest", "smallest"]


def test_a_phrase_that_we_write_is_a_cue_of_its_own_meaning():
    silent = {
        phrase
        for meaning in [*ORDERED, "count", "sum", "average", "follow repeat", "up", "down"]
        for subject in ("general", "dates", "counts")
        for phrase in phrases_for(meaning, subject)
        if phrase and meaning not in cued_meanings(phrase, [])
    }
    assert silent == {"oldest", "overall"}


def test_plans_are_worded_as_released_models_read_them():
    amounts = ["less than", "at most", "more than", "at least", "largest", "smallest"]
    dates = ["before", "no later than", "after", "no earlier than", "latest", "earliest"]
    assert [plan_phrase(meaning) for meaning in ORDERED] == amounts
    assert [plan_phrase(meaning, "dates") for meaning in ORDERED] == dates
    assert [plan_phrase(meaning, "counts") for meaning in ORDERED[4:]] == ["most", "fewest"]


def test_the_marks_of_the_table_are_never_written():
    written = "".join(phrase for meaning in MEANINGS for phrase in phrases_for(meaning))
    assert written.replace(" ", "").isalpha()


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("parts with at least 5 holes", {">="}),
        ("parts no heavier than 5", {"<="}),
        ("parts with 5 or fewer holes", {"<="}),
        ("parts not exceeding 5", {"<="}),
        ("parts of 5 or exceeding it", {">"}),
        ("parts not in excess of 5", {"!=", "has not", ">"}),
        ("the cheapest part", {"smallest", "minimum"}),
        ("how many teams lie under Sales", {"count", "<", "down"}),
        ("a number of parts, exactly equal to it, in either direction", set()),
    ],
)
def test_cues_are_those_that_released_models_trained_on(text, meanings):
    assert cued_meanings(text, []) == meanings


def test_a_cue_inside_a_name_is_ignored():
    assert cued_meanings("who made Top Gun", []) == {"largest", "maximum"}
    assert cued_meanings("who made Top Gun", [(9, 16)]) == set()


def test_the_tables_import_no_library():
    modules = "cues, detection, inflection, numbers, requests, stock"
    code = f"import sys; from hoptrail.english import {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"lemminflect", b"numpy", b"rapidfuzz"} & set(loaded.split())


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("over [400] seats and more than [200] staff", [">", ">"]),
        ("above [800] or below [500]", [">", "<"]),
        ("[25] or lower, made in [2004]", ["<=", ""]),
        ("at least [3] rooms in [Paris]", [">=", ""]),
        ("staff of [Otter] except those in [Elderfen]", ["", "!="]),
        ("who is not paid well and works with others in [Paris]", [""]),
    ],
)
def test_each_value_takes_the_cue_beside_it(text, cues):
    spans = [match.span(1) for match in re.finditer(r"\[(.*?)\]", text)]
    plain = text.replace("[", " ").replace("]", " ")
    assert [cue_beside(plain, span, spans) for span in spans] == cues
