"""The Graph protocol on the embedded store and on both servers, and what only servers can show.

They share a file so that one test process starts the servers.
"""

import random
from dataclasses import asdict

import family
import pytest
import xsd_values
from endpoint.harbour import AWKWARD, SHIPS, hop, node
from plans.generated import random_graph
from plans.generated_tables import MOST_ROWS, TablePlanner, same_rows
from plans.queries.oxigraph import exported, query_rows
from plans.shop import TABLES, write_shop

import hoptrail
from hoptrail.description.endpoint_options import EndpointOptions
from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.connection import Connection, EndpointError
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.queries import sets, traversal
from hoptrail.graph.iris import RDF_TYPE, XSD
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Node, Quantity
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.steps import Stop
from hoptrail.plans.tables.rows import rows_of

SERVERS = ["virtuoso", "oxigraph", "virtuoso by patterns", "oxigraph by patterns"]


@pytest.fixture(scope="module")
def embedded(harbour_file):
    return hoptrail.open_graph(harbour_file)


@pytest.fixture(params=["embedded", *SERVERS])
def graph(request, harbour_url, monkeypatch):
    """With nothing in memory. "By patterns" makes a small graph's sets count as large ones."""
    name, _, by_patterns = request.param.partition(" ")
    if name == "embedded":
        return request.getfixturevalue(name)
    url = harbour_url(request.getfixturevalue(name))
    if by_patterns:
        hoptrail.open_graph(url)
        monkeypatch.setattr(sets, "LISTED", 10)
        monkeypatch.setattr(patterns, "CHUNK", 5)
        monkeypatch.setattr(traversal, "LIGHT", 12)
    return hoptrail.open_graph(url)


def of(graph, *names):
    return graph.select(map(node, names))


def shown(graph, handle):
    members, complete = graph.members(handle, 1000)
    assert complete and handle.complete and len(members) == handle.size
    return {m.text if isinstance(m, Literal) else m.id.rpartition("/")[2] for m in members}


def fleet(graph):
    return graph.follow(of(graph, "p0"), hop("home", "backward"))


def tankers(graph):
    return graph.follow(of(graph, "Tanker"), Hop(RDF_TYPE, "backward"))


def number(value):
    return Quantity("number", value, value, str(value))


def test_terms_have_names_degrees_and_values(graph):
    assert [graph.name(node(n)) for n in ("p0", "p2", "Isle")] == ["Ashmere", "Cragholt", "Isle"]
    assert graph.names.exact("eschensee") == [node("p0")]
    assert graph.names.exact(f"ship {SHIPS - 1}") == [node(f"s{SHIPS - 1}")]
    assert graph.degree(node("Isle")) == 3
    assert graph.value(Literal("4 May 1902")).kind == "date"
    voyage = graph.members(graph.follow(of(graph, "s2"), hop("voyage")), 1).items[0]
    assert graph.name(voyage) is None
    assert graph.describe(voyage).endswith("(days: 3; to: Cragholt)")


def test_what_the_graph_lacks_leads_to_nothing(graph):
    strangers = [node("nowhere"), Node("a> } DROP ALL #"), Node("\ud800"), Literal("1999")]
    strangers += [Literal("x", "urn:a> }"), Literal("x", "", "en }"), Literal("x", XSD + "integer")]
    assert graph.select(strangers).size == 0
    assert graph.value(Literal("1999")) is None
    assert graph.follow(of(graph, "p0"), hop("unknown")).size == 0
    assert graph.follow(of(graph, "p0"), hop("tons")).size == 0
    assert graph.hops(graph.select([])) == {}


def test_any_value_leads_back_to_its_subject(graph):
    assert shown(graph, graph.follow(of(graph, "p0", "p1"), hop("motto"))) == set(AWKWARD)
    for port in ("p0", "p1", "p2"):
        for relation in ("motto", "opens", "founded", "area"):
            for value in graph.members(graph.follow(of(graph, port), hop(relation)), 9).items:
                back = graph.follow(graph.select([value]), hop(relation, "backward"))
                assert shown(graph, back) == {port}, value
    area = graph.extreme(graph.follow(of(graph, "p0"), hop("area")), "number", largest=True)
    assert area.low == 1234567.891


