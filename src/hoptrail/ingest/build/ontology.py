"""Tell an ontology that is embedded in a graph from the data that it describes.

Every triple is kept. What is found here decides only which types, relations and names are offered.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hoptrail.graph.vocabulary import split_iri
from hoptrail.ingest.build.edges import Edges
from hoptrail.ingest.build.groups import Blocks, Counts, Mask
from hoptrail.ingest.build.roles import Roles
from hoptrail.ingest.spill.files import SpilledTexts

_OWL = "http://www.w3.org/2002/07/owl#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_SCHEMA_LANGUAGES = (
    _OWL,
    _RDFS,
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "http://www.w3.org/ns/shacl#",
)
_CLASSES = (_OWL + "Class", _RDFS + "Class")
_DEFINING = {_OWL + name for name in ("imports", "versionInfo", "equivalentClass", "inverseOf")}
_CLASSES_OF_DATA = {
    *("NamedIndividual", "Thing", "Resource", "Statement", "List", "Bag", "Seq", "Alt"),
    *("ValidationReport", "ValidationResult"),
}

# A smaller ontology crowds nothing out, and with less data the ontology is itself the subject.
_LEAST_TRIPLES, _LEAST_SHARE = 500, 0.1
_LEAST_DATA, _LEAST_DATA_SHARE = 20, 0.001
_FILLED = 0.9


class Ontology(NamedTuple):
    """The part of a graph that defines classes and properties.

    Attributes:
        terms: [terms], the nodes and literals that only it holds, types in use apart.
        relations: [relations], those that only it uses, names, types and subclasses apart.
        types: The types that the data belongs to, those with the most instances first.
        unused: Its other classes, apart from those in `equivalents`.
        equivalents: An unused class, and the type in use that it is declared the same as.
    """

    terms: Mask
    relations: Mask
    types: list[int]
    unused: list[int]
    equivalents: dict[int, int]
    triples: int

    @classmethod
    def none(cls, counts: Counts, types: list[int]) -> Ontology:
        """Return the empty ontology of a graph that is data throughout."""
        return cls(_mask(counts, []), np.zeros(counts.slots // 2, np.bool_), types, [], {}, 0)


def find_ontology(
    blocks: Blocks,
    ids: SpilledTexts,
    relations: Sequence[str],
    types: Sequence[int],
    roles: Roles,
    scratch: Path | None,
) -> Ontology | None:
    """Return a graph's embedded ontology, if it has data too and the ontology is large enough."""
    counts, type_ids = blocks.counts, dict(zip(types, ids.take(types), strict=True))
    meta = _mask(counts, [node for node, id in type_ids.items() if _defines_schema(id)])
    if not meta.any():
        return None
    edges, numbers = Edges.of(blocks, scratch), np.arange(len(relations))
    typing, subclassing = np.isin(numbers, roles.types), np.isin(numbers, roles.subclasses)
    typed, broader = edges.filtered(relations=typing), edges.filtered(relations=subclassing)
    links = edges.filtered(
        relations=~(typing | subclassing), ends=_mask(counts, range(counts.nodes))
    )
    blank = _mask(counts, range(*(bisect_left(ids, id, 0, counts.nodes) for id in ("_:", "_;"))))
    defining = edges.filtered(relations=np.array([id in _DEFINING for id in relations]))
    everything = np.ones_like(meta)
    defined = typed.predecessors(meta) | _mask(counts, types) | defining.predecessors(everything)

    to_blanks = links.filtered(ends=blank)
    inside = _with_vocabulary(to_blanks.closure(defined), typed, links)
    inside = to_blanks.closure(_with_namespaces(inside, ids, blocks))
    data = ~inside & edges.predecessors(everything)
    if edges.relation_counts(data).sum() < max(_LEAST_DATA, _LEAST_DATA_SHARE * len(edges)):
        return None
    # What the data is linked with is data too: a unit, or a class that it is annotated with.
    data |= links.predecessors(data) & ~defined & ~blank
    data = broader.closure(links.filtered(starts=~defined).closure(data))
    uses = edges.relation_counts(data)
    own = len(edges) - int(uses.sum())
    if own < max(_LEAST_TRIPLES, _LEAST_SHARE * len(edges)):
        return None

    in_use = broader.closure(typed.successors(data) & ~meta) & ~blank & ~meta
    in_use[counts.nodes :] = False
    instances = typed.in_degrees(data)
    classes = typed.predecessors(
        _mask(counts, [node for node, id in type_ids.items() if id in _CLASSES])
    )
    unused = (classes | _mask(counts, types)) & ~(in_use | blank | meta | data)
    unused &= ~typed.successors(everything)
    same = edges.filtered(relations=np.array([id == _OWL + "equivalentClass" for id in relations]))
    equivalents = dict(same.filtered(starts=unused, ends=in_use).pairs())
    equivalents |= {end: start for start, end in same.filtered(starts=in_use, ends=unused).pairs()}
    return Ontology(
        terms=~(data | in_use | (edges.successors(data) & ~meta)),
        relations=~((uses > 0) | typing | subclassing | roles.labels),
        types=sorted(np.flatnonzero(in_use).tolist(), key=lambda node: -instances[node]),
        unused=[node for node in np.flatnonzero(unused).tolist() if node not in equivalents],
        equivalents=equivalents,
        triples=own,
    )


def _with_vocabulary(defined: Mask, typed: Edges, links: Edges) -> Mask:
    """Add to classes, properties and their blank nodes the tags, units and such that they use.

    Where the definitions use at least half of a type's instances, the others go with them.
    """
    inside = defined | links.successors(defined)
    return inside | typed.predecessors(
        2 * typed.in_degrees(inside) >= typed.in_degrees(np.ones_like(inside))
    )


def _with_namespaces(inside: Mask, ids: SpilledTexts, blocks: Blocks) -> Mask:
    """Add to some nodes the few others in the namespaces that they fill."""
    nodes = blocks.counts.nodes
    filling = Counter(map(_namespace, ids.take(np.flatnonzero(inside[:nodes]))))
    del filling[None]
    numbers = {space: number for number, space in enumerate(filling, 1)}
    spaces = np.zeros(nodes, np.int32)
    for span in (span for span in blocks.spans if span.start < nodes):
        own = map(_namespace, ids.read(span.start, span.stop))
        spaces[span.start : span.stop] = [numbers.get(space, 0) for space in own]
    filled = np.array([-1, *filling.values()]) >= _FILLED * np.bincount(spaces)
    widened = inside.copy()
    widened[:nodes] |= filled[spaces]
    return widened


def _namespace(id: str) -> str | None:
    return None if id.startswith("_:") else split_iri(id)[0]


def _defines_schema(id: str) -> bool:
    return id.startswith(_SCHEMA_LANGUAGES) and split_iri(id)[1] not in _CLASSES_OF_DATA


def _mask(counts: Counts, terms: Sequence[int]) -> Mask:
    mask = np.zeros(counts.terms, np.bool_)
    mask[slice(terms.start, terms.stop) if isinstance(terms, range) else list(terms)] = True
    return mask
