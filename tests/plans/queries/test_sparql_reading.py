import sys

import pytest
from plans.examples import BASE, answers, hop, nodes, short

from hoptrail.errors import InputError
from hoptrail.graph.iris import quote_text
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Literal, Quantity
from hoptrail.plans.queries.sparql import NotConvertible, RefusedQuery, running
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import query_table, run_query
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Stop, Top, ValueOf

PREFIX = f"PREFIX : <{BASE}>\n"
ALBA = Start(nodes("Alba"))
IN_2009 = """
FILTER(NOT EXISTS {?y :from ?sk0} || EXISTS {?y :from ?sk1 .
  FILTER(xsd:datetime(?sk1) <= "2009-12-31"^^xsd:dateTime) })
FILTER(NOT EXISTS {?y :to ?sk2} || EXISTS {?y :to ?sk3 .
  FILTER(xsd:datetime(?sk3) >= "2009-01-01"^^xsd:dateTime) })
"""


def select(pattern, modifiers=""):
    return f"{PREFIX}SELECT DISTINCT ?x WHERE {{ {pattern} }} {modifiers}"


def test_virtuosos_dialect_converts(towns):
    query = f"""#MANUAL SPARQL
    PREFIX ns: <{BASE}>
    select distinct ?x where {{
      FILTER (?x != ns:Ann)
      FILTER (!isLiteral(?x) OR lang(?x) = '' OR langMatches(lang(?x), 'en'))
      ns:Ann ns:town.born.in ?x.  # where she was born
    }}"""
    plan = (Start(nodes("Ann")), Follow(hop("town.born.in"), exclude=0), Stop())
    assert from_sparql(towns, query) == plan
    assert run_query(towns, query) == list(nodes("Brig"))


def test_the_two_sides_of_a_period_become_one_step(towns):
    plan = from_sparql(towns, select(f":Alba :office ?y . ?y :holder ?x . {IN_2009}"))
    year = Quantity("date", 1_230_768_000, 1_262_304_000, "2009")
    assert plan[2:] == (During(hop("from"), hop("to"), year), Follow(hop("holder")), Stop())
    assert answers(towns, plan) == {"Ann", "Bo"}


def test_an_order_on_a_mediator_ranks_before_leaving_it(towns):
    pattern = "FILTER(?x != :Alba) :Alba :office ?y . ?y :holder ?x ; :title :Mayor ; :from ?d"
    assert from_sparql(towns, select(pattern, "ORDER BY DESC(xsd:datetime(?d)) LIMIT 1")) == (
        ALBA,
        Follow(hop("office")),
        Keep((hop("title"),), "=", nodes("Mayor")),
        Top(Order((hop("from"),), kind="date")),
        Follow(hop("holder"), exclude=0),
        Stop(),
    )


def test_it_starts_at_a_topic(towns):
    query = select(":Alba :road ?x . ?x :region :South")
    assert from_sparql(towns, query)[0] == ALBA
    assert from_sparql(towns, query, nodes("South"))[0] == Start(nodes("South"))


def test_the_graph_need_not_hold_the_relations_or_entities(towns):
    query = select(":Oz :ruler ?x . ?x :age ?n", "ORDER BY xsd:integer(?n) OFFSET 1 LIMIT 2")
    top = Top(Order((hop("age"),), descending=False), 2, 3)
    assert from_sparql(towns, query) == (Start(nodes("Oz")), Follow(hop("ruler")), top, Stop())


@pytest.mark.parametrize(
    ("pattern", "step"),
    [
        (
            "?x :motto ?m FILTER(str(?m) = 'ever on')",
            ("motto", "=", (Literal("ever on", "", "en"),)),
        ),
        ("?x :motto []", ("motto", "has", None)),
        ("FILTER NOT EXISTS { ?x :motto ?m }", ("motto", "has not", None)),
        ("MINUS { ?x :region :North }", ("region", "!=", nodes("North"))),
        ("?x :region ?r . :Dun :region ?r", ("region", "=", ValueOf(nodes("Dun")))),
        (
            "?x :population ?n . :Brig :population ?m FILTER(?n - ?m > 0)",
            ("population", ">", ValueOf(nodes("Brig"))),
        ),
        (
            "{ ?x :region :North } UNION { ?x :region :South }",
            ("region", "=", nodes("North", "South")),
        ),
    ],
)
def test_a_side_branch_is_one_keep(towns, pattern, step):
    plan = from_sparql(towns, select(f":Brig :road ?x . {pattern}"))
    assert plan[2:] == (Keep((hop(step[0]),), *step[1:]), Stop())


