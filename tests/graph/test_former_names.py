"""The ids below are those that version 0.1 gave to the same files."""

import sqlite3
from contextlib import closing

import pytest

import hoptrail
from hoptrail.errors import InputError
from hoptrail.evaluation.evaluator import aliases
from hoptrail.evaluation.matching import Predicted
from hoptrail.evaluation.metrics import score_answers
from hoptrail.graph.former_names import current_terms
from hoptrail.graph.terms import Hop, Literal, Node
from hoptrail.linking.linker import Linker
from hoptrail.model.calibrator import Calibrator
from hoptrail.model.profile import Profile, SchemaSummary, StoredExample, profile_for
from hoptrail.plans.former_plans import FormerPlans
from hoptrail.plans.steps import Follow, Keep, Reduce, Start, Stop
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question

FILES = {
    "authors": "id,name,city,nickname\n"
    "1,Ida Roe,Lyme,Inky\n2,Jon Sax,Bath,Jot\n3,Kay Tull,Lyme,Kit",
    "books": "id,title,author_id,kind,pages\n"
    "1,Low Tide,1,novel,310\n2,High Noon,2,novel,120\n"
    "3,Old Maps,1,atlas,80\n77,New Roads,3,atlas,95",
    "shops": "code,name,city\nS/1,Quire,Bath\nS2,Folio,Wells",
    "readers": "first_name,last_name,age\nAnn Marie,Ure,30\nBo,Vale,41\nBo,Vale,52\nCy,,19",
    "prizes": "name,amount\nGold Pen,500\nSilver Pen,200",
    "sales": "book_id,copies,price\n1,4,9.5\n1,6,9.5\n2,11,7.25",
    "stockists": "book_id,shop_id\n1,S/1\n1,S2\n2,S2",
}
PROLOGUE = "PREFIX r: <urn:hoptrail:relation:> PREFIX n: <urn:hoptrail:node:> SELECT "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text + "\n", encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def graph(folder):
    return hoptrail.open_graph(folder)


@pytest.mark.parametrize(
    ("id", "relation", "cell"),
    [
        ("authors:1", "authors.name", "Ida Roe"),
        ("books:1", "books.title", "Low Tide"),
        ("77", "books.title", "New Roads"),
        ("S/1", "shops.name", "Quire"),
        ("Gold Pen", "prizes.amount", "500"),
        ("Ann Marie Ure", "readers.age", "30"),
        ("Cy", "readers.age", "19"),
        ("Bo Vale", "readers.age", "41"),
        ("Bo Vale (row 3)", "readers.age", "52"),
        ("_:sales.2", "sales.copies", "6"),
    ],
)
def test_each_form_of_id_finds_its_row(graph, id, relation, cell):
    rows = graph.select(Linker(graph).resolve(Node(id)))
    cells = graph.members(graph.follow(rows, Hop(relation)), 5).items
    assert (rows.size, [term.text for term in cells]) == (1, [cell])


@pytest.mark.parametrize("id", ["1", "books:9", "Bo", "_:sales.4", "_:stockists.1", ""])
def test_an_id_that_no_row_had_or_has_finds_nothing(graph, id):
    assert current_terms(graph, Node(id)) == []


def test_a_type_from_a_column_is_now_its_value(graph):
    assert current_terms(graph, Node("novel")) == [Literal("novel")]


@pytest.mark.parametrize("gold", [Node("books:1"), "books:1"])
def test_a_former_id_scores_for_its_own_row_only(graph, gold):
    question = Question("1", "Which book?", (gold,))
    scores = [
        score_answers([Predicted(id)], question, aliases(graph, question)).f1
        for id in ("books/1", "authors/1")
    ]
    assert scores == [1, 0]


def test_a_description_reaches_every_column_of_a_heading(folder, caplog):
    description = {
        "names": {"aliases": ["nickname"]},
        "kinds": {"types": ["author_id"]},
        "relations": {
            "shops.city": {"words": "location"},
            "city": {"words": "town", "synonyms": ["place"]},
            "shop_id": {"words": "sold at"},
            "book_id": {"words": "item"},
            "pa*": {"hide": True},
        },
        "types": {"stockists": {"words": "listing"}},
    }
    graph = hoptrail.open_graph(folder, description)
    relations = graph.schema.relations
    assert (relations["authors.city"].words, relations["shops.city"].words) == ("town", "location")
    assert relations["shops.city"].synonyms == ("place",) and relations["books.pages"].hidden
    assert relations["stockists"].words == "sold at"
    assert relations["stockists"].synonyms == ("listing",)
    assert Node("authors/1") in graph.names.exact("Inky")
    assert "books.author_id" in graph.schema.type_relations
    assert "The description names" not in caplog.text


