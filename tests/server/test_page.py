"""The page in headless Chromium, against one real server that needs a token."""

import csv
import json
from urllib.parse import urlencode

import family
import pytest
from playwright.sync_api import expect
from server.browsing import answers, ask, chromium, click, give_token, reply_once, watched
from server.served import serving
from table_answers import SALES

TOKEN = "open-sesame"
MARKUP = "<img src=x onerror=alert(1)>"
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd", "-2+3"]
PLAIN = ["-5", "1.5e3", 'Tór, "the old"', MARKUP]
FACTS = family.facts()
BORN, HOME = "Where was Alavex born?", FACTS["Alavex", "born_in"]
EMPLOYED, FIRM = "Who employs Brimir?", FACTS["Brimir", "works_for"]
ODD, MANY = "Where was Oddrix born?", "Where was Manyor born?"
# Readings that are close, so that some of these have an alternative whatever the model's seed.
VAGUE = [
    wording.format(person)
    for person in family.UNSEEN[:6]
    for wording in ("Who is {}'s in-law?", "Which town is {}'s?", "Where does {} work?")
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def corrections(tmp_path_factory):
    return tmp_path_factory.mktemp("corrections") / "corrections.jsonl"


@pytest.fixture(scope="module")
def server(browser, family_model, corrections, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    graph = family.write_graph(folder / "family.txt")
    with graph.open("a", encoding="utf-8") as lines:
        lines.writelines(f"Oddrix|born_in|{town}\n" for town in FORMULAS + PLAIN)
        lines.writelines(f"Manyor|born_in|Plot{number:03}\n" for number in range(1000))
    options = ("--model", family_model, "--corrections", corrections, "--workers", 1)
    with serving(folder, graph, *options, token=TOKEN) as served:
        yield served


@pytest.fixture(scope="module")
def tab(browser, server):
    """One tab for all the tests, which has been given the token as a user would give it."""
    context = browser.new_context(
        base_url=server.url, permissions=["clipboard-read", "clipboard-write"]
    )
    tab = context.new_page()
    tab.goto("/")
    give_token(tab, TOKEN)
    expect(tab.locator("#counts")).to_contain_text("triples")
    return tab


@pytest.fixture
def page(tab, server):
    with watched(tab, server.url):
        tab.set_viewport_size({"width": 1100, "height": 800})
        tab.goto("/")
        yield tab


def drawn(page, selector="node"):
    """The words on the canvas, from Cytoscape's own record."""
    expect(page.get_by_label("Zoom in")).to_be_visible()
    script = "(canvas, selector) => canvas._cyreg.cy.$(selector).map((node) => node.data('label'))"
    return page.locator(".canvas").evaluate(script, selector)


def last_saved(page, corrections):
    expect(page.locator(".saved")).to_be_visible()
    return json.loads(corrections.read_text().splitlines()[-1])


def test_a_question_is_answered_and_its_trail_opens(page, server):
    answer = server.ask(BORN).json()
    ask(page, BORN)
    expect(answers(page)).to_have_text([HOME])
    caveat = "" if answer["calibrated"] else ", not calibrated on real questions"
    expect(page.locator(".confidence")).to_have_text(
        f"{int(answer['confidence'] * 100 + 0.5)}% confidence{caveat}"
    )
    expect(page.locator(".step")).to_have_text(answer["wording"])
    assert drawn(page) == ["Alavex", HOME, "born in"]
    click(page, "Triples", "tab")
    expect(page.get_by_role("cell")).to_have_text(["Alavex", "born in", HOME])
    click(page, "SPARQL", "tab")
    click(page, "Copy SPARQL")
    expect(page.locator("#trail .copy")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == answer["sparql"]


def test_one_click_saves_an_alternative_as_the_right_reading(page, server, corrections):
    replies = (server.ask(question).json() for question in VAGUE)
    answer = next(reply for reply in replies if reply["alternatives"])
    right = answer["alternatives"][0]
    ask(page, answer["question"])
    click(page, "This one is right")
    record = last_saved(page, corrections)
    assert (record["question"], len(record["answers"])) == (answer["question"], right["count"])
    assert all(
        json.dumps(item.get("id", item.get("value"))) in json.dumps(record["answers"])
        for item in right["answers"]
    )


def test_typed_answers_are_saved_and_an_unknown_one_is_explained(page, corrections):
    ask(page, BORN)
    click(page, "Give the right answer")
    page.keyboard.type("Atlantis\n")
    expect(page.locator(".correction")).to_contain_text("Not saved. Unknown answer 'Atlantis'")
    page.keyboard.type("Galep")
    page.get_by_role("option", name="Galeport").click()
    page.keyboard.type("Fernby\n")
    assert last_saved(page, corrections)["answers"] == [{"id": "Galeport"}, "Fernby"]


def test_the_keyboard_alone_completes_a_name_asks_and_reads_the_trail(page):
    page.get_by_role("combobox", name="Question").focus()
    page.keyboard.type("Who employs brimi")
    expect(page.get_by_role("option")).to_contain_text(["Brimir"])
    page.keyboard.press("ArrowDown")
    page.keyboard.type("\n?\n")
    expect(page.locator("#asked")).to_have_text(EMPLOYED)
    expect(answers(page)).to_have_text([FIRM])
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator("[role=tab]:focus").count():
            break
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("cell")).to_have_text(["Brimir", "works for", FIRM])


def test_an_example_is_asked_by_a_click_and_back_returns_to_the_question_before(page, server):
    example = server.get("/v1/graph").json()["examples"][0]
    page.goto(f"/#{urlencode({'q': BORN})}")
    expect(answers(page)).to_have_text([HOME])
    click(page, example)
    expect(answers(page)).to_have_text([a["name"] for a in server.ask(example).json()["answers"]])
    page.go_back()
    expect(page.locator("#asked")).to_have_text(BORN)
    expect(answers(page)).to_have_text([HOME])


def test_markup_stays_text_on_the_page_and_formulas_stay_text_in_the_csv(page):
    ask(page, ODD)
    expect(answers(page).filter(has_text=MARKUP)).to_be_visible()
    click(page, "Triples", "tab")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    with page.expect_download() as download:
        click(page, "Download CSV")
    text = download.value.path().read_text(encoding="utf-8-sig")
    cells = {row["name"] or row["value"] for row in csv.DictReader(text.splitlines())}
    assert cells == {f"'{formula}" for formula in FORMULAS} | set(PLAIN)
    assert '"-5"' not in text
    ask(page, f"Who is {MARKUP}?")
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_thousand_answers_are_paged_and_folded_also_on_a_phone(page):
    ask(page, MANY)
    expect(page.get_by_role("heading", name="1,000 answers")).to_be_visible()
    expect(answers(page)).to_have_count(30)
    downwards = "(c) => c._cyreg.cy.$('.answer').map((n) => [n.position('y'), n.data('label')])"
    assert len(drawn(page, ".answer")) == 7
    labels = [label for _, label in sorted(page.locator(".canvas").evaluate(downwards))]
    assert labels == [*answers(page).all_inner_texts()[:6], "994 more"]
    page.get_by_label("Filter the answers").fill("plot99")
    expect(answers(page)).to_have_count(10)
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("() => document.querySelector('.canvas')._cyreg.cy.width() < 360")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert len(drawn(page, ".answer")) - 1 + int(drawn(page, ".fold")[0].split()[0]) == 1000


def test_a_table_is_sorted_charted_and_downloaded_also_on_a_phone(page):
    reply_once(page, json=SALES.to_json())
    ask(page, SALES.question)
    table, verdict = page.get_by_role("region", name="Table"), page.locator("#verdict")
    totals, bars = table.locator("td:nth-child(4)"), page.locator(".chart rect")
    expect(totals).to_have_text(["9.5", "", "-0.3", "100.0"])
    for words in ("cut at 4 rows", "“Pery” was read as Peru", "division by zero", MARKUP):
        expect(verdict).to_contain_text(words)
    for heading, order, expected in (
        ("founded", "ascending", ["100.0", "9.5", "", "-0.3"]),
        ("debt", "ascending", ["9.5", "100.0", "", "-0.3"]),
        ("sum of total", "ascending", ["-0.3", "9.5", "100.0", ""]),
        ("sum of total", "descending", ["100.0", "9.5", "-0.3", ""]),
    ):
        table.get_by_role("button", name=heading, exact=True).press("Enter")
        expect(totals).to_have_text(expected)
        expect(table.locator(f"[aria-sort={order}]")).to_have_text(heading)

    expect(page.get_by_role("img", name="Bar chart of sum of total by country")).to_be_visible()
    widths = [float(bar.get_attribute("width")) for bar in bars.all()]
    assert [100 * width / widths[0] for width in widths] == pytest.approx([100, 9.5, 0.3])
    page.get_by_label("Column to chart").select_option("debt")
    expect(page.locator(".chart .value")).to_have_text(["80", "-1,200", "", "900"])

    with page.expect_download() as download:
        click(page, "Download CSV")
    assert download.value.path().read_text(encoding="utf-8-sig").splitlines() == [
        '"country","debt","founded","sum of total"',
        ',80,"02/03/1776",100',
        '"Peru",-1200,"28/07/1821",9.5',
        f'"{MARKUP}",,,-0.3',
        '"\'=1+1",900,"01/01/1900",',
    ]
    click(page, "SQL", "tab")
    expect(page.get_by_role("tabpanel")).to_contain_text('FROM "invoice"')
    expect(page.get_by_role("tab", name="Cypher")).to_have_count(0)
    expect(page.locator("main img")).to_have_count(0)
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("() => document.querySelector('.chart svg').width.baseVal.value < 360")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_long_table_of_dates_is_paged_filtered_and_drawn_as_a_line(page):
    days = range(100)
    table = {
        "columns": ["day", "sales"],
        "rows": [[{"value": f"day {day}"}, {"value": day % 7}] for day in days],
        "column_kinds": ["date", "number"],
        "numeric": [[86_400 * day for day in days], [day % 7 for day in days]],
    }
    reply_once(page, json=SALES.to_json() | table)
    ask(page, SALES.question)
    rows = page.locator(".rows tbody tr")
    expect(rows).to_have_count(30)
    expect(page.get_by_role("img", name="Line chart of sales by day")).to_be_visible()
    click(page, "Show more")
    expect(rows).to_have_count(100)
    page.get_by_label("Filter the rows").fill("day 9")
    expect(rows).to_have_count(11)


def test_a_value_is_not_shown_as_the_node_whose_id_it_spells(page):
    script = """async () => {
        const { triplesOf } = await import("./page/trail/evidence.js");
        const evidence = [["7", "age", "54"], ["7", "knows", "54"]];
        const nodes = new Map([["7", { name: "Ann" }], ["54", { name: "Bob" }]]);
        const relation_details = [{ id: "age", kind: "number" }, { id: "knows", kind: null }];
        return triplesOf({ evidence }, nodes, { relation_details }).map(({ object }) => object);
    }"""
    assert page.evaluate(script) == [{"value": "54"}, {"id": "54", "name": "Bob"}]


def test_a_node_with_neither_name_nor_type_is_drawn_by_the_end_of_its_iri(page, server):
    id = "http://example.org/a/long/path/n7"
    evidence = [["Alavex", "shared prefix " * 9 + "wedding", id]]
    answer = server.ask(BORN).json() | {"answers": [{"id": id, "name": None}], "evidence": evidence}
    reply_once(page, json=answer)
    nodes = {id: {"name": None, "description": f"{id} (year: 1990)"}}
    page.route("**/v1/nodes", lambda route: route.fulfill(json={"nodes": nodes}))
    ask(page, BORN)
    assert drawn(page, ".answer") == ["n7\n1990"]
    assert drawn(page, ".label")[0].endswith("wedding")


def test_a_late_reply_does_not_replace_a_newer_one(page, server):
    held = []
    # A reply may already be on its way when its request is given up.
    page.evaluate(
        "() => { const f = fetch; window.fetch = (u, o) => f(u, { ...o, signal: null }); }"
    )
    page.route("**/v1/ask", lambda route: held.append(route), times=1)
    ask(page, BORN)
    expect(page.get_by_role("heading", name="Looking for the answer")).to_be_visible()
    ask(page, EMPLOYED)
    expect(answers(page)).to_have_text([FIRM])
    with page.expect_request_finished(lambda request: request == held[0].request):
        held[0].fulfill(json=server.ask(BORN).json())
    page.wait_for_timeout(300)
    expect(answers(page)).to_have_text([FIRM])


def test_a_refusal_is_shown_with_its_ways_forward(page, server):
    verdict = page.locator("#verdict")
    declined = server.ask("Zzyzx qwfp?").json()
    hints = {"near_names": [{"id": "Brimir", "name": "Brimir"}]}
    reply_once(page, json=declined | hints)
    ask(page, "Who employs them?")
    expect(verdict.get_by_role("heading")).to_have_text("No answer")
    click(page, "Brimir")
    expect(answers(page)).to_have_text([FIRM])
    expect(page.get_by_label("Remove Brimir")).to_be_visible()


def test_a_failure_says_why_and_can_be_tried_again(page):
    failure = page.locator(".failed")
    page.goto(f"/#{urlencode({'q': EMPLOYED, 'topic': 'Nobody'})}")
    expect(failure).to_contain_text("Cannot be asked")
    reply_once(page, status=503, headers={"Retry-After": "2"}, json={"detail": "Too many wait."})
    ask(page, BORN)
    expect(failure).to_contain_text("Too many wait.")
    expect(failure).to_contain_text("Wait 2 seconds")
    page.route("**/v1/ask", lambda route: route.abort(), times=1)
    click(page, "Try again")
    expect(failure).to_contain_text("The server cannot be reached.")
    click(page, "Try again")
    expect(answers(page)).to_have_text([HOME])


def test_a_wrong_token_is_asked_for_again_and_the_question_is_kept(page):
    page.evaluate("sessionStorage.clear()")
    page.goto(f"/#{urlencode({'q': BORN})}")
    page.reload()
    give_token(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    give_token(page, TOKEN)
    expect(answers(page)).to_have_text([HOME])
