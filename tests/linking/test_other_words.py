"""Names that a question gives in part, in other words, or beside a type or a place."""

import sqlite3
from contextlib import closing

import pytest

from hoptrail.answering import hints
from hoptrail.graph.terms import Literal
from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace

SQL = """
CREATE TABLE singers (id INTEGER PRIMARY KEY, first_name, last_name, sex, country, language,
    state, on_tour, status, hometown);
INSERT INTO singers VALUES
    (1, 'Ann', 'Lee', 'F', 'France', 'Italian', 'FL', 'Y', 'done', 'Louisville, Kentucky'),
    (2, 'Bo', 'Marsh', 'M', 'USA', 'Dutch', 'NY', 'N', 'Nominated', 'Hiram, Georgia'),
    (3, 'Cy', 'Lee', 'M', ' Japan ', 'Dutch', 'IN', 'N', 'done', 'Macon, Georgia');
CREATE TABLE car_makers (id INTEGER PRIMARY KEY, founded);
CREATE TABLE InvoiceLine (id INTEGER PRIMARY KEY, price);
CREATE TABLE county_public_safety (id INTEGER PRIMARY KEY, officers);
INSERT INTO car_makers VALUES (1, 1937);
INSERT INTO InvoiceLine VALUES (1, 9.5);
INSERT INTO county_public_safety VALUES (1, 40);
"""
TURTLE = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

:scotland a :Country ; rdfs:label "Scotland" ; :borders :england .
:england a :Country ; rdfs:label "England" ; :borders :scotland .
:australia a :Country ; rdfs:label "Australia" .
:western a :State ; rdfs:label "Western Australia" ; :in :australia .
:perth_uk a :City ; rdfs:label "Perth" ; :in :scotland .
:perth_au a :City ; rdfs:label "Perth" ; :in :western .
:leeds a :City ; rdfs:label "Leeds" ; :in :england .
:apollo_theatre a :Theatre ; rdfs:label "Apollo" ; :in :leeds .
:apollo_god a :God ; rdfs:label "Apollo" .
:globe_paper a :Newspaper ; rdfs:label "Globe" .
:globe_theatre a :Theatre ; rdfs:label "Shakespeare's Globe" ; :in :england .
:parkinsons a :Disease ; rdfs:label "Parkinson's disease" ; :found_in :england .
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    with closing(sqlite3.connect(folder / "music.sqlite")) as connection:
        connection.executescript(SQL)
    return import_graph([folder / "music.sqlite"], folder / "graph")


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    (folder / "places.ttl").write_text(TURTLE)
    return import_graph([folder / "places.ttl"], folder / "graph")


def values(graph, question):
    found = (m for m in Linker(graph).link(question) if m.kind == "value")
    return {(m.text, term.text.strip()) for m in found for term in m.terms}


@pytest.mark.parametrize(
    ("question", "words", "value"),
    [
        ("how many French singers", "French", "France"),
        ("who is japanese", "japanese", "Japan"),
        ("who sings the language of Italy", "Italy", "Italian"),
        ("who speaks as they do in the Netherlands", "the Netherlands", "Dutch"),
        ("singers from the United States", "United States", "USA"),
        ("which Americans sing", "Americans", "USA"),
        ("female singers from France", "female", "F"),
        ("how many men sing", "men", "M"),
        ("who lives in Florida", "Florida", "FL"),
        ("who lives in New York", "New York", "NY"),
        ("who from France had a nomination", "nomination", "Nominated"),
        ("who from France has the status done", "done", "done"),
        ("where does Ann Lee live", "Ann", "Ann"),
        ("where does Ann Lee live", "Lee", "Lee"),
        ("who is on tour", "tour", "Y"),
        ("who is not on tour", "tour", "N"),
    ],
)
def test_a_cell_is_found_by_the_words_that_people_use(database, question, words, value):
    assert (words, value) in values(database, question)


def test_ordinary_words_are_not_taken_for_codes(database):
    assert values(database, "Find the first singers in France") == {("France", "France")}
    assert values(database, "who is on tour") == {("tour", "Y")}
    assert [m.kind for m in Linker(database).link("count the car makers")] == ["type"]


