"""The page as a newcomer uses it: the demo's graph, the shipped base, and a proxy in front.

The browser reaches the server by a public name, over plain HTTP and under a path prefix.
"""

import json
import shutil
from importlib.resources import files
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from server import browsing
from server.browsing import answers, ask, click, give_token, reply_once
from server.served import serving

TOKEN = "open-sesame"
PHONE = {"width": 320, "height": 640}
MARKUP = "<img src=x onerror=alert(1)>"
CAPITAL, LANGUAGES = "What is the capital of Peru?", "What are the languages of Peru?"
ADDED = f"""
:Santiago_river a :River ; rdfs:label "Santiago" ; :flows_through :Ecuador .
:Odd a :Country ; rdfs:label "{MARKUP}" ; :capital :Lima ; :area 1 .
"""
# The text of every element that does not scroll by design must fit that element and the window.
CUT_OFF = """() => [...document.querySelectorAll("body *")].filter((element) => {
    if (!element.checkVisibility()) return false;
    if (element.closest(".unseen, .rows, .canvas, input")) return false;
    const { left, right } = element.getBoundingClientRect();
    const clips = getComputedStyle(element).overflowX !== "visible";
    const overflows = element.scrollWidth > element.clientWidth + 1;
    return left < 0 || right > innerWidth || (clips && overflows);
}).map((element) => element.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page-in-use")


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def server(browser, folder):
    graph = shutil.copy(files("hoptrail") / "demo" / "graph.ttl", folder / "graph.ttl")
    with graph.open("a", encoding="utf-8") as lines:
        lines.write(ADDED)
    settings = folder / "settings.toml"
    settings.write_text("[search]\nfollow_ups = true\n")
    options = ["--corrections", folder / "corrections.jsonl", "--apply-corrections"]
    options += ["--workers", 1, "--allow-host", browsing.PUBLIC_NAME, "--config", settings]
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HOPTRAIL_BASE")
        with serving(folder, graph, *options, token=TOKEN) as served:
            patch.undo()
            yield served


@pytest.fixture(scope="module")
def proxy(server):
    with browsing.reverse_proxy(server.url) as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser, proxy):
    """A phone's tab, with the drawing put away, since that is most of the cost of an answer."""
    tab = browser.new_page(reduced_motion="reduce", viewport=PHONE)
    tab.goto(f"{proxy.url}/")
    give_token(tab, TOKEN)
    ask(tab, CAPITAL)
    click(tab, "Triples", "tab")
    return tab


@pytest.fixture
def page(tab, proxy):
    with browsing.watched(tab, proxy.url):
        tab.evaluate("location.hash = ''")
        expect(tab.locator("#result")).to_be_empty()
        yield tab
        assert tab.evaluate(CUT_OFF) == []


def box(page):
    return page.get_by_role("combobox", name="Question")


def steps(page):
    return page.locator(".step")


def offer(page, text):
    return page.locator(".offers button").filter(has=page.get_by_text(text, exact=True))


def answered(page, question, *expected):
    ask(page, question)
    expect(page.locator("#asked")).to_have_text(question)
    expect(page.locator("#verdict")).to_be_visible()
    if expected:
        expect(answers(page)).to_have_text(list(expected))


def last_saved(folder):
    return json.loads((folder / "corrections.jsonl").read_text().splitlines()[-1])


def test_a_respelled_name_is_pointed_out_and_can_be_changed_beside_a_second_name(page):
    answered(page, "What is the capital of Granada?", "Saint George's")
    expect(page.locator(".read")).to_contain_text("“Granada” was read as Grenada")
    click(page, "Start afresh", "link")
    answered(page, "Which countries border both Argentnia and Peru?")
    expect(page.locator(".read")).to_contain_text("“Argentnia” was read as Argentina")
    click(page, "Another name")
    page.keyboard.type("Ecuad")
    page.get_by_role("option", name="Ecuador").first.click()
    expect(answers(page)).to_have_text(["Colombia"])


