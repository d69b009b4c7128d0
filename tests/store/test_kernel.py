"""The compiled kernel gives what the portable one does, and reads nothing out of range."""

import os
import random
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from graph.imported import import_files

from hoptrail.store.handles import handle_from_ints
from hoptrail.store.kernel import kernel, portable

NODES, RELATIONS = 400, 5
SIZES = (0, 1, 2, 7, 50, 60, 300)

compiled_only = pytest.mark.skipif(kernel is portable, reason="the kernel was not compiled")


@pytest.fixture(scope="module")
def arrays(tmp_path_factory):
    """Each relation has fewer distinct targets than the last, down to a few hubs."""
    rng = random.Random(0)
    names = [f"{rng.choice(['n', 'é', '語', 'n0'])}{number}" for number in range(NODES)]
    lines = {
        f"{name}|r{relation}|{rng.choice(names[: NODES // 3**relation])}\n"
        for name in names
        for relation in range(RELATIONS)
        for _ in range(rng.choice([1, 1, 3] if relation == 0 else [0, 1, 2, 12]))
    }
    return import_files(tmp_path_factory.mktemp("kernel"), {"a.txt": "".join(lines)}).arrays


@pytest.mark.skipif("HOPTRAIL_REQUIRE_SERVERS" not in os.environ, reason="a compiler is optional")
def test_the_install_compiled_it():
    assert find_spec("hoptrail.store.kernel.compiled") and kernel is not portable


@compiled_only
@pytest.mark.parametrize("seed", range(4))
def test_sets_and_edges_are_the_same(arrays, seed):
    rng, slots = random.Random(seed), 2 * RELATIONS
    fast, plain = kernel.Edges(arrays, slots), portable.Edges(arrays, slots)
    for _ in range(150):
        a, b = (handle_from_ints(sorted(rng.sample(range(NODES), rng.choice(SIZES)))) for _ in "ab")
        slot, limit = rng.randrange(slots), rng.choice([0, 1, 3, 1000])
        mask = np.array([rng.random() < 0.7 for _ in range(slots)])
        for name in ("union", "intersect", "subtract"):
            found = getattr(kernel, name)(a, b)
            assert found == getattr(portable, name)(a, b) and type(found) is type(a)
        for name, *arguments in [
            ("follow", slot),
            ("follow_any", mask),
            ("having", slot, b),
            ("between", slot, b, limit),
            ("count_triples", [number if on else None for number, on in enumerate(mask)]),
            ("by_degree", limit),
            ("shared_targets", mask & (np.arange(slots) % 2 == 0), 8, 3, limit),
        ]:
            found, expected = (getattr(edges, name)(a, *arguments) for edges in (fast, plain))
            assert repr(found) == repr(expected), name  # a dictionary's order counts too


@pytest.mark.parametrize("own", [kernel, portable], ids=["in use", "portable"])
def test_every_text_is_found_and_no_other(arrays, own):
    texts = own.Texts(arrays.term_text, arrays.term_offsets)
    ids = [node.id for node in texts.nodes(range(NODES))]
    assert ids == sorted(ids, key=str.encode) == [texts.get(index) for index in range(NODES)]
    for reader in (texts, own.Texts(arrays.term_text, arrays.term_offsets)):
        assert [reader.find(id_, 0, NODES) for id_ in ids] == list(range(NODES))
        absent = ["", "\ud800", "語", *(f"{id_}\0" for id_ in ids)]
        assert {reader.find(id_, 0, NODES) for id_ in absent} == {None}
        assert reader.find(ids[7], 8, NODES) is None


@compiled_only
@pytest.mark.parametrize("array", ["term_groups", "group_offsets", "term_offsets"])
@pytest.mark.parametrize("shift", [-(10**9), 10**9])
def test_a_damaged_array_is_an_error_and_no_crash(arrays, array, shift):
    damaged = replace(arrays, **{array: getattr(arrays, array) + shift})
    edges, mask = kernel.Edges(damaged, 2 * RELATIONS), np.ones(2 * RELATIONS, bool)
    texts, some = kernel.Texts(damaged.term_text, damaged.term_offsets), handle_from_ints(range(50))
    calls = [lambda: texts.get(3), lambda: texts.find("n1", 0, NODES)]
    if array != "term_offsets":
        calls = [lambda: edges.follow(some, 0), lambda: edges.follow_any(some, mask)]
        calls += [lambda: edges.having(some, 0, some), lambda: edges.between(some, 0, some, 9)]
    for call in calls:
        with pytest.raises(IndexError):
            call()