@pytest.mark.parametrize("question", ["who is from Georgia", "who is from georgia"])
def test_a_word_inside_values_is_offered_as_text(database, question):
    found = [m.terms for m in Linker(database).link(question) if m.kind == "text"]
    assert found == [(Literal(question[-7:]),)]


@pytest.mark.parametrize(
    ("words", "table"),
    [
        ("singer", "singers"),
        ("car maker", "car_makers"),
        ("makers", "car_makers"),
        ("invoice lines", "InvoiceLine"),
        ("counties", "county_public_safety"),
    ],
)
def test_a_table_is_a_type_in_either_number_or_by_one_word(database, words, table):
    types = [m for m in Linker(database).link(f"show every {words}") if m.kind == "type"]
    assert [(m.text, m.terms[0].id) for m in types] == [(words, table)]


@pytest.mark.parametrize(
    ("question", "words", "node"),
    [
        ("where is the Apollo theatre", "Apollo theatre", "apollo_theatre"),
        ("who is the god Apollo", "god Apollo", "apollo_god"),
        ("where is the Globe theatre", "Globe theatre", "globe_theatre"),
        ("how old is Perth, Scotland", "Perth, Scotland", "perth_uk"),
        ("how old is Perth in Australia", "Perth in Australia", "perth_au"),
        ("how old is Leeds, England", "Leeds, England", "leeds"),
    ],
)
def test_a_type_or_a_place_narrows_a_name(places, question, words, node):
    found = {
        m.text: [t.id.rpartition("/")[2] for t in m.terms] for m in Linker(places).link(question)
    }
    assert found[words] == [node]


@pytest.mark.parametrize("words", ["Scotland, England", "Perth, England", "Leeds theatres"])
def test_a_list_or_a_wrong_place_is_not_one_name(places, words):
    assert words not in [m.text for m in Linker(places).link(f"what about {words}?")]


def test_a_misspelt_word_of_a_longer_name_is_suggested(places):
    assert [near["name"] for near in hints.near_names(places, ["parkinsen"])] == [
        "Parkinson's disease"
    ]


def test_a_misspelt_word_is_still_offered_beside_a_clear_name(places):
    mentions = Linker(places).link('Does "Western Australia" have any parkinsen?')
    assert [places.name(m.terms[0]) for m in mentions if m.text == "parkinsen"] == [
        "Parkinson's disease"
    ]


def readings(graph, question, words, topics=()):
    """Return what is reported of a plan that starts at the first mention of some words."""
    space = PlanSpace(Grammar(graph), question, Linker(graph).link(question, topics), "never")
    starts = enumerate(space.legal_steps(space.root))
    choice, start = next(x for x in starts if space.mentions[x[1].mention].text == words)
    return hints.readings(space, space.advance(space.root, start, choice))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Scotlnad", [("Scotlnad", "Scotland", "respelled")]),
        ("parkinsen", [("parkinsen", "Parkinson's disease", "respelled")]),
        ("Shakespeare", [("Shakespeare", "Shakespeare's Globe", "partial")]),
        ("Scottish", [("Scottish", "Scotland", "related")]),
        ("WA", [("WA", "Western Australia", "abbreviation")]),
        ("England or Scotlnad", [("Scotlnad", "Scotland", "respelled")]),
        ("SCOTLAND", []),
    ],
)
def test_a_name_that_is_not_read_as_written_is_reported(places, words, expected):
    found = readings(places, f"what about {words}?", words)
    assert [(r["mention"], r["read_as"], r["how"]) for r in found] == expected
    assert all(r["id"].startswith("http://example.org/") for r in found)


def test_a_value_is_reported_and_a_given_topic_is_not(database, places):
    reading = {"mention": "Florida", "read_as": "FL", "value": "FL", "how": "abbreviation"}
    assert readings(database, "who is from Florida", "Florida") == [reading]
    assert readings(places, "what about Scotlnad", "Scotlnad", ["Scotland"]) == []