def test_the_options_for_columns_keep_their_effect(folder):
    graph = hoptrail.open_graph(folder, {"read": {"id": "nickname", "type": "kind"}})
    (author,) = current_terms(graph, Node("Inky"))
    assert graph.name(author) == "Ida Roe" and Node("novel") in graph.schema.types


@pytest.mark.parametrize(
    ("query", "answers", "converts"),
    [
        ("?x { n:authors%3A1 r:city ?x }", {"Lyme"}, True),
        ("?x { n:S2 r:city ?x }", {"Wells"}, True),
        ("?x { ?j r:book_id n:books%3A2 . ?j r:shop_id ?x }", {Node("shops/S2")}, True),
        (
            "?x { ?x r:author_id n:authors%3A1 ; r:pages ?n FILTER(?n > 99) }",
            {Node("books/1")},
            True,
        ),
        ('?x { ?x r:city "Bath" ; a n:shops }', {Node("shops/S/1")}, True),
        ('?x { ?x r:city "Bath" }', {Node("authors/2"), Node("shops/S/1")}, False),
    ],
)
def test_a_former_query_gives_the_same_answers(graph, query, answers, converts):
    read = read_query(graph, Linker(graph), Question("1", "What?", sparql=PROLOGUE + query))
    assert (set(read.question.answers), read.plan is not None) == (answers, converts)


def test_a_query_for_a_junctions_rows_needs_its_answers(graph):
    sparql = PROLOGUE + "(COUNT(?j) AS ?n) { ?j r:shop_id n:S2 }"
    read = read_query(graph, Linker(graph), Question("1", "How many?", (2,), sparql=sparql))
    assert (read.question.answers, read.plan) == ((2,), None)
    with pytest.raises(InputError, match="junction table"):
        read_query(graph, Linker(graph), Question("1", "How many?", sparql=sparql))


def test_a_plan_crosses_a_junction_in_one_hop_and_keeps_its_exclusions(graph):
    there = Follow(Hop("book_id", "backward")), Follow(Hop("shop_id"))
    back = Follow(Hop("shop_id", "backward"), 1), Follow(Hop("book_id"), 0)
    stocked = Keep((Hop("book_id", "backward"),), "has")
    assert FormerPlans(graph).current(
        (Start((Node("books:2"),)), *there, *back, Reduce("count"))
    ) == (
        Start((Node("books/2"),)),
        Follow(Hop("stockists")),
        Follow(Hop("stockists", "backward"), 0),
        Reduce("count"),
    )
    plan = FormerPlans(graph).current((Start((Node("77"),)), stocked, Stop()))
    assert plan[1].path[0] in (Hop("stockists"), Hop("sales.book_id", "backward"))


def test_a_former_profile_is_carried_over_whole(graph, caplog):
    plan = Start((Node("S2"),)), Follow(Hop("city")), Stop()
    stopped = Start((Node("S2"),)), Follow(Hop("shop_id", "backward")), Stop()
    examples = [StoredExample(Question("1", "Where?"), (own,), 1.0) for own in (plan, stopped)]
    calibrator = Calibrator({"plain": 1.0}, {"town": {"": 4, "city": 4}})
    former = Profile(SchemaSummary(["city", "pages"]), None, "never", calibrator, lambda: examples)
    profile = profile_for(former, graph)
    assert (profile.exclusion, profile.calibrator.calibrated, caplog.text) == ("never", True, "")
    assert profile.calibrator.usage == {"town": {"": 4, "authors.city": 4, "shops.city": 4}}
    current = Start((Node("shops/S2"),)), Follow(Hop("shops.city")), Stop()
    assert [example.plans for example in profile.examples()] == [(current,), ()]


def test_a_few_common_headings_do_not_make_another_graphs_profile_fit(graph):
    other = SchemaSummary(["name", "city", "altitude", "runway", "airline"])
    assert profile_for(Profile(other), graph) is None


def test_a_profile_of_a_database_fits_its_next_import_and_no_other_database(tmp_path):
    def imported(file, script):
        with closing(sqlite3.connect(tmp_path / file)) as database:
            database.executescript(script)
        return hoptrail.open_graph(tmp_path / file)

    script = (
        "CREATE TABLE {0} (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER);"
        "INSERT INTO {0} VALUES (1, 'Ida', 'Lyme', 30), (2, 'Jon', 'Bath', 41);"
    )
    profile = Profile(SchemaSummary.of(imported("a.db", script.format("staff")).schema))
    grown = "ALTER TABLE staff ADD pay; INSERT INTO staff VALUES (3, 'Kay', 'Wells', 25, 10);"
    assert profile_for(profile, imported("a.db", grown)) is profile
    assert profile_for(profile, imported("b.db", script.format("pupils"))) is None