@pytest.mark.parametrize(
    ("question", "candidates"),
    [
        ("What is the capital of the Dominican?", ["Dominica", "Dominican Republic"]),
        ("Which countries use the dollar?", ["US dollar", "Jamaican dollar"]),
        ("Which countries does the Paraguay flow through?", ["Paraguay", "Paraguay River"]),
    ],
)
def test_a_name_that_is_a_close_call_offers_its_candidates(page, question, candidates):
    answered(page, question)
    for name in candidates:
        expect(page.locator(".choices bdi").get_by_text(name, exact=True)).to_be_visible()
    other = page.locator(".choices [aria-pressed=false] bdi").last
    name, before = other.inner_text(), answers(page).all_inner_texts()
    other.click()
    expect(page.locator(".own")).to_be_visible()
    expect(steps(page).filter(has_text=name)).not_to_have_count(0)
    assert answers(page).all_inner_texts() not in ([], before)


def test_what_the_graph_lacks_is_named_with_what_it_has(page, server):
    question, verdict = "What is the population of Peru?", page.locator("#verdict")
    answered(page, question)
    expect(verdict).to_contain_text('"population"')
    expect(verdict).to_contain_text("eword the question")
    with page.expect_response("**/v1/run") as run:
        click(page, "area of Peru")
    expect(answers(page)).to_have_text(["1285216"])

    doubt = {"status": "unsure", "reason": 'no step accounts for "population"', "source": "model"}
    reply_once(page, json=run.value.json() | doubt)
    click(page, "Reset")
    expect(verdict.locator(".label")).to_have_text("What it did answer: area of Peru")
    expect(verdict.locator(".notice")).to_have_text('No step accounts for "population".')


def test_an_empty_or_overlong_question_gets_a_plain_message(page):
    message = page.locator("#box-message")
    ask(page, "  ")
    expect(message).to_have_text("Type a question first.")
    ask(page, "😀" * 1001)
    too_long = "That question has 1,001 characters, and the limit is 1,000. Shorten it."
    expect(message).to_have_text(too_long)
    page.keyboard.press("Backspace")
    expect(message).to_be_empty()
    for fields, words in (
        ({"q": "x" * 1001}, too_long),
        ({"q": CAPITAL, "steps": '{"version":1,"pl'}, "This link is damaged"),
        ({"q": CAPITAL, "history": "[null]"}, "This link is damaged"),
    ):
        page.evaluate("(hash) => location.hash = hash", urlencode(fields))
        expect(page.locator(".failed")).to_contain_text(words)


def test_a_correction_is_marked_saved_only_while_it_is_what_was_saved(page, folder):
    outcome = page.locator(".correction .outcome")
    answered(page, "What is the capital of Chile?")
    click(page, "Give the right answer")
    page.keyboard.type("Atlantis")
    click(page, "Add another")
    page.keyboard.type("Quito\n")
    expect(outcome).to_contain_text("Not saved. Unknown answer 'Atlantis'")
    page.keyboard.type("Lima\n")
    expect(outcome).to_contain_text("Saved")
    assert last_saved(folder)["answers"] == ["Quito", "Lima"]
    for change in ("Remove Lima", "There is none"):
        click(page, change)
        expect(outcome).to_have_text("Changed, and not saved yet")
        click(page, "Save")
        expect(outcome).to_contain_text("Saved")
    assert last_saved(folder)["answers"] == []
    click(page, "This is right")
    expect(page.locator(".saved")).to_have_count(1)
    expect(outcome).to_be_hidden()


def test_a_save_that_fails_after_moving_on_stays_in_sight_until_it_is_saved(page, folder):
    held, question = [], "What is the capital of Cuba?"
    answered(page, question, "Havana")
    page.route("**/v1/corrections", lambda route: held.append(route), times=1)
    click(page, "This is right")
    answered(page, CAPITAL, "Lima")
    held[0].fulfill(status=500, json={"detail": "The disk is full."})
    click(page, "Start afresh", "link")
    notice = page.locator("#unsaved")
    expect(notice).to_contain_text(
        f"The correction to “{question}” was not saved. The disk is full."
    )
    click(page, "Save again")
    expect(notice).to_be_empty()
    assert last_saved(folder)["question"] == question


