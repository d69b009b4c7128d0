import sys
from dataclasses import replace
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from hoptrail import HoptrailError
from hoptrail.answering.answer import Alternative, Answer

HEAT = Answer(
    id="q1",
    question="who directed Heat?",
    status="answered",
    confidence=0.98,
    answers=({"id": "http://example.org/p7", "name": "Michael Mann"},),
    entities=({"mention": "Heat", "id": "http://example.org/f1", "name": "Heat"},),
    plan=("start at Heat", "follow directed by"),
    sparql="SELECT ?answer WHERE { <http://example.org/f1> ?p ?answer }",
    evidence=(("http://example.org/f1", "http://example.org/director", "http://example.org/p7"),),
)


class Shown(HTMLParser):
    def __init__(self, answer):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(answer._repr_html_())
        self.text = "|".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_shows_the_answer_and_its_trail_by_name():
    shown = Shown(HEAT)
    assert {HEAT.question, "Michael Mann", *HEAT.plan, HEAT.sparql} <= set(shown.texts)
    assert "Heat|director|Michael Mann" in shown.text
    assert "Confidence 98%, not calibrated on real questions" in shown.texts
    assert "Confidence 98%" in Shown(replace(HEAT, calibrated=True)).texts


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"answers": ()}, "none"),
        ({"answers": ({"value": False},)}, "no"),
        ({"answers": ({"value": 0},)}, "0"),
        ({"answers": ({"id": "n4", "name": None},)}, "n4"),
        ({"status": "unsure", "reason": "a close call"}, "Unsure: a close call"),
        ({"complete": False}, "The list of answers is cut short."),
        ({"status": "no_answer", "known": ("year", "cast")}, "The graph does have: year; cast"),
    ],
)
def test_each_kind_of_answer_is_worded(changes, words):
    assert words in Shown(replace(HEAT, **changes)).texts


def filled_with(text, count):
    nodes = ({"id": text, "name": text, "mention": text, "description": text},) * count
    return Answer(
        id="q1",
        question=text,
        status="unsure",
        reason=text,
        answers=nodes,
        plan=(text,),
        sparql=text,
        evidence=((text, text, text),) * count,
        alternatives=(Alternative(0.1, nodes, count, (text,), text),),
        namesakes=nodes,
        near_names=nodes,
        known=(text,) * count,
    )


def test_markup_in_any_field_stays_text():
    markup = '"><img src=x onerror=alert(1)>'
    shown = Shown(filled_with(markup, 1))
    assert "img" not in shown.tags
    assert shown.attributes == {"class", "style", "title"}
    assert markup in shown.texts


def test_a_huge_answer_leaves_the_notebook_small():
    answer, printed = filled_with("long " * 2000, 5000), []
    answer._repr_pretty_(SimpleNamespace(text=printed.append), False)
    assert len(answer._repr_html_()) + len(printed[0]) < 50_000
    assert "and 4,980 more" in Shown(answer).text
    assert "and 4,980 more" in printed[0]


def test_a_frame_has_a_row_for_each_answer_and_keeps_spellings():
    frame = replace(HEAT, answers=(*HEAT.answers, {"value": "007"}), complete=False).to_frame()
    assert frame.fillna("").to_dict("list") == {
        "id": ["http://example.org/p7", ""],
        "name": ["Michael Mann", ""],
        "value": ["", "007"],
    }
    assert frame.attrs["complete"] is False


def test_an_empty_frame_has_the_same_columns_and_says_why_it_is_empty():
    frame = Answer(id="q1", question="why?", status="no_answer", reason="no entity").to_frame()
    assert (list(frame.columns), len(frame)) == (["id", "name", "value"], 0)
    assert (frame.attrs["status"], frame.attrs["reason"]) == ("no_answer", "no entity")


def test_a_frame_without_pandas_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(HoptrailError, match=r"needs pandas.\n.*\[frames\]"):
        HEAT.to_frame()
