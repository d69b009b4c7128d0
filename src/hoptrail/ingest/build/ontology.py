"""Tell an ontology that is embedded in a graph from the data that it describes.

Every triple is kept. What is found here decides only which types, relations and names are offered.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hoptrail.graph.vocabulary import split_iri
from hoptrail.ingest.build.groups import Blocks, Counts, Mask
from hoptrail.ingest.build.roles import Roles
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile
from hoptrail.store.adjacency import Indices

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
    numbers = np.arange(len(relations))
    parts = (np.column_stack(groups.forward(numbers.tolist())) for groups in blocks.of_nodes())
    edges = _Edges(parts, counts, scratch)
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


def _with_vocabulary(defined: Mask, typed: _Edges, links: _Edges) -> Mask:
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


class _Edges:
    """A set of triples in a spill file. Each method scans it once."""

    def __init__(self, parts: Iterable[Indices], counts: Counts, scratch: Path | None) -> None:
        self._counts, self._scratch, self._triples = counts, scratch, SpillFile(scratch, np.int32)
        for part in parts:
            self._triples.append(part)

    def __len__(self) -> int:
        return len(self._triples) // 3

    def filtered(
        self, starts: Mask | None = None, relations: Mask | None = None, ends: Mask | None = None
    ) -> _Edges:
        """Return the triples that pass every mask that is given."""

        def passing(part: Indices) -> Indices:
            for column, mask in enumerate((starts, relations, ends)):
                part = part if mask is None else part[mask[part[:, column]]]
            return part

        return _Edges(map(passing, self._triples.parts(3)), self._counts, self._scratch)

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Yield each triple's subject and object."""
        return ((start, end) for part in self._triples.parts(3) for start, _, end in part.tolist())

    def successors(self, terms: Mask) -> Mask:
        """Return the objects of the triples whose subjects are among some terms."""
        return self._reached(terms, 0, 2)

    def predecessors(self, terms: Mask) -> Mask:
        """Return the subjects of the triples whose objects are among some terms."""
        return self._reached(terms, 2, 0)

    def relation_counts(self, starts: Mask) -> Indices:
        """Return [relations], how many triples of each begin at some terms."""
        return self._counts_by(starts, 1, self._counts.slots // 2)

    def in_degrees(self, starts: Mask) -> Indices:
        """Return [terms], how many triples lead to each from some terms."""
        return self._counts_by(starts, 2, self._counts.terms)

    def closure(self, terms: Mask) -> Mask:
        """Return some terms and all that they reach. Edges from other terms go into memory."""
        reached = terms | self.successors(terms)
        rest = self.filtered(starts=~terms)._triples.read().reshape(-1, 3)
        nodes, places = np.unique(rest[:, ::2].ravel(), return_inverse=True)
        # Walked by a library, as an RDF list is as deep as it is long.
        from scipy.sparse import csgraph, csr_array

        root, seeds = len(nodes), np.flatnonzero(reached[nodes])
        starts = np.concatenate([places[::2], np.full(len(seeds), root)])
        ends = np.concatenate([places[1::2], seeds])
        edges = csr_array((np.ones(len(starts)), (starts, ends)), shape=(root + 1, root + 1))
        found = csgraph.breadth_first_order(edges, root, return_predecessors=False)
        reached[nodes[found[1:]]] = True
        return reached

    def _reached(self, terms: Mask, near: int, far: int) -> Mask:
        reached = np.zeros_like(terms)
        for part in self._triples.parts(3):
            reached[part[terms[part[:, near]], far]] = True
        return reached

    def _counts_by(self, starts: Mask, column: int, size: int) -> Indices:
        tally = np.zeros(size, np.int64)
        for part in self._triples.parts(3):
            np.add.at(tally, part[starts[part[:, 0]], column], 1)
        return tally
