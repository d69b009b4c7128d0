from graph.imported import import_files

from hoptrail.graph.terms import Hop, Node
from hoptrail.store.lru import LruCache


def test_the_cache_keeps_to_its_size_and_holds_what_is_in_use():
    cache = LruCache(most_bytes=100_000)
    cache.put("in use", 0, 1000)
    for number in range(1000):
        cache.put(number, number, 1000)
        assert cache.get("in use") == 0
    kept = [number for number in range(1000) if cache.get(number) is not None]
    assert 999 in kept and len(kept) <= 100


def test_a_long_list_of_members_has_its_names(tmp_path):
    graph = import_files(tmp_path, {"a.txt": "".join(f"hub|has|n{n}\n" for n in range(9000))})
    members = graph.members(graph.follow(graph.select([Node("hub")]), Hop("has")), 9000).items
    assert {graph.name(node) for node in members} == {f"n{n}" for n in range(9000)}
    assert graph.name(Node("n9000")) is None


def test_every_node_is_found_among_many_and_no_other(tmp_path):
    ids = [f"n{n:05}" for n in range(0, 10_002, 2)]
    graph = import_files(tmp_path, {"a.txt": "".join(f"{id}|has|{ids[0]}\n" for id in ids)})
    assert graph.select(map(Node, ids)).size == len(ids)
    absent = ["", "a", "z", *(f"n{n:05}" for n in range(1, 10_002, 2))]
    assert graph.select(map(Node, absent)).size == 0
