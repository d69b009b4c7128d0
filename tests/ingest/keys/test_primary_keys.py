import pytest
from ingest.keys.guessed import guess, guess_staged, stage, stage_query


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("name,id / Emma,1 / Kim,2", "id"),
        ("shelf_id,BookID / 1,1 / 2,2", "BookID"),
        ("title,isbn / Emma,014-1 / Kim,014-2", "isbn"),
        ("b_bookkey,b_title,b_year / 1,Emma,1815 / 2,Kim,1901", "b_bookkey"),
        ("title,year / Emma,1815 / Kim,1901", "title"),
        ("title,year / Emma,1815 / Emma,1901", ""),
        ("year,pages / 1815,300 / 1901,200", ""),
        ("last_name,first_name / Lee,Ann / Wu,Bo", ""),
    ],
)
def test_the_key_is_the_unique_column_that_is_named_as_one(staging, text, key):
    assert guess(staging, {"books": text}).keys == {"books": key}


@pytest.mark.parametrize("last", ["3", ""])
def test_an_id_with_a_repeat_or_a_gap_is_no_key_but_is_still_referred_to(staging, last):
    tables = {
        "books": f"id,title / 1,Emma / 2,Kim / 3,Jazz / {last},Ada",
        "loans": "id,book_id / 1,2 / 2,2",
    }
    got = guess(staging, tables)
    assert (got.keys["books"], got.links) == ("", {"loans.book_id": "books.id"})
    [warning] = got.guesses.warnings
    assert 'key = ["COLUMN"] under [tables.books]' in warning.message


def test_a_repeat_outside_the_sample_is_found(staging):
    query = "SELECT i, CASE WHEN i = 40001 THEN 30001 ELSE i END FROM range(50000) t(i)"
    assert guess_staged(staging, [stage_query(staging, "books", "id", query)]).keys == {"books": ""}


@pytest.mark.parametrize(("rows", "key"), [(3, ""), (60, "book_id+tag_id")])
def test_a_pair_of_foreign_keys_is_the_key_unless_chance_explains_it(staging, rows, key):
    pairs = f"SELECT i, i // 2 % 10 + i % 2, i // 20 * 3 + i % 2 * 2 FROM range({rows}) t(i)"
    tables = [
        stage_query(staging, "books", "id", "SELECT i, i FROM range(20) t(i)"),
        stage_query(staging, "tags", "id", "SELECT i, i FROM range(20) t(i)"),
        stage_query(staging, "book_tags", "book_id,tag_id", pairs),
    ]
    got = guess_staged(staging, tables)
    assert (got.keys["book_tags"], len(got.links)) == (key, 2)


def test_a_junction_tables_first_column_is_not_its_key(staging):
    tables = {
        "books": "id / 1 / 2",
        "tags": "id / 1 / 2",
        "book_tags": "book_id,tag_id / 1,2 / 2,2",
    }
    got = guess(staging, tables)
    assert (got.keys["book_tags"], len(got.links)) == ("", 2)


def test_declared_and_described_keys_are_believed(staging):
    text = "id,title / 1,Emma / 2,Emma"
    declared, keyless = stage(staging, "a", text), stage(staging, "b", text)
    declared.primary_key, keyless.key_source = (declared.columns[1],), "described"
    tables = [declared, keyless, stage(staging, "c", text, id="title"), stage(staging, "d", text)]
    assert guess_staged(staging, tables).keys == {"a": "title", "b": "", "c": "title", "d": "id"}
    sources = [table.key_source for table in tables]
    assert sources == ["declared", "described", "described", "guessed"]


@pytest.mark.parametrize(("rows", "key"), [(3, ""), (15, "book_id")])
def test_a_single_foreign_key_is_the_key_unless_chance_explains_it(staging, rows, key):
    tables = [
        stage_query(staging, "books", "id", "SELECT i, i FROM range(20) t(i)"),
        stage_query(staging, "marks", "book_id,stars", f"SELECT i, i, 5 FROM range({rows}) t(i)"),
    ]
    got = guess_staged(staging, tables)
    assert (got.keys["marks"], got.links) == (key, {"marks.book_id": "books.id"})
