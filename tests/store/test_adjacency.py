import numpy as np
import pytest
from graph.imported import import_files

from hoptrail.graph.terms import Hop, Node
from hoptrail.store.adjacency import factorised


@pytest.mark.parametrize(("size", "span"), [(0, 1), (1, 9), (50, 10), (50, 500), (50, 10**6)])
def test_dense_and_sparse_items_are_numbered_as_numpy_numbers_them(size, span):
    items = (7 + np.random.default_rng(0).integers(span, size=size)).astype(np.uint32)
    values, places = factorised(items)
    assert values.dtype == items.dtype and np.array_equal(values, np.unique(items))
    assert np.array_equal(values[places], items)


@pytest.mark.parametrize("extra", [[], [("m5", "g9")]])
def test_many_members_are_paired_with_their_ends_whether_or_not_each_has_one(tmp_path, extra):
    pairs = [(f"m{n}", f"g{n % 7}") for n in range(1500)] + extra
    lines = "".join(f"<urn:x:{member}> <urn:x:in> <urn:x:{end}> .\n" for member, end in pairs)
    graph = import_files(tmp_path, {"groups.nt": lines})
    members = graph.select(Node(f"urn:x:{member}") for member, _ in pairs)
    sources, targets, ends = graph.pairs(members, Hop("urn:x:in"))
    found = zip(graph.terms_at(members, sources), graph.terms_at(ends, targets), strict=True)
    assert sorted((member.id[6:], end.id[6:]) for member, end in found) == sorted(pairs)