def test_hops_go_either_way_and_to_any_depth(graph):
    assert shown(graph, fleet(graph)) == {f"s{n}" for n in range(160)}
    assert shown(graph, graph.follow(of(graph, "p3", "p0"), hop("twin", "both"))) == {"p1", "p2"}
    around = graph.follow(of(graph, "p0"), hop("within", repeat=True))
    assert shown(graph, around) == {"Northshire", "Isle"}
    assert shown(graph, graph.follow(of(graph, "p0"), hop("twin", repeat=True))) == {"p0", "p1"}
    assert graph.hops(fleet(graph))[hop("voyage")] == 12


def test_holders_of_a_hop_are_spread_over_the_terms_that_have_it(graph):
    ships = sorted((node(f"s{n}") for n in range(SHIPS)), key=lambda ship: ship.id)
    assert graph.holders(hop("home"), 1000) == ships
    assert graph.holders(hop("home"), 10) == ships[::17]
    assert graph.holders(hop("home", "backward"), 9) == [node(f"p{n}") for n in range(4)]
    depths = graph.holders(hop("depth", "backward"), 9)
    assert {depth.text for depth in depths} == {"12", "7.5", "3"}
    voyages = graph.select(graph.holders(hop("days"), 4))
    assert graph.follow(voyages, hop("days")).size == 4
    for lacking in (hop("unknown"), hop("twin", "both"), hop("within", repeat=True)):
        assert graph.holders(lacking, 9) == []


def test_paths_pass_through_blank_nodes(graph):
    voyages = graph.follow(fleet(graph), hop("voyage"))
    there = graph.having(voyages, hop("to"), of(graph, "p1"))
    assert shown(graph, graph.having(fleet(graph), hop("voyage"), there)) == {"s1", "s5", "s9"}
    longest = graph.top(fleet(graph), Order((hop("voyage"), hop("days"))), 1, 1)
    assert shown(graph, longest) == {"s11"}


def test_equal_sets_are_equal_handles(graph):
    both = graph.intersect(fleet(graph), tankers(graph))
    others = graph.subtract(fleet(graph), both)
    assert (both.size, others.size) == (32, 128)
    assert len({fleet(graph), graph.union(others, both)}) == 1
    assert both == graph.select(node(f"s{n}") for n in range(0, 160, 5))
    assert graph.subtract(fleet(graph), of(graph, "s1")) != graph.subtract(
        fleet(graph), of(graph, "s2")
    )


def test_values_compare_rank_and_add(graph):
    tons = graph.follow(fleet(graph), hop("tons"))
    heavy = graph.having(fleet(graph), hop("tons"), graph.compare(tons, ">", number(148)))
    assert shown(graph, heavy) == {"s49", "s99", "s149"}
    assert graph.top(fleet(graph), Order((hop("tons"),)), 1, 1) == heavy
    assert graph.top(fleet(graph), Order((hop("tons"),)), 161, 161).size == 0
    assert graph.total(fleet(graph), (hop("tons"),)) == (sum(100 + n % 50 for n in range(160)), 160)
    ports, ships = of(graph, "p0", "p1", "p2", "p3"), hop("home", "backward")
    assert shown(graph, graph.top(ports, Order((ships,), "count"), 1, 1)) == {"p0"}
    assert shown(graph, graph.top(ports, Order((ships, hop("tons")), "sum"), 2, 2)) == {"p2"}
    assert shown(graph, graph.compare(None, "<", Quantity("date", 0, 0, ""))) == {
        "1871-03-04",
        "4 May 1902",
    }


def test_listings_say_when_they_are_cut(graph):
    ports = of(graph, "p0", "p1", "p2", "p3")
    assert graph.members(ports, 1) == ([node("p0")], False)
    assert graph.members(ports, 1, Order((hop("depth"),), descending=False)).items == [node("p3")]
    assert not graph.members(fleet(graph), 5).complete
    assert not graph.edges(fleet(graph), hop("home"), ports, 5).complete
    edges = graph.edges(ports, hop("home", "backward"), of(graph, "s1", "s160"), 5)
    home = hop("home").relation
    assert edges == ([(node("s1"), home, node("p0")), (node("s160"), home, node("p2"))], True)


