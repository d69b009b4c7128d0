"""Running plans, against pyoxigraph's in-memory store running the SPARQL that they emit."""

import gzip
from contextlib import suppress

from measuring import Figure

import hoptrail

PASSES = 10  # a round, as one takes only some tens of milliseconds


def plans(bench):
    exported = bench.work / "metaqa-export.nt.gz"
    hoptrail.export_graph(bench.graph("metaqa"), exported)
    return [
        _compare(bench, "MetaQA 3-hop", "metaqa", exported, _metaqa_plans(bench)),
        _compare(bench, "WebQSP", "freebase", bench.source("freebase"), _webqsp_plans(bench)),
    ]


def _metaqa_plans(bench):
    """The model's."""
    from hoptrail.plans.queries.sparql.reading.reader import from_sparql

    graph = hoptrail.open_graph(bench.graph("metaqa"))
    engine, found = hoptrail.Engine(graph, bench.model("metaqa")), []
    lines = (bench.data / "metaqa/3-hop/qa_test.txt").read_text("utf-8").splitlines()
    for text, _ in (line.split("\t") for line in bench.sample(lines)):
        topic = text[text.index("[") + 1 : text.rindex("]")]
        answer = engine.ask(text.replace(f"[{topic}]", topic), topics=[topic])
        if answer.sparql:
            found.append(from_sparql(graph, answer.sparql))
    return found


def _webqsp_plans(bench):
    """Those of the gold queries."""
    from hoptrail.graph.terms import Node
    from hoptrail.plans.queries.sparql import NotConvertible
    from hoptrail.plans.queries.sparql.reading.reader import from_sparql

    graph, found = hoptrail.open_graph(bench.graph("freebase")), []
    for record in bench.webqsp("test"):
        topics = [Node(topic["id"]) for topic in record.get("topics", ())]
        with suppress(NotConvertible):
            found += [from_sparql(graph, record["sparql"], topics)] if record.get("sparql") else []
    return found


def _compare(bench, title, name, source, plans):
    import pyoxigraph

    from hoptrail.description.tables import Description
    from hoptrail.plans.execution import execute
    from hoptrail.plans.queries.sparql import to_sparql

    store, graph = pyoxigraph.Store(), hoptrail.open_graph(bench.graph(name))
    with gzip.open(source) as stream:
        store.bulk_load(stream, pyoxigraph.RdfFormat.from_extension(source.suffixes[-2][1:]))
    queries = [to_sparql(graph, plan) for plan in plans]

    def run_plans(graph, sizes):
        for plan in plans:
            graph.clear_cache()
            members = execute(graph, plan).members
            sizes.append(1 if members is None else len(graph.members(members, members.size).items))

    def run_queries(sizes):
        for query in queries:
            rows = store.query(query)
            asks = isinstance(rows, pyoxigraph.QueryBoolean)
            sizes.append(1 if asks else len([row[0] for row in rows]))

    ours, theirs = [], []
    for _ in range(1 + PASSES * bench.rounds):  # the first only brings both into memory
        our_sizes, their_sizes = [], []
        graph = graph.described(Description())  # the same arrays, with no term looked up yet
        ours.append(bench.milliseconds(run_plans, graph, our_sizes) / len(plans))
        theirs.append(bench.milliseconds(run_queries, their_sizes) / len(plans))
        if our_sizes != their_sizes:
            raise AssertionError(f"{title}: the plans and their queries give different answers")
    measure = f"Running {len(plans)} plans of {title}, each"
    return Figure(measure, "ms", ours[1:], "pyoxigraph", theirs[1:])
