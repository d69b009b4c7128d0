"""A grouped sum over a million members, against pyoxigraph's in-memory store on its SPARQL."""

import math
import random

from measuring import HOPTRAIL, Figure

import hoptrail

MEMBERS, GROUPS = 1_000_000, 200
NS = "http://example.org/"


def _write_invoices(path):
    """Each has a country, and a total of up to 1,000.00."""
    rng = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write(f"@prefix : <{NS}> .\n")
        for number in range(MEMBERS):
            country, total = rng.randrange(GROUPS), rng.randrange(100_000) / 100
            file.write(f":i{number} a :Invoice ; :country :c{country} ; :total {total:.2f} .\n")


def grouped_sum(bench):
    import pyoxigraph

    from hoptrail.description.tables import Description
    from hoptrail.graph.terms import Hop, Node
    from hoptrail.plans.execution import execute
    from hoptrail.plans.queries.sparql import to_sparql
    from hoptrail.plans.steps import Column, Group, Sort, Start, Stop
    from hoptrail.plans.tables.expressions import Aggregate, Ends
    from hoptrail.plans.tables.rows import rows_of

    source, folder = bench.work / "invoices.ttl", bench.work / "invoices-graph"
    if not folder.exists():
        _write_invoices(source)
        bench.process(*HOPTRAIL, "import", source, "--out", folder)
    store, graph = pyoxigraph.Store(), hoptrail.open_graph(folder)
    store.bulk_load(path=source)
    revenue = Aggregate("sum", Ends((Hop(NS + "total"),), "number"), "group")
    invoices, by_country = Start((Node(NS + "Invoice"),), True), Group((Hop(NS + "country"),))
    plan = (invoices, by_country, Sort(revenue, descending=True), Column(revenue), Stop())
    query = to_sparql(graph, plan)

    def run_plan(graph, rows):
        found = rows_of(graph, plan, execute(graph, plan), GROUPS).rows
        rows += [(country.id, total) for country, total in found]

    def run_query(rows):
        rows += [(country.value, float(total.value)) for country, total in store.query(query)]

    ours, theirs = [], []
    for _ in range(1 + bench.rounds):  # the first only brings both into memory
        our_rows, their_rows = [], []
        graph = graph.described(Description())  # the same arrays, with empty caches
        ours.append(bench.milliseconds(run_plan, graph, our_rows))
        theirs.append(bench.milliseconds(run_query, their_rows))
        pairs = zip(our_rows, their_rows, strict=True)
        if not all(a[0] == b[0] and math.isclose(a[1], b[1]) for a, b in pairs):
            raise AssertionError("the plan and its query give different rows")
    measure = f"A sum over {MEMBERS:,} members in {GROUPS} groups"
    return [Figure(measure, "ms", ours[1:], "pyoxigraph", theirs[1:])]