def test_common_values_and_distances_guide_a_search(graph):
    found = graph.common_values(graph.follow(of(graph, "p1", "p2"), hop("home", "backward")), 16)
    assert (Hop(RDF_TYPE), node("Tanker"), 2 / 7) in found
    distance_heuristic = graph.distance_heuristic(of(graph, "Isle"))
    assert [distance_heuristic.distance(of(graph, n)) for n in ("Isle", "Northshire", "p0")] == [
        0,
        1,
        2,
    ]
    assert distance_heuristic.hop_distances(of(graph, "p0"))[hop("within")] == 1


@pytest.mark.parametrize("graph", SERVERS[:2], indirect=True)
def test_a_survey_measures_what_an_import_does(graph, embedded):
    def measured(schema):
        fields = asdict(schema)
        for relation in fields["relations"].values():
            relation |= {"native": None}  # a server without typed copies has no choice
        return fields

    assert measured(graph.schema) == measured(embedded.schema)
    assert graph.names.size() == embedded.names.size()
    for relation in embedded.schema.relations:
        assert graph.cooccurring(Hop(relation, "both")) == embedded.cooccurring(
            Hop(relation, "both")
        )


@pytest.mark.parametrize("graph", SERVERS, indirect=True)
def test_random_steps_give_the_sets_that_the_embedded_store_does(graph, embedded):
    rng = random.Random(0)
    made = [(f(graph), f(embedded)) for f in (fleet, tankers, lambda g: of(g, "p1", "s4", "s8"))]
    for _ in range(40):
        first, second = rng.choice(made), rng.choice(made)
        assert graph.hops(first[0]) == embedded.hops(first[1])
        way = rng.choice(list(embedded.hops(first[1])))
        way = Hop(way.relation, rng.choice([way.direction] * 4 + ["both"]), rng.random() < 0.1)
        verb = rng.choice(["follow", "follow", "having", "union", "intersect", "subtract"])
        if rng.random() < 0.5:
            graph.prefetch([second[0]], [(first[0], way)])
        results = []
        for g, one, other in zip((graph, embedded), first, second, strict=True):
            ends = g.subtract(g.follow(one, way), other) if verb == "having" else other
            arguments = {"follow": [way], "having": [way, ends]}.get(verb, [other])
            results.append(getattr(g, verb)(one, *arguments))
        assert results[0].size == results[1].size, (verb, way)
        if results[1].size:
            made.append(tuple(results))
    for ours, theirs in made[::3]:
        named = [{graph.name(m) for m in graph.members(ours, 999).items}]
        assert named == [{embedded.name(m) for m in embedded.members(theirs, 999).items}]


def test_virtuoso_s_time_limit_is_an_error_and_not_a_short_count(virtuoso, harbour_url):
    connection = Connection(f"{harbour_url(virtuoso)}&timeout=1000", EndpointOptions(retries=0))
    pager = Pager(connection)
    with pytest.raises(EndpointError, match="time limit"):
        pager.count("?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l FILTER(?c != ?f && ?i != ?l)")


def test_a_server_is_recognised_behind_a_proxy_that_hides_its_name(server, monkeypatch):
    connection = Connection(server.url, EndpointOptions(retries=0))
    post = connection.client.post

    def without_name(**body):
        reply = post(**body)
        del reply.headers["Server"]
        return reply

    monkeypatch.setattr(connection.client, "post", without_name)
    Pager(connection)
    assert connection.virtuoso == (server.program == "virtuoso-t")


def test_an_export_keeps_its_ids_names_and_schema(server, tmp_path):
    table = tmp_path / "crew.txt"
    table.write_text('Zoë "Z"|born|3 March 1990\nBo\\|born|1985-11-02\nBo\\|x:knows|a:b\n', "utf-8")
    hoptrail.export_graph(table, tmp_path / "crew.nt")
    server.load(tmp_path / "crew.nt", "urn:test:crew")
    graph = hoptrail.open_graph(server.url, {"endpoint": {"graph": "urn:test:crew"}})
    assert graph.schema == hoptrail.open_graph(table).schema
    assert graph.members(graph.follow(graph.select([Node("a:b")]), Hop("x:knows", "both")), 9) == (
        [Node("Bo\\")],
        True,
    )
    assert hoptrail.info(graph)["named_nodes"] == 3


def served(server, graph, folder):
    hoptrail.export_graph(graph, folder / "export.nt")
    server.load(folder / "export.nt", name := f"urn:test:{folder.name}")
    return hoptrail.open_graph(server.url_of(name))