@pytest.mark.parametrize(
    "query",
    [
        select("{ :Cray :road ?x } UNION { ?x :road :Cray }"),
        select("?x a/rdfs:subClassOf* :Town"),
        select("?x a :Town"),
        select("{ :Alba :road ?x } UNION { :Alba :region ?x }"),
        select(":Alba :road ?x OPTIONAL { ?x :motto ?m }"),
        select(":Alba :motto ?x FILTER regex(?x, 'on')"),
        select(":North :partOf+ ?x"),
        select("?x ^:road/:region :North"),
        select("?c :region :North . ?c :road ?x FILTER(?x != ?c)"),
        select(":Alba :road ?c . ?c :road ?x FILTER(?x != ?c)"),
        select("?x :population ?n FILTER(?x = :Alba OR ?x = :Brig)", "ORDER BY ?n LIMIT 1"),
        select("?x :region :North ; :population ?n FILTER(?n >= 400 && ?n <= 400)"),
        select("?x :region :North ; :office ?y . ?y :holder ?h ; :to ?t"),
        select("?x :region :South ; :road ?y FILTER(?y != :Alba)"),
        select("?x :region :South ; :road ?y", "GROUP BY ?x ORDER BY DESC(COUNT(?y)) LIMIT 1"),
        select(
            "?x :region :North ; :population ?n FILTER(?n = ?most)"
            "{ SELECT (MAX(?m) AS ?most) { ?y :region :North ; :population ?m } }"
        ),
        PREFIX + "SELECT COUNT(DISTINCT ?x) { ?y :region :North ; :road ?x }",
        PREFIX + "SELECT (COUNT(*) AS ?n) { ?x :region :North }",
        PREFIX + "SELECT (SUM(?n) AS ?all) { :Alba :road ?x . ?x :population ?n }",
        PREFIX + "SELECT (MIN(?n) AS ?least) { ?x :region :North ; :population ?n }",
        PREFIX + "ASK { :Alba :road :Brig }",
        PREFIX + "ASK { :Dun :road :Brig }",
    ],
)
def test_a_plan_gives_what_its_query_gives(towns, query):
    ran = run_query(towns, query)
    expected = set(map(short, ran)) if isinstance(ran, list) else ran
    assert expected != set()
    assert answers(towns, from_sparql(towns, query)) == expected


def test_an_extreme_value_is_a_reduction(towns):
    query = select(":Alba :office ?y . ?y :from ?x", "ORDER BY ?x LIMIT 1")
    assert from_sparql(towns, query)[-1] == Reduce("minimum", (hop("from"),))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (select(":Alba :road ?x . ?x :road ?y . ?y :road ?x"), "cycle"),
        (select("?y :road ?x"), "no entity"),
        (select("?x :road ?y", "GROUP BY ?x ORDER BY DESC(COUNT(?y)) LIMIT 1"), "no entity"),
        (select("?x :population ?n", "ORDER BY ?n LIMIT 1"), "no entity"),
        (PREFIX + "SELECT (SUM(?n) AS ?all) { ?x :population ?n }", "no entity"),
        (select(":Alba :road ?y"), "x is not in its pattern"),
        (select(":Alba ?p ?x"), "variable in place of a relation"),
        (select(":Alba :road ?x OPTIONAL { ?x :road :Dun }"), "OPTIONAL"),
        (select(":Alba :motto ?x FILTER regex(?x, 'o.n')"), "REGEX"),
        (select(":Alba :road ?x", "LIMIT 1"), "ORDER BY"),
        (select("?y :road ?x", "GROUP BY ?x HAVING COUNT(?y) = 2"), "no entity"),
        (PREFIX + "SELECT (COUNT(*) AS ?n) { ?y :region :North ; :road ?x }", "counts rows"),
        (PREFIX + "DESCRIBE :Alba", "not a SELECT or ASK"),
        ("SELECT ?x { un:known un:known ?x }", "declared"),
        ("SELECT ?x {", "not valid SPARQL"),
        ("SELECT ?x { ?x a 'open }", "not valid SPARQL"),
        ("", "not valid SPARQL"),
        (select(":Alba :road ?x FILTER" + "(" * 900 + "?x" + ")" * 900), "nested"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_does_not_convert_says_why(towns, query, reason):
    with pytest.raises(NotConvertible, match=reason):
        from_sparql(towns, query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (select(":Cray :road|:region ?x"), {"Dun", "South"}),
        (select("?y :road ?x", "GROUP BY ?x Having COUNT(?y) = 2"), {"Cray"}),
        (select(":Cray ?p ?x FILTER isLiteral(?x)"), {"400"}),
        (
            select("?x :from ?d FILTER(xsd:datetime(?d) - xsd:dateTime('2010-01-01') > 0)"),
            {"t3"},
        ),
    ],
)
def test_a_query_that_does_not_convert_still_runs(towns, query, expected):
    assert set(map(short, run_query(towns, query))) == expected


