from collections import Counter, defaultdict
from html.parser import HTMLParser

import matplotlib
import pytest

from hoptrail.diagnosis.pairs import ADVICE
from hoptrail.errors import HoptrailError, InputError
from hoptrail.evaluation.metrics import QuestionScore, summarise
from hoptrail.reports import output
from hoptrail.reports.page import MAX_ROWS

AWKWARD = '</title></svg><script>x</script><img src="a"> $\\frac{$ {{ 7 * 7 }} &amp; 東京'
SCORES = summarise([QuestionScore(f1=0.5)])


class Page(HTMLParser):
    """A written report's tags, attributes and text."""

    def __init__(self, folder, diagnosis):
        super().__init__()
        self.tags, self.attributes, self.texts = Counter(), [], defaultdict(list)
        output.write_report(folder / "report.html", "Diagnosis", diagnosis)
        self.source = (folder / "report.html").read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.texts[self.lasttag].append(data)


def blank():
    return {
        "scores": SCORES | {"topics_given": 1, "declined": 0, "by_tag": {}, "by_plan_length": {}},
        "gold_plans": {"given": 0, "searched": 0, "none": 1},
        "threshold": 0.75,
        "teacher_error": None,
        "pairs": [],
        "wrong": [],
        "analyses": dict.fromkeys(["gold_probability", "confusable", "agreement", "path_diversity"])
        | {
            "errors": {"main_path": 3, "filter": 2, "inexact_gold": 0, "no_gold": 0},
            "separability": [],
            "delta_q": [],
            "value_head_used": True,
        },
    }


def wrong_answer(text):
    numbers = {"f1": 0.0, "confidence": 0.9, "count": 9, "gold_count": 1}
    lists = {key: [text] for key in ("answers", "plan", "gold_answers", "gold_plan")}
    return {"id": text, "question": text, "error": "filter", "problem": None} | numbers | lists


def full(text):
    diagnosis = blank() | {"wrong": [wrong_answer(text)], "teacher_error": text}
    diagnosis["scores"]["by_tag"] = {text: SCORES}
    diagnosis["gold_plans"]["given"] = 4
    example = {"id": text, "question": text, "share": 0.5}
    side = {"plan": text, "questions": 2, "mistaken": 1, "examples": [example]}
    pair = {"expected_errors": 1.0, "judge_accuracy": None, "sides": [side, side]}
    diagnosis["pairs"] = [pair | {"verdict": v, "advice": a} for v, a in ADVICE.items()]
    points = [[[0, 0], [1, 1]], [[2, 0], [2, 1]]]
    means = {"questions": 4, "edge_hit_rate": 0.75, "edit_distance": 0.25}
    values = {"right": 0.9, "wrong": 0.2, "best_wrong": 0.4, "delta_q": 0.7}
    diagnosis["analyses"] |= {
        "separability": [
            {
                "pair": 0,
                "questions": [[text, "second"], ["third", "fourth"]],
                "before": {"score": None, "points": [[[0, 0]] * 2] * 2},
                "after": {"score": 1.75, "points": points},
            }
        ],
        "gold_probability": {"share_above_0_9": 0.75, "histogram": [1, *[0] * 8, 3]},
        "confusable": {"questions": 2, "f1": 50.0},
        "agreement": means | {"by_edges": [means | {"edges": 1}]},
        "delta_q": [{"hop": 1, "questions": 4, **values}],
        "path_diversity": {"mean": 0.25, "questions": 2, "distances": [0.2, 0.3]},
    }
    return diagnosis


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):  # a user's own
        written = Page(tmp_path_factory.mktemp("report"), full(AWKWARD))
        assert matplotlib.rcParams["text.usetex"]
    return written


def test_every_figure_is_inline_with_a_caption(page):
    assert page.tags["svg"] == page.tags["figcaption"] == 7
    assert {"After training: 1.75", "Before training: undefined", "ΔQ 0.70"} <= {
        *page.texts["text"]
    }
    assert "75% above 0.9" in page.source


def test_it_refers_to_nothing_outside_itself(page):
    ids = [value for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert len(ids) == len(set(ids)) and links <= {f"#{name}" for name in ids}
    assert "://" not in page.source and "@import" not in page.source


def test_users_text_stays_text_also_inside_figures(page):
    assert not {"script", "img"} & page.tags.keys()
    assert AWKWARD in page.texts["bdi"] and AWKWARD in page.texts["li"]
    tips = [text for text in page.texts["title"] if text.strip()]
    assert tips[1:] == [AWKWARD, "second", "third", "fourth"] * 2


def test_with_no_gold_plans_it_claims_nothing(tmp_path):
    source = Page(tmp_path, blank()).source
    assert "no confusion could be looked for" in source and "confused no plans" not in source
    assert "<svg" not in source


def test_thousands_of_wrong_answers_are_folded_and_counted(tmp_path):
    many = [wrong_answer(f"question {n} \ud800") for n in range(MAX_ROWS + 3000)]
    page = Page(tmp_path, blank() | {"wrong": many})
    assert page.tags["bdi"] == 3 * MAX_ROWS and page.tags["details"] > 10
    assert "And 3,000 more" in page.source and len(page.source) < 2_000_000


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(output, "find_spec", lambda name: name == "jinja2" or None)
    with pytest.raises(HoptrailError, match=r"needs matplotlib\.\n.*\[report\]"):
        output.check_report(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "is a folder"), ("q.jsonl", "not replaced"), ("q.jsonl/r.html", "cannot be written")],
)
def test_a_bad_place_is_refused_before_the_work(tmp_path, name, cause):
    (tmp_path / "q.jsonl").write_text("{}")
    with pytest.raises(InputError, match=cause):
        output.check_report(tmp_path / name)
