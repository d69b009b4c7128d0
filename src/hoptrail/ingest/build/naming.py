"""Choose each node's name, from its format, its labels or its IRI."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence

from hoptrail.graph.vocabulary import ALIAS_RANK, is_opaque, is_serial, split_iri, split_words

# Labels are the norm in a namespace where at least this share of the nodes have one,
# unless many others go by the words of their IRIs.
_LABELLED_SHARE = 1 / 3
_WORDED_NODES, _WORDED_SHARE = 10, 1 / 5


def apply_labels(
    names: list[str], labels: Iterable[tuple[int, int, str]], language: str = "en"
) -> list[tuple[int, str]]:
    """Give each node its best label: in the language or untagged, else in English; then by rank.

    A name that a node has already gives way only to a label whose rank is below 0.

    Args:
        names: Each node's name so far, or "". Filled in place.
        labels: A node, the rank of a label relation, and the `literal_key` that it leads to.
        language: The tag of the preferred names.

    Returns:
        The other labels, as nodes and their aliases.
    """
    language = language.lower()
    tiers = {"en": 1, "": 0, language.partition("-")[0]: 0}
    chosen: dict[int, tuple[int, int, bool]] = {}
    scores: dict[tuple[str, int], tuple[int, int, bool]] = {}
    aliases = []
    for node, rank, key in labels:
        _, tag, text = key.split("\0", 2)
        if not text.strip():
            continue
        if (score := scores.get((tag, rank))) is None:
            tier = tiers.get(tag.lower().partition("-")[0], 2)
            score = scores[tag, rank] = tier, rank, tag.lower() != language
        if rank == ALIAS_RANK or (names[node] and score >= chosen.get(node, (0, 0, False))):
            aliases.append((node, text))
            continue
        if names[node]:
            aliases.append((node, names[node]))
        names[node], chosen[node] = text, score
    return sorted({(node, text) for node, text in aliases if text != names[node]})


class NamespaceCounts:
    """For each namespace, how many IRIs it has, how many have labels, and how many are words."""

    def __init__(self) -> None:
        self._total, self._labelled, self._worded = Counter[str](), Counter[str](), Counter[str]()

    def count(
        self, names: Sequence[str], ids: Sequence[str], nodes: Iterable[int], types: Container[int]
    ) -> NamespaceCounts:
        """Add some nodes, with the names that their labels gave them."""
        for node in nodes:
            namespace, part = split_iri(ids[node])
            self._total[namespace] += 1
            if names[node]:
                self._labelled[namespace] += 1
            elif not (node in types or is_opaque(part) or is_serial(part)):
                self._worded[namespace] += 1
        return self

    def uses_labels(self, namespace: str) -> bool:
        total = self._total[namespace]
        mixed = self._worded[namespace] >= max(_WORDED_NODES, _WORDED_SHARE * total)
        return self._labelled[namespace] >= _LABELLED_SHARE * total and not mixed


def apply_iris(
    names: list[str],
    ids: Sequence[str],
    iri_nodes: Sequence[int],
    types: Container[int],
    whole: Callable[[], NamespaceCounts] | None = None,
) -> None:
    """Name the IRIs that have no label by their last parts, where those are words.

    Args:
        names: Each node's name so far, or "". Filled in place.
        ids: Each node's id.
        iri_nodes: The positions of those that are IRIs.
        types: The positions of the types, whose names are also split at changes of case.
        whole: Counts all of a graph, where these nodes are only a part of it.
    """
    parts = {
        node: part
        for node in iri_nodes
        if not names[node] and not is_opaque(part := split_iri(ids[node])[1])
    }
    if serials := [node for node, part in parts.items() if node not in types and is_serial(part)]:
        namespaces = whole() if whole else NamespaceCounts().count(names, ids, iri_nodes, types)
        for node in serials:
            if namespaces.uses_labels(split_iri(ids[node])[0]):
                del parts[node]
    for node, part in parts.items():
        names[node] = split_words(part) if node in types else part.replace("_", " ").strip()