def test_a_query_s_table_has_every_column_and_row(towns, monkeypatch):
    query = f"""{PREFIX}SELECT ?r (COUNT(*) AS ?n) (MAX(?m) AS ?motto) ?twice {{
      ?x :region ?r ; :population ?p OPTIONAL {{ ?x :motto ?m }} BIND(2 * ?p AS ?twice)
    }} GROUP BY ?r ?twice ORDER BY ?r ?twice"""
    north, south = nodes("North", "South")
    rows = [(north, 1, None, 800), (north, 1, Literal("ever on", "", "en"), 1800)]
    assert query_table(towns, query) == ([*rows, (south, 1, None, 800)], True, 4)
    repeated = PREFIX + "SELECT ?r { ?x :region ?r FILTER(?r = :North) }"
    assert query_table(towns, repeated) == ([(north,), (north,)], False, 1)
    assert query_table(towns, PREFIX + "ASK { :Alba a :Port }").rows == [(True,)]
    monkeypatch.setattr(running, "MOST_ROWS", 1)
    with pytest.raises(InputError, match="more than 1 rows"):
        query_table(towns, repeated)


def test_the_keyword_a_finds_types_in_a_graphs_first_query(towns, monkeypatch):
    monkeypatch.setattr(running, "_COPIES", {})
    assert set(run_query(towns, select("?x a :Port"))) == set(nodes("Alba", "Dun"))


@pytest.mark.parametrize(
    "query", ["SELECT ?x {", "CONSTRUCT WHERE { ?s ?p ?o }", "ASK " + "{" * 900]
)
def test_a_query_that_cannot_run_is_bad_input(towns, query):
    with pytest.raises(InputError, match="cannot be run"):
        run_query(towns, query)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit needs a fork")
def test_an_endless_query_is_stopped_and_the_next_one_runs(towns):
    product = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12))
    with pytest.raises(InputError, match=r"did not end within 0\.05 s"):
        run_query(towns, f"SELECT (COUNT(*) AS ?n) {{ {product} }}", seconds=0.05)
    assert run_query(towns, PREFIX + "ASK { :Alba a :Port }") is True


@pytest.mark.parametrize("read", [from_sparql, run_query])
@pytest.mark.parametrize(
    ("query", "name"),
    [
        (PREFIX + "INSERT DATA { :Alba :road :Dun }", "INSERT"),
        (PREFIX + "delete where { ?s ?p ?o }", "DELETE"),
        ("DROP ALL", "DROP"),
        ("LOAD <urn:example:other>", "LOAD"),
        ("SELECT ?x FROM <urn:example:other> { ?x ?p ?o }", "FROM"),
        (select("SERVICE <urn:example:other> { ?x ?p ?o }"), "SERVICE"),
        (select("serviceSILENT<urn:example:other>{ ?x ?p ?o }"), "SERVICE"),
    ],
)
def test_updates_and_other_sources_are_refused_by_name(towns, monkeypatch, read, query, name):
    monkeypatch.setattr(running, "_store", lambda *_: pytest.fail("the query was run"))
    with pytest.raises(RefusedQuery, match=name):
        read(towns, query)


def test_keywords_in_names_text_and_comments_are_not_refused(towns):
    query = select(":Alba :service ?x . ?x :from 'DROP ALL' ; :load ?delete # SERVICE\n")
    assert run_query(towns, query) == []
    assert from_sparql(towns, query)[1] == Follow(hop("service"))


@pytest.mark.parametrize("text", ['a "b" \\', "\\u0022 } #", "\\U00000041", "a\r\n\tb\u2028", "😀"])
def test_text_stays_text_for_every_parser(towns, text):
    import pyoxigraph
    import rdflib

    query = f"SELECT ?x {{ VALUES ?x {{ {quote_text(text)} }} }}"
    assert [row[0].value for row in pyoxigraph.Store().query(query)] == [text]
    assert [str(row[0]) for row in rdflib.Graph().query(query)] == [text]
    assert from_sparql(towns, query)[0] == Start((Literal(text),))
