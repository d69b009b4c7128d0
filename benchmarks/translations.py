"""Check the translations of seeded random plans against real engines.

    python benchmarks/translations.py [sqlite cypher sparql duckdb postgresql mariadb] [--plans N]

For each engine it prints how many plans gave other rows there, which must be none, and how many
had no translation, by kind of step. It exits with 1 if there was a difference. The generators and
the engines' fixtures are those of the tests, so it needs the `dev` extra.
"""

import argparse
import logging
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from ingest.sources.databases.servers import MariaDb, Postgres
from plans.generated import random_graph
from plans.generated_tables import TablePlanner, same_rows
from plans.queries import oxigraph
from plans.queries.native import databases, property_graphs
from plans.queries.native.comparing import Tally

from hoptrail.plans.queries.native import to_cypher, to_sql
from hoptrail.plans.queries.sparql import to_sparql

PLANS_PER_GRAPH = 250
SERVERS = {"postgresql": Postgres, "mariadb": MariaDb}
ENGINES = ["sqlite", "cypher", "sparql", "duckdb", *SERVERS]


def source(engine, server, rng, folder):
    """Return a context with a random graph, and a function that runs a query on its source."""
    if engine == "cypher":
        format = rng.choice(["csv", "graphml"])
        return property_graphs.in_engine(property_graphs.random_graph(rng), format, folder)
    statements = databases.statements(rng, engine)
    if server:
        return databases.on_server(server, statements, folder)
    return databases.in_file(engine, statements, folder)


def check(engine, plans, seed):
    """Return the tally once so many plans have been compared, and each translation's seconds."""
    tally, seconds = Tally(), []

    def translate(graph, plan):
        start = time.perf_counter()
        query = (to_cypher if engine == "cypher" else to_sql)(graph, plan)
        seconds.append(time.perf_counter() - start)
        return query

    with ExitStack() as stack:
        server = stack.enter_context(SERVERS[engine]()) if engine in SERVERS else None
        while (left := plans - tally.plans["any"] + tally.untranslated["any"]) > 0:
            rng, seed = random.Random(seed), seed + 1
            with (
                tempfile.TemporaryDirectory() as folder,
                source(engine, server, rng, Path(folder)) as (graph, run),
            ):
                tally.check(rng, graph, translate, run, min(max(left, 50), PLANS_PER_GRAPH))
    return tally, seconds


def check_sparql(plans, seed):
    """Return what `check` does, for Oxigraph on the exports of RDF, triples and property graphs."""
    tally, seconds = Tally(), []
    for done in range(0, plans, PLANS_PER_GRAPH):
        rng = random.Random(seed + done // PLANS_PER_GRAPH)
        with tempfile.TemporaryDirectory() as folder:
            graph = random_graph(rng, rng.choice(["rdf", "delimited", "property"]), Path(folder))
            store, planner = oxigraph.exported(graph, Path(folder)), TablePlanner(rng, graph)
            for _ in range(min(plans - done, PLANS_PER_GRAPH)):
                plan, start = planner.plan(), time.perf_counter()
                query = to_sparql(graph, plan)
                seconds.append(time.perf_counter() - start)
                tally.plans.update({"any", *(step.kind for step in plan)})
                if not same_rows(graph, plan, oxigraph.query_rows(graph, store, query)):
                    tally.differences.append(f"{plan}\n{query}")
    return tally, seconds


def report(engine, tally, seconds):
    """Print an engine's differences and figures."""
    for difference in tally.differences[:5]:
        print(difference, end="\n\n")
    compared = tally.plans["any"] - tally.untranslated["any"]
    print(
        f"{engine}: {len(tally.differences)} differences in {compared:,} plans; "
        f"a translation takes {statistics.median(seconds) * 1000:.2f} ms (median)"
    )
    print(f"  {'with the step':<14}{'plans':>7}{'no translation':>16}")
    for kind, count in tally.plans.most_common():
        print(f"  {kind:<14}{count:>7,}{tally.untranslated[kind] / count:>16.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("engines", nargs="*", default=ENGINES[:3], help=", ".join(ENGINES))
    parser.add_argument("--plans", type=int, default=5000, help="to compare on each engine")
    parser.add_argument("--seed", type=int, default=1000, help="of the first graph")
    arguments = parser.parse_args()
    if unknown := set(arguments.engines) - set(ENGINES):
        parser.error(f"{min(unknown)} is not among {', '.join(ENGINES)}")
    logging.getLogger("hoptrail").setLevel(logging.ERROR)
    differences = 0
    for engine in arguments.engines:
        checked = check_sparql if engine == "sparql" else partial(check, engine)
        tally, seconds = checked(arguments.plans, arguments.seed)
        report(engine, tally, seconds)
        differences += len(tally.differences)
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