def test_each_kind_of_table_has_the_rows_that_it_has_in_a_file(server, tmp_path):
    shop = hoptrail.open_graph(write_shop(tmp_path))

    def shown(graph, plan):
        rows, complete, notes = rows_of(graph, plan, execute(graph, plan), 100)
        cells = (cell for row in rows for cell in row)  # a server respells 10.0 as 10
        values = ((isinstance(cell, Literal) and graph.value(cell)) or cell for cell in cells)
        # An export does not say which table a column is of, so its words begin with the table's.
        values = (v.removeprefix("customer ") if isinstance(v, str) else v for v in values)
        return [getattr(value, "low", value) for value in values], complete, len(notes)

    graph = served(server, shop, tmp_path)
    for name, (steps, _) in TABLES.items():
        assert shown(graph, (*steps, Stop())) == shown(shop, (*steps, Stop())), name


def test_a_table_s_query_can_be_written_from_what_an_endpoint_gives(oxigraph, tmp_path):
    shop = hoptrail.open_graph(write_shop(tmp_path))
    graph, store = served(oxigraph, shop, tmp_path), exported(shop, tmp_path)
    for name, (steps, _) in TABLES.items():
        plan = (*steps, Stop())
        rows = query_rows(shop, store, to_sparql(graph, plan).replace('"customer ', '"'))
        assert same_rows(shop, plan, rows), name


@pytest.mark.parametrize("by_patterns", [False, True])
def test_random_tables_have_the_rows_that_they_have_in_a_file(
    server, tmp_path, monkeypatch, by_patterns
):
    rng = random.Random(by_patterns)
    embedded = random_graph(rng, "delimited", tmp_path)
    graph, planner = served(server, embedded, tmp_path), TablePlanner(rng, embedded)
    if by_patterns:
        monkeypatch.setattr(sets, "LISTED", 2)
        monkeypatch.setattr(patterns, "CHUNK", 3)
        graph = hoptrail.open_graph(server.url_of(f"urn:test:{tmp_path.name}"))
    for _ in range(20):
        plan = planner.plan()
        rows, complete, _ = rows_of(graph, plan, execute(graph, plan), MOST_ROWS)
        assert complete and same_rows(embedded, plan, rows), plan


def test_a_server_stopped_in_mid_training_loses_no_finished_round(
    oxigraph, family_file, tmp_path, monkeypatch
):
    hoptrail.export_graph(family_file, tmp_path / "family.nt")
    oxigraph.load(tmp_path / "family.nt", "urn:test:family")
    url, stages, model = oxigraph.url_of("urn:test:family"), [], tmp_path / "model"
    monkeypatch.setenv("HOPTRAIL_WORKERS", "1")

    def train(on_progress):
        return hoptrail.train(
            url,
            family.questions(family.SEEN, 6),
            model,
            dev=family.questions(family.SEEN, 2, seed=2),
            description={"endpoint": {"retries": 0}},
            method="fdport",
            config={"rounds": 2, "exclusion": "never"},
            on_progress=on_progress,
        )

    with monkeypatch.context() as patch:

        def stop_in_round_two(progress):
            if progress.stage.startswith("round 2"):
                oxigraph.stop()
                patch.setattr(sets, "_CACHE_SIZE", -1)  # or so small a graph needs no server

        try:
            with pytest.raises(EndpointError, match="run the command again"):
                train(stop_in_round_two)
        finally:
            oxigraph.stop()
            oxigraph.start()
    report = train(lambda progress: stages.append(progress.stage))
    assert report.rounds == 2 and not any(stage.startswith("round 1") for stage in stages)

    asked = family.questions(family.UNSEEN, 6, seed=1)
    here, there = (list(hoptrail.Engine(g, model).ask_all(asked)) for g in (family_file, url))
    assert here == there


def test_booleans_durations_and_long_numbers_mean_what_they_do_in_a_file(server, tmp_path):
    (file := tmp_path / "jobs.ttl").write_text(xsd_values.TURTLE)
    server.load(file, "urn:test:jobs")
    graph = hoptrail.open_graph(server.url_of("urn:test:jobs"))
    # As it loads them, Virtuoso respells durations and rounds decimals to 15 digits.
    cases = xsd_values.CASES + xsd_values.AS_SPELLED * (server.program == "oxigraph")
    found = [xsd_values.answer(graph, plan) for plan, _ in cases]
    assert found == [expected for _, expected in cases]
