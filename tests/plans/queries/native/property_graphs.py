"""A small random property graph: as files to import, and in an embedded Cypher engine."""

import csv
import io
import json
from contextlib import closing, contextmanager
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

import ladybug
from graph.imported import import_files
from plans.queries.native.databases import DAYS, NAMES

TEXTS = ["red", "Red", "it's", "50% off", "back\\slash", "Éclair", "éclair", 'x"!y']
TITLES = ["Heat", "heat", "Élan", "It's 9", "Up", "Jaws"]
# Each property's type, as neo4j-admin spells it.
TYPES = {
    **dict.fromkeys(("name", "title", "code", "colour", "odd key", "released", "role"), "string"),
    **dict.fromkeys(("age", "size", "order"), "int"),
    **dict.fromkeys(("price", "stars"), "double"),
    "born": "date",
    "active": "boolean",
    "tags": "string[]",
}
ENGINE_TYPES = {"int": "INT64", "string[]": "STRING[]"}


class PropertyGraph(NamedTuple):
    """Each id's label and properties; and each edge's start, type, end and properties."""

    nodes: dict
    edges: list


def random_graph(rng):
    """With namesakes, missing properties, parallel edges, cycles and loops."""

    def some(**pools):
        return {key: rng.choice(pool) for key, pool in pools.items() if rng.random() < 0.8}

    people, films, towns = (
        [f"{kind}{n}" for n in range(c)] for kind, c in zip("pft", (6, 5, 3), strict=True)
    )
    nodes = {}
    for id in people:
        own = some(age=[0, 2, 30, 30, 41], born=DAYS, active=[True, False], colour=TEXTS)
        tags = some(tags=[rng.sample(TEXTS[:4], 2), TEXTS[:1]])
        nodes[id] = "Person", {"name": rng.choice(NAMES), "code": f"k-{id}", **own, **tags}
    for id in films:
        own = some(price=[0.0, 2.0, 2.5, 10.25], released=DAYS, colour=TEXTS, order=[1, 2, 30])
        nodes[id] = "Film", {"title": rng.choice(TITLES), "code": f"k-{id}", **own}
    for id in towns:
        nodes[id] = (
            "Small Town",
            {"name": f"Ville {id}", **some(size=[2, 9, 9]), **some(**{"odd key": TEXTS})},
        )

    def edges(type, starts, ends, count, **pools):
        return [(rng.choice(starts), type, rng.choice(ends), some(**pools)) for _ in range(count)]

    return PropertyGraph(
        nodes,
        edges("KNOWS", people, people, 5)
        + edges("ACTED_IN", people, films, 10, role=TEXTS[:4], stars=[1.0, 2.5, 4.0])
        + edges("LIVES IN", people, towns, 5)
        + edges("SET_IN", films, towns, 4),
    )


def neo4j_files(graph):
    def table(heads, rows):
        keys = list(dict.fromkeys(key for *_, own in rows for key in own))
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow([*heads, *(f"{key}:{TYPES[key]}" for key in keys)])
        for *cells, own in rows:
            values = (own.get(key, "") for key in keys)
            writer.writerow(
                [*cells, *(";".join(v) if isinstance(v, list) else _text(v) for v in values)]
            )
        return text.getvalue()

    nodes = [(id, label, own) for id, (label, own) in graph.nodes.items()]
    return {
        "nodes.csv": table([":ID", ":LABEL"], nodes),
        "edges.csv": table([":START_ID", ":TYPE", ":END_ID"], graph.edges),
    }


def graphml_files(graph):
    """As APOC writes it. GraphML has no type for dates."""

    def data(own):
        return "".join(
            f"<data key={quoteattr(k)}>{escape(_text(v))}</data>" for k, v in own.items()
        )

    lines = ['<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    for key, type in TYPES.items():
        declared = {"date": '"string"', "string[]": '"string" attr.list="string"'}.get(
            type, f'"{type}"'
        )
        lines.append(f'<key id="{key}" for="all" attr.name="{key}" attr.type={declared}/>')
    lines.append('<graph edgedefault="directed">')
    lines += (
        f'<node id="{id}" labels=":{label}">{data(own)}</node>'
        for id, (label, own) in graph.nodes.items()
    )
    lines += (
        f'<edge source="{a}" target="{b}" label="{type}">{data(own)}</edge>'
        for a, type, b, own in graph.edges
    )
    return {"graph.graphml": "\n".join([*lines, "</graph></graphml>"])}


def _text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@contextmanager
def engine_with(graph, has_dates=True):
    """Yield a function that runs a query on a graph.

    The engine refuses a property that a label's table lacks, where Neo4j gives null. So each table
    has a column for every key.
    """
    types = TYPES if has_dates else TYPES | {"born": "string"}
    columns = ", ".join(f"`{key}` {ENGINE_TYPES.get(type, type)}" for key, type in types.items())
    database = ladybug.Database(buffer_pool_size=256 << 20, max_num_threads=1, max_db_size=1 << 30)
    with closing(database), closing(ladybug.Connection(database)) as connection:

        def create(pattern, own, **ids):
            values = {f"v{n}": value for n, value in enumerate(own.values())}
            items = (
                f"`{key}`: " + (f"date(${v})" if types.get(key) == "date" else f"${v}")
                for key, v in zip(own, values, strict=True)
            )
            connection.execute(pattern.format(f"{{{', '.join(items)}}}"), values | ids)

        for label in {label for label, _ in graph.nodes.values()}:
            connection.execute(f"CREATE NODE TABLE `{label}` (id STRING PRIMARY KEY, {columns})")
        ends = {type: (graph.nodes[a][0], graph.nodes[b][0]) for a, type, b, _ in graph.edges}
        for type, (start, end) in ends.items():
            connection.execute(f"CREATE REL TABLE `{type}` (FROM `{start}` TO `{end}`, {columns})")
        for id, (label, own) in graph.nodes.items():
            create(f"CREATE (:`{label}` {{}})", {"id": id, **own})
        for a, type, b, own in graph.edges:
            found = "MATCH (a:`{}`), (b:`{}`) WHERE a.id = $a AND b.id = $b".format(*ends[type])
            create(f"{found} CREATE (a)-[:`{type}` {{}}]->(b)", own, a=a, b=b)
        # It lists every walk up to this length, where Neo4j uses no relationship twice.
        connection.execute("CALL var_length_extend_max_depth = 6")
        yield lambda query: connection.execute(query).get_all()


@contextmanager
def in_engine(graph, format, folder):
    """Yield the imported graph, and a function that runs a query on its source."""
    files = neo4j_files(graph) if format == "csv" else graphml_files(graph)
    with engine_with(graph, has_dates=format == "csv") as run:
        yield import_files(folder, files), run
