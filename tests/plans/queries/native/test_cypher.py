import random

import pytest
from graph.imported import import_files
from plans.queries.native.comparing import Tally
from plans.queries.native.property_graphs import in_engine, random_graph

from hoptrail.graph.terms import Hop, Node, Quantity
from hoptrail.ingest.importing import open_graph
from hoptrail.plans.queries.native import to_cypher, to_sql
from hoptrail.plans.steps import Follow, Keep, Start, Stop

FILES = {
    "people.csv": ":ID,name,title,age,:LABEL\n1,Al,Dr,54,Person\n2,Bo,,61,Person\n",
    "films.csv": ":ID,title,:LABEL\n3,Heat,Film\n",
    "roles.csv": ":START_ID,:END_ID,:TYPE,role\n1,3,ACTED_IN,Hanna\n2,3,ACTED_IN,Neil\n",
}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    import_files(folder, FILES)
    return open_graph(folder / "graph")


@pytest.mark.parametrize(("seed", "format"), [(0, "csv"), (1, "graphml")])
def test_random_plans_give_the_same_rows(seed, format, tmp_path):
    rng, tally = random.Random(seed), Tally()
    with in_engine(random_graph(rng), format, tmp_path) as (graph, run):
        tally.check(rng, graph, to_cypher, run, 80)
    assert not tally.differences, tally.differences[0]
    assert tally.untranslated["any"] < 24


def test_a_node_is_named_by_the_property_that_its_kind_has(films):
    plan = Start((Node("1"),)), Follow(Hop("ACTED_IN")), Stop()
    assert to_cypher(films, plan) == (
        "MATCH (n:Person) WHERE n.name = 'Al'\nMATCH (n)-[:ACTED_IN]->(n2)\nWITH DISTINCT n2\n"
        "RETURN n2.title"
    )
    assert to_sql(films, plan) is None


def test_a_mediator_is_its_relationship(films):
    hops = Hop("ACTED_IN.target", "backward"), Hop("ACTED_IN.role")
    query = to_cypher(films, (Start((Node("3"),)), *map(Follow, hops), Stop()))
    assert "MATCH (n2)-[r:ACTED_IN]->(n) WHERE r.role IS NOT NULL" in query


def test_a_number_that_is_held_as_a_string_is_not_compared(films):
    older = Keep((Hop("age"),), ">", Quantity("number", 60, 60, "60"))
    assert to_cypher(films, (Start((Node("Person"),), instances=True), older, Stop())) is None


def test_a_graphml_node_with_no_name_goes_by_its_id(tmp_path):
    edge = '<node id="Al"/><node id="Bo"/><edge source="Al" target="Bo" label="KNOWS"/>'
    text = f'<graphml><graph edgedefault="undirected">{edge}</graph></graphml>'
    graph = import_files(tmp_path, {"friends.graphml": text})
    assert to_cypher(graph, (Start((Node("Bo"),)), Follow(Hop("KNOWS")), Stop())) == (
        "MATCH (n) WHERE n.id = 'Bo'\nMATCH (n)-[:KNOWS]-(n2)\nWITH DISTINCT n2\nRETURN n2.id"
    )