@pytest.mark.parametrize(
    ("before", "after", "option", "completed"),
    [
        ("Is Para", "guay big?", "Paraguay country", "Is Paraguay big?"),
        ("Is Cos", "ta Rica big?", "Costa Rica country", "Is Costa Rica big?"),
        ("Is Cos", " a big one?", "Costa Rica country", "Is Costa Rica a big one?"),
        ("Is USA", "", "United States also “USA”", "Is United States"),
    ],
)
def test_completion_replaces_the_whole_name_at_the_caret(page, before, after, option, completed):
    box(page).fill(after)
    page.keyboard.press("Home")
    page.keyboard.insert_text(before)
    page.get_by_role("option", name=option).first.click()
    expect(box(page)).to_have_value(completed)


def test_completion_tells_namesakes_apart_and_keeps_the_pick(page):
    box(page).fill("Which countries does Santiago")
    expect(page.get_by_role("option", name="Santiago")).to_have_count(2)
    page.get_by_role("option", name="Santiago river").click()
    with page.expect_response("**/v1/ask") as reply:
        page.keyboard.type(" flow through?\n")
    river = "http://example.org/americas/Santiago_river"
    assert [entity["id"] for entity in reply.value.json()["entities"]][:1] == [river]
    expect(page.get_by_label("Remove Santiago")).to_be_visible()


@pytest.mark.parametrize("noun", ["answer", "row"])
def test_more_rows_come_into_view_and_a_filter_says_when_none_is_left(page, server, noun):
    items = [{"value": f"a rather long item, number {number}"} for number in range(300)]
    table = {"columns": ["item"], "rows": [[item] for item in items]} if noun == "row" else {}
    reply_once(page, json=server.ask(CAPITAL).json() | {"answers": items} | table)
    answered(page, CAPITAL)
    for first_new in (30, 230):
        click(page, "Show more")
        expect(page.get_by_text(items[first_new]["value"], exact=True)).to_be_in_viewport(ratio=0.9)
    page.get_by_label(f"Filter the {noun}s").fill("zebra")
    expect(page.locator("#verdict [role=status]")).to_have_text(f"No {noun} contains “zebra”.")


