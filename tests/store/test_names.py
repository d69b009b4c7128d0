import multiprocessing
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph import spelling
from hoptrail.graph.terms import Literal, Node
from hoptrail.ingest.build.name_index import write_index
from hoptrail.store.names import SEARCHED_WORDS, NameEntry, SqliteNameIndex

ROWS = [
    ("Paris", Node("paris-texas"), 3, "name"),
    ("Paris", Node("paris-france"), 90, "name"),
    ("PARIS", Literal("PARIS"), 1, "value"),
    ("City of Light", Node("paris-france"), 90, "alias"),
    ("Barack_Obama", Node("barack"), 50, "name"),
    ("Michelle Obama", Node("michelle"), 40, "name"),
    ("Amélie", Node("amelie"), 5, "name"),
    ("Spider-Man", Node("spider"), 5, "name"),
    ("!!!", Node("band"), 2, "name"),
    ("Country", Node("country"), 200, "type"),
    ("United States of America", Node("usa"), 99, "name"),
    ('Near "or" Not', Node("operators"), 1, "name"),
    ("long " * 50, Literal("long " * 50), 1, "value"),
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "odd ?#% name.sqlite"
    write_index(path, (NameEntry(row[0], i, *row[2:]) for i, row in enumerate(ROWS)))
    return path


@pytest.fixture
def index(path):
    return SqliteNameIndex(path, lambda number: ROWS[number][1])


def texts(names):
    return [name.text for name in names]


def test_exact_gives_every_bearer_with_the_best_connected_first(index):
    assert index.exact("paris") == [Node("paris-france"), Node("paris-texas"), Literal("PARIS")]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("  barack   OBAMA ", Node("barack")),
        ("city_of_light", Node("paris-france")),
        ("AME\u0301LIE", Node("amelie")),
        ("!!!", Node("band")),
        ("country", Node("country")),
        ("long " * 50, Literal("long " * 50)),
    ],
)
def test_exact_ignores_case_underscores_and_spare_space(index, text, term):
    assert index.exact(text) == [term]


@pytest.mark.parametrize("text", ["Amelie", "Spider Man", "Obama", "!!", "", "\ud800", "a\0b"])
def test_exact_needs_the_accents_the_punctuation_and_every_word(index, text):
    assert index.exact(text) == []


def test_changing_a_result_leaves_the_cache_alone(index):
    index.exact("Amélie").clear()
    assert index.exact("Amélie") == [Node("amelie")]


def test_names_are_found_by_key_by_word_and_by_initials(index):
    assert texts(index.keyed("spiderman")) == ["Spider-Man"]
    assert index.next_key("barack") == "barackobama"
    assert texts(index.containing(["obama"], 5)) == ["Barack_Obama", "Michelle Obama"]
    assert texts(index.containing(["obama"], 1)) == ["Barack_Obama"]
    assert texts(index.containing(["obama", "michelle"], 5)) == ["Michelle Obama"]
    assert texts(index.abbreviated("usa", 5)) == ["United States of America"]
    assert texts(index.abbreviated("us", 5)) == []
    assert texts(index.abbreviated("us", 5, longer=True)) == ["United States of America"]
    assert (index.frequency("obama"), index.frequency("nobody")) == (2, 0)


def test_an_unfinished_text_is_completed_by_its_start_or_its_words(index):
    assert texts(index.completions("spiderm", 5)) == ["Spider-Man"]
    assert texts(index.completions("states of ameri", 5)) == ["United States of America"]
    assert index.completions("ameri states", 5) == []


@pytest.mark.parametrize("typo", ["pbama", "obamq", "obmaa", "oabma", "obma", "obaama", "bama"])
def test_one_edit_anywhere_in_a_word_is_found(index, typo):
    assert index.near_words(typo, 1) == ["obama"]


def test_search_operators_and_sql_are_only_text(index):
    assert texts(index.containing(["NEAR", "OR", "NOT"], 5)) == ['Near "or" Not']
    assert index.containing(["oba*"], 5) == []
    assert index.containing(['obama" OR "paris'], 5) == []
    assert index.exact("x' OR '1'='1") == []


def test_an_empty_index_finds_nothing(tmp_path):
    write_index(tmp_path / "names", [])
    index = SqliteNameIndex(tmp_path / "names", Node)
    assert (index.size(), index.exact("a"), index.next_key("a")) == (0, [], "")


def test_threads_share_an_index(index):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(index.frequency, ["obama"] * 100)) == {2}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_open_index_works_on_both_sides_of_a_fork(index):
    assert index.frequency("obama") == 2
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(index.exact("spider-man")))
    child.start()
    child.join(30)
    assert child.exitcode == 0
    assert results.get() == index.exact("spider-man") == [Node("spider")]


@pytest.mark.parametrize("harm", ["missing", "damaged", "another format"])
def test_an_unreadable_file_is_reported_at_first_use(path, harm):
    if harm == "missing":
        path.unlink()
    elif harm == "damaged":
        path.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    index = SqliteNameIndex(path, Node)
    with pytest.raises(InputError, match="Import the graph again"):
        index.exact("Paris")


def test_a_failed_write_names_the_file(tmp_path):
    with pytest.raises(HoptrailError, match=r"could not write .*names"):
        write_index(tmp_path / "absent" / "names", [])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text("aB1 &-é東\xa0\n") | st.sampled_from(["Isle of Man", "the U.K."]), min_size=1)
)
def test_an_index_stores_each_name_s_own_key_and_initials(tmp_path_factory, texts):
    path, texts = tmp_path_factory.mktemp("index") / "names", list(dict.fromkeys(texts))
    write_index(path, [NameEntry(text, term, 1, "name") for term, text in enumerate(texts)])
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT text, key, initials FROM entries ORDER BY id").fetchall()
    seen = set()
    for text, key, initials in rows:
        words = tuple(spelling.words(text))
        searched = words not in seen and len(words) <= SEARCHED_WORDS
        assert (key, initials or "") == (spelling.key(text), spelling.initials(words) * searched)
        seen.add(words)
    assert [text for text, _, _ in rows] == texts
