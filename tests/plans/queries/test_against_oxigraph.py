"""On random graphs and plans, execution, SPARQL both ways, evidence and records all agree."""

import json
import os
import random
from types import SimpleNamespace

import pyoxigraph
import pytest
from graph.imported import triples
from plans.generated import Planner, random_graph

from hoptrail.graph.iris import node_iri
from hoptrail.graph.terms import Node
from hoptrail.plans.evidence import evidence
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import run_query
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import Stop
from hoptrail.plans.wording import word_plan
from hoptrail.store.export import export_graph

SEEDS = range(int(os.environ.get("HOPTRAIL_TEST_SEEDS", "3")))
PLANS = 150
ROUND_TRIPS = 40  # rdflib's parser is slow


@pytest.fixture(
    scope="module",
    params=[(source, seed) for source in ("rdf", "delimited", "property") for seed in SEEDS],
    ids=lambda param: f"{param[0]}-{param[1]}",
)
def world(request, tmp_path_factory):
    rng, folder = random.Random(str(request.param)), tmp_path_factory.mktemp("world")
    graph = random_graph(rng, request.param[0], folder)
    export_graph(graph, folder / "export.nt")
    store = pyoxigraph.Store()
    store.load(path=folder / "export.nt")
    planner = Planner(rng, graph)
    return SimpleNamespace(graph=graph, store=store, plans=[planner.plan() for _ in range(PLANS)])


def answers(graph, plan):
    result = execute(graph, plan)
    if result.members is None:
        return result.value if isinstance(result.value, bool) else pytest.approx(result.value)
    return set(graph.members(result.members, 999).items)


def as_rdf(graph, term):
    if isinstance(term, Node):
        return pyoxigraph.NamedNode(node_iri(graph.schema, term.id))
    datatype = pyoxigraph.NamedNode(term.datatype) if term.datatype else None
    return pyoxigraph.Literal(term.text, datatype=datatype, language=term.language or None)


def test_the_random_plans_have_every_kind_of_step_that_needs_no_table(world):
    kinds = {step.kind for plan in world.plans for step in plan}
    assert kinds == {"start", "follow", "keep", "during", "top", "reduce", "stop"}


def test_answers_equal_oxigraphs_for_the_emitted_query(world):
    for plan in world.plans:
        query, ours = to_sparql(world.graph, plan), answers(world.graph, plan)
        theirs = world.store.query(query)
        if isinstance(ours, bool):
            assert bool(theirs) is ours, (plan, query)
        elif isinstance(ours, set):
            expected = {as_rdf(world.graph, term) for term in ours}
            assert {row[0] for row in theirs} == expected, f"{plan}\n{query}"
        else:
            assert [float(row[0].value) for row in theirs] == [ours], f"{plan}\n{query}"


def test_a_plan_turned_into_sparql_and_back_gives_the_same_answers(world):
    for plan in world.plans[:ROUND_TRIPS]:
        query = to_sparql(world.graph, plan)
        try:
            back = from_sparql(world.graph, query)
        except Exception as error:
            error.add_note(f"{plan}\n{query}")
            raise
        outcomes = [execute(world.graph, either).outcome for either in (plan, back)]
        assert outcomes[0] == outcomes[1], f"{plan}\n{back}\n{query}"
        ran = run_query(world.graph, query, seconds=None)
        assert (set(ran) if isinstance(ran, list) else ran) == answers(world.graph, plan), query


def test_evidence_is_in_the_graph_and_within_its_limit(world):
    stored = triples(world.graph)
    for plan in world.plans:
        result = execute(world.graph, plan)
        whole, cut = (evidence(world.graph, plan, result, limit) for limit in (999, 4))
        found = {(s.id, r, o.id if isinstance(o, Node) else o) for s, r, o in whole.items}
        assert whole.complete and found <= stored and len(found) == len(whole.items), plan
        assert len(cut.items) <= 4 and set(cut.items) <= set(whole.items), plan
        assert cut.complete == (len(found) <= 4), plan
        assert result.sets[-1].size or not found, plan


def test_every_plan_has_a_record_and_a_line_for_each_step(world):
    for plan in world.plans:
        assert plan_from_json(json.loads(json.dumps(plan_to_json(plan)))) == plan
        assert len(word_plan(world.graph, plan)) == len(plan) - isinstance(plan[-1], Stop)
