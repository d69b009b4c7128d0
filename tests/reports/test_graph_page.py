"""The page of `info --report`, in headless Chromium."""

import os
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

import hoptrail

MARKUP = "</script><img src=x onerror=alert(1)>"
BOUNDS = "boxes => boxes.map(box => box.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """Opens a graph's report, which must raise no error and load nothing."""
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("HOPTRAIL_REQUIRE_SERVERS") else pytest.skip
        stop("chromium is not on PATH. .ci/install-servers installs it.")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu"]
        ).new_page()
        problems, requests = [], []
        for event in ("pageerror", "console", "dialog"):
            tab.on(event, lambda problem: problems.append(problem))
        tab.on("request", lambda request: requests.append(request.url))

        def show(graph, description=None):
            file = tmp_path_factory.mktemp("report") / "shape.html"
            hoptrail.info(graph, description, report=file)
            requests.clear()
            tab.goto(file.as_uri())
            tab.wait_for_selector("#diagram svg")
            assert not problems
            assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
            return tab

        yield show


def test_tables_are_boxes_guesses_are_dashed_and_text_stays_text(show, tmp_path):
    (tmp_path / "Employee.csv").write_text(f"EmployeeId,Name\n1,{MARKUP}\n2,Bo\n3,Cy\n")
    (tmp_path / "Customer.csv").write_text("CustomerId,Name,SupportRepId\n1,D,2\n2,E,3\n3,F,2\n")
    said = {
        "types": {"Customer": {"words": MARKUP}},
        "relations": {"Customer.SupportRepId": {"words": "<b>served by</b>"}},
    }
    tab = show(tmp_path, said)
    assert set(tab.locator(".box title").all_text_contents()) == {MARKUP, "employee"}
    assert tab.locator(".box .count").all_text_contents() == ["3", "3"]
    assert tab.locator(".arrow text").all_text_contents() == ["<b>served by</b>"]
    dashes = tab.locator(".arrow path").evaluate("path => getComputedStyle(path).strokeDasharray")
    assert dashes != "none"
    assert "also fits" in tab.locator("section").first.inner_text()
    assert MARKUP in tab.locator("#types").inner_text() and tab.locator("img").count() == 0


@pytest.mark.parametrize("types", [1, 13, 100])
def test_every_type_and_link_is_drawn_and_no_boxes_overlap(show, tmp_path, types):
    lines = (f":n{n} a :T{n} ; :size {n} ; :to{n} :n{n // 3} ." for n in range(types))
    (file := tmp_path / "g.ttl").write_text("\n".join(["@prefix : <http://e.org/> .", *lines]))
    tab = show(file)
    boxes = tab.locator(".box .body").evaluate_all(BOUNDS)
    assert len(boxes) == tab.locator(".arrow").count() == types
    assert tab.locator(".arrow.guessed").count() == 0
    for a, b in combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    assert min(text["height"] for text in tab.locator(".box .title").evaluate_all(BOUNDS)) >= 9


def test_a_report_does_not_replace_another_kind_of_file(family_file):
    with pytest.raises(hoptrail.InputError, match="not named as an HTML file"):
        hoptrail.info(family_file, report=family_file)
