import random
from statistics import median

import pytest
from graph.imported import import_files

from hoptrail.description.summary import summarise
from hoptrail.graph.terms import Hop


@pytest.mark.parametrize("seed", range(5))
def test_statistics_equal_plain_loops(tmp_path, seed):
    draw = random.Random(seed)
    ids = ["a", "é", "z", "𝒳", "ｚ", "B", "c"]
    rows = [(draw.choice(ids), draw.choice("pqr"), draw.choice(ids)) for _ in range(30)]
    rows += [(draw.choice(ids), "size", str(draw.randrange(5))) for _ in range(6)]
    graph = import_files(tmp_path, {"a.txt": "\n".join(map("|".join, rows))})
    assert graph.schema.triples == len(set(rows))
    holders = {}
    for id, relation in graph.schema.relations.items():
        pairs = {(s, o) for s, r, o in rows if r == id}
        sources, targets = {s for s, _ in pairs}, {o for _, o in pairs}
        holders |= {Hop(id): sources, Hop(id, "backward"): targets}
        counts = (relation.triples, relation.sources, relation.targets)
        assert counts == (len(pairs), len(sources), len(targets))
        assert relation.chained == len(sources & targets) / len(targets)
        assert relation.mutual == sum((o, s) in pairs for s, o in pairs) / len(pairs)
        assert relation.literal == (id == "size")
        assert relation.median == (median(int(o) for _, o in pairs) if id == "size" else None)
    for hop, terms in holders.items():
        shares = {other: len(terms & more) / len(terms) for other, more in holders.items()}
        expected = {other: share for other, share in shares.items() if share and other != hop}
        assert dict(graph.cooccurring(hop)) == pytest.approx(expected)


TOWNS = """@prefix : <http://example.org/> .
:Lima a :City ; :name "Lima" ; :twin :Oslo ; :mayor [ :since 2023 ], :Ann .
:Oslo a :City . :Ann a :Person ."""


def test_relations_know_their_types_and_unnamed_nodes(tmp_path):
    graph = import_files(tmp_path, {"a.ttl": TOWNS})
    by_words = {relation.words: relation for relation in graph.schema.relations.values()}
    assert [words for words, relation in by_words.items() if relation.same_type] == ["twin"]
    assert (by_words["mayor"].unnamed_sources, by_words["mayor"].unnamed_targets) == (0, 0.5)
    assert (by_words["since"].unnamed_sources, by_words["since"].unnamed_targets) == (1, 0)
    assert Hop(by_words["name"].id) not in graph.cooccurring(Hop(by_words["twin"].id))


def test_the_summary_counts_and_gives_examples(tmp_path):
    summary = summarise(import_files(tmp_path, {"a.ttl": TOWNS}))
    counts = ("triples", "nodes", "relations", "named_nodes", "literals", "types")
    assert [summary[key] for key in counts] == [8, 6, 5, 5, 2, 2]
    assert [(t["name"], t["instances"]) for t in summary["type_details"]] == [
        ("City", 2),
        ("Person", 1),
    ]
    assert [(r["words"], r["triples"], r["example"]) for r in summary["relation_details"][:2]] == [
        ("type", 3, ["Lima", "City"]),
        ("mayor", 2, ["Lima", "_:a.1 (since: 2023)"]),
    ]
