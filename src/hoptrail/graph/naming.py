"""Choose each node's name, from its format, its labels or its IRI."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from hoptrail.graph.layout import literal_from_key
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

    Returns:
        The other labels, as nodes and their aliases.
    """
    language = language.lower()
    tiers = {"en": 1, "": 0, language.partition("-")[0]: 0}
    chosen: dict[int, tuple[int, int, bool]] = {}
    aliases = []
    for node, rank, key in labels:
        literal = literal_from_key(key)
        if not literal.text.strip():
            continue
        tag = literal.language.lower()
        score = (tiers.get(tag.partition("-")[0], 2), rank, tag != language)
        if rank == ALIAS_RANK or (names[node] and score >= chosen.get(node, (0, 0, False))):
            aliases.append((node, literal.text))
            continue
        if names[node]:
            aliases.append((node, names[node]))
        names[node], chosen[node] = literal.text, score
    return sorted({(node, text) for node, text in aliases if text != names[node]})


def apply_iris(
    names: list[str], ids: Sequence[str], iri_nodes: Sequence[int], types: Container[int]
) -> None:
    """Name the IRIs that have no label by their last parts, where those are words."""
    parts = {
        node: part
        for node in iri_nodes
        if not names[node] and not is_opaque(part := split_iri(ids[node])[1])
    }
    if serials := [node for node, part in parts.items() if node not in types and is_serial(part)]:
        labelled = Counter(split_iri(ids[node])[0] for node in iri_nodes if names[node])
        total = Counter(split_iri(ids[node])[0] for node in iri_nodes)
        words = parts.keys() - serials
        worded = Counter(split_iri(ids[node])[0] for node in words if node not in types)
        for node in serials:
            namespace = split_iri(ids[node])[0]
            mixed = worded[namespace] >= max(_WORDED_NODES, _WORDED_SHARE * total[namespace])
            if labelled[namespace] >= _LABELLED_SHARE * total[namespace] and not mixed:
                del parts[node]
    for node, part in parts.items():
        names[node] = split_words(part) if node in types else part.replace("_", " ").strip()
