"""At any size, handles behave as Python's own sets do."""

import random
from itertools import product

import pytest
from graph.imported import import_files

from hoptrail.graph.terms import Hop, Node

SIZES = (0, 1, 5, 30, 150)
NODES = [Node(f"n{number:03}") for number in range(150)]


@pytest.fixture(scope="module")
def edges():
    rng = random.Random(0)
    return {(rng.choice(NODES[:140]), end) for end in NODES for _ in range(rng.randrange(1, 12))}


@pytest.fixture(scope="module")
def graph(edges, tmp_path_factory):
    lines = "".join(f"{start.id}|r|{end.id}\n" for start, end in edges)
    return import_files(tmp_path_factory.mktemp("handles"), {"a.txt": lines})


@pytest.mark.parametrize("sizes", list(product(SIZES, SIZES)), ids=str)
def test_the_algebra_holds_at_every_size(graph, edges, sizes):
    rng = random.Random(str(sizes))
    first, second = (set(rng.sample(NODES, size)) for size in sizes)
    a, b, hop = graph.select(first), graph.select(second), Hop("r")
    assert graph.union(a, b) == graph.select(first | second)
    assert graph.intersect(a, b) == graph.select(first & second)
    assert graph.subtract(a, b) == graph.select(first - second)
    assert graph.follow(a, hop) == graph.select(end for start, end in edges if start in first)
    owners = {start for start, end in edges if end in second}
    both = graph.union(graph.follow(a, hop), graph.follow(a, hop.reverse()))
    assert graph.neighbours(a, [hop, hop.reverse()]) == both
    assert graph.neighbours(a, [hop]) == graph.follow(a, hop) and not graph.neighbours(a, []).size
    assert graph.having(a, hop, b) == graph.select(first & owners)
    assert graph.hops(a).get(hop, 0) == sum(start in first for start, _ in edges)
    degrees = {node: sum(edge.count(node) for edge in edges) for node in first}
    ranked = sorted(first, key=lambda node: (-degrees[node], node.id))
    assert graph.members(a, 20) == (ranked[:20], len(first) <= 20)