def test_a_plan_is_edited_by_keyboard_undone_linked_to_and_saved(page, folder):
    question = "What is the capital of Bolivia?"
    answered(page, question, "Sucre")
    expect(page.locator(".plan .about")).to_have_text(
        ["for “Bolivia”1 result", "for “capital”1 result"]
    )
    steps(page).last.press("Enter")
    expect(page.locator("#asked mark")).to_have_text("capital")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("language")
    expect(page.locator(".offers button").first).to_contain_text("4 results: Spanish")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(answers(page)).to_have_count(4)
    expect(steps(page).last).to_be_focused()
    expect(page.locator(".confidence")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(answers(page)).to_have_text(["Sucre"])
    page.go_forward()
    expect(answers(page)).to_have_count(4)

    link = page.url
    click(page, "Start afresh", "link")
    page.goto(link)
    expect(answers(page)).to_have_count(4)
    click(page, "Save as the right plan")
    expect(page.locator(".saved")).to_have_text("Saved, and in use for this question")
    assert last_saved(folder)["question"] == question
    click(page, "Start afresh", "link")
    answered(page, question)
    expect(answers(page)).to_have_count(4)
    expect(page.locator("#verdict")).to_contain_text("From a saved correction")


def test_steps_and_columns_are_added_changed_and_removed(page):
    answered(page, CAPITAL, "Lima")
    click(page, "Add a step")
    page.get_by_label("Find a step").fill("capital")
    page.locator(".offers button", has_text="go to").filter(has_text=MARKUP).first.click()
    expect(answers(page).filter(has_text=MARKUP)).to_be_visible()
    click(page, "Undo")
    expect(steps(page)).to_have_count(2)
    steps(page).last.click()
    page.get_by_label("Find a step").fill("border")
    page.locator(".offers button", has_text="5 results").filter(has_text="go to").first.click()
    expect(answers(page)).to_have_count(5)

    click(page, "Add a step")
    page.get_by_label("Find a step").fill("area over 1000000")
    offer(page, "keep those whose area is more than 1000000").click()
    expect(page.locator(".plan .size")).to_have_text(["1 result", "5 results", "3 results"])
    steps(page).last.click()
    page.get_by_label("Another number").fill("lots")
    click(page, "Change")
    expect(page.locator(".value .error")).to_contain_text("lots")
    page.get_by_label("Another number").fill("2000000")
    click(page, "Change")
    expect(answers(page)).to_have_text(["Brazil"])

    click(page, "Add a column")
    page.get_by_label("Find a step").fill("capital")
    offer(page, "show the capital").click()
    cells = page.locator(".rows td")
    expect(cells).to_have_text(["Brazil", "Brasília"])
    page.get_by_label("Remove the step: keep").click()
    expect(cells).to_have_count(10)
    expect(page.locator("main img")).to_have_count(0)


def test_a_conversation_sends_its_history_shows_what_is_carried_and_starts_afresh(page, server):
    def history_sent(act):
        with page.expect_response("**/v1/ask") as response:
            act()
        expect(page.locator("#verdict")).to_be_visible()
        return [
            (x["question"], x["steps"]) for x in response.value.request.post_data_json["history"]
        ]

    first = server.ask(CAPITAL).json()
    answered(page, CAPITAL, "Lima")
    earlier = [(CAPITAL, first["steps"])]
    reply_once(page, json=server.ask("Who is Zzyzx?").json())
    assert history_sent(lambda: ask(page, "Who is Zzyzx?")) == earlier
    expect(box(page)).to_have_value("Who is Zzyzx?")  # declined, so it is no turn to build on
    assert history_sent(lambda: ask(page, "What about Haiti?")) == earlier
    expect(answers(page)).to_have_text(["Port-au-Prince"])
    expect(page.locator(".carried b")).to_contain_text("capital")
    expect(page.locator(".plan .tag")).to_have_count(1)
    assert history_sent(lambda: click(page, "Ask it on its own")) == []
    page.go_back()
    expect(page.locator(".carried b")).to_be_visible()
    click(page, "Reword")
    assert history_sent(lambda: ask(page, "What about Ecuador?")) == earlier
    expect(page.locator(".earlier li, #asked")).to_have_text([CAPITAL, "What about Ecuador?"])
    page.get_by_label("Earlier questions").get_by_role("button", name=CAPITAL).click()
    expect(answers(page)).to_have_text(["Lima"])
    click(page, "Start afresh", "link")
    assert history_sent(lambda: ask(page, LANGUAGES)) == []


def test_no_text_is_cut_off_on_a_phone_and_plans_are_in_english(page):
    box(page).fill("Saint Vinc")
    expect(page.get_by_role("option").first).to_be_visible()
    assert page.evaluate(CUT_OFF) == []
    answered(page, "Which of all the countries in the graph use the dollar as their currency?")
    steps(page).first.click()
    expect(page.locator(".offers button").first).to_be_visible()
    click(page, "Give the right answer")
    click(page, "SPARQL", "tab")
    assert page.evaluate(CUT_OFF) == []
    expect(page.locator("#result")).not_to_contain_text("backwards")
    click(page, "Start afresh", "link")
    answered(page, "Who is Zzyzx?")
    expect(page.locator("main")).not_to_contain_text("topic")


@pytest.mark.parametrize("status", [502, 503])
def test_a_proxys_error_page_is_explained_and_can_be_tried_again(page, proxy, status):
    proxy.outage = status
    try:
        ask(page, CAPITAL)
        expect(page.locator(".failed .reason")).to_have_text(
            f"A proxy could not reach the server (status {status}). It may be restarting."
        )
    finally:
        proxy.outage = None
    click(page, "Try again")
    expect(answers(page)).to_have_text(["Lima"])


def test_a_link_keeps_the_prefix_and_is_copied_over_plain_http(page, proxy):
    assert page.evaluate("navigator.clipboard") is None
    answered(page, CAPITAL, "Lima")
    click(page, "Copy link")
    expect(page.locator("#verdict .copy")).to_contain_text("Copied")
    box(page).press("Control+v")
    expect(box(page)).to_have_value(f"{proxy.url}/#{urlencode({'q': CAPITAL})}")


def test_the_card_about_a_missing_token_goes_once_one_is_accepted(page):
    answered(page, CAPITAL, "Lima")
    page.evaluate("sessionStorage.clear()")
    page.reload()
    give_token(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    page.keyboard.press("Escape")
    expect(page.locator(".failed")).to_contain_text("needs a token")
    box(page).fill("Peru")  # completion asks for the token too
    give_token(page, TOKEN)
    expect(answers(page)).to_have_text(["Lima"])
