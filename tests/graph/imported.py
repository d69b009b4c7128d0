"""Import graphs from text, and read them back as plain data."""

from hoptrail.graph.terms import Hop, Node
from hoptrail.ingest.importing import import_graph


def import_files(folder, files):
    """Write files, given by name as text or bytes, and import them."""
    source = folder / "source"
    source.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (source / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_graph([source / name for name in files], folder / "graph")


def nodes(graph):
    return [graph.term(index) for index in range(graph.schema.nodes)]


def names(graph):
    return {node.id: graph.name(node) for node in nodes(graph)}


def triples(graph):
    """Every triple, with nodes as their ids and literals as they are."""
    return {
        (node.id, relation, target.id if isinstance(target, Node) else target)
        for node in nodes(graph)
        for relation in graph.schema.relations
        for target in graph.members(graph.follow(graph.select([node]), Hop(relation)), 999).items
    }
