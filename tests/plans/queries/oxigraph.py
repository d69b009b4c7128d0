"""Run plans' queries with Oxigraph, on a graph's export."""

import pyoxigraph

from hoptrail.graph.iris import XSD, node_id
from hoptrail.graph.terms import Literal, Node
from hoptrail.store.export import export_graph


def exported(graph, folder):
    export_graph(graph, folder / "export.nt")
    store = pyoxigraph.Store()
    store.load(path=folder / "export.nt")
    return store


def query_rows(graph, store, query):
    """Return a query's rows, with the graph's terms and None as cells."""

    def cell(term):
        if isinstance(term, pyoxigraph.Literal):
            plain = term.language or term.datatype.value == XSD + "string"
            return Literal(term.value, "" if plain else term.datatype.value, term.language or "")
        return term and Node(node_id(graph.schema, term.value))

    result = store.query(query)
    if isinstance(result, pyoxigraph.QueryBoolean):
        return [(bool(result),)]
    return [tuple(map(cell, row)) for row in result]
