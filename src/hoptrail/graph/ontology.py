"""Tell an ontology that is embedded in a graph from the data that it describes.

Every triple is kept. What is found here decides only which types, relations and names are offered.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.graph.facts import Numbering
from hoptrail.graph.roles import Roles
from hoptrail.graph.statistics import Groups, Integers, Mask
from hoptrail.graph.vocabulary import split_iri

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
    def none(cls, groups: Groups, types: list[int]) -> Ontology:
        """That of a graph that is data throughout."""
        return cls(_mask(groups, []), np.zeros(groups.slots // 2, np.bool_), types, [], {}, 0)


class _Edges(NamedTuple):
    starts: Integers
    ends: Integers

    def among(self, chosen: Mask) -> _Edges:
        return _Edges(self.starts[chosen], self.ends[chosen])

    def step(self, terms: Mask) -> Mask:
        """Where the edges lead from some terms."""
        reached = np.zeros_like(terms)
        reached[self.ends[terms[self.starts]]] = True
        return reached

    def closure(self, terms: Mask) -> Mask:
        """Some terms, and all that the edges lead to from them."""
        # Walked by a library, as an RDF list is as deep as it is long.
        from scipy.sparse import csgraph, csr_array

        root, seeds = len(terms), np.flatnonzero(terms)
        starts = np.concatenate([self.starts, np.full(len(seeds), root)])
        ends = np.concatenate([self.ends, seeds])
        edges = csr_array((np.ones(len(starts)), (starts, ends)), shape=(root + 1, root + 1))
        reached = np.zeros(root + 1, np.bool_)
        reached[csgraph.breadth_first_order(edges, root, return_predecessors=False)] = True
        return reached[:root]

    def reverse(self) -> _Edges:
        return _Edges(self.ends, self.starts)


def find_ontology(
    groups: Groups,
    ids: Sequence[str],
    relations: Sequence[str],
    types: Sequence[int],
    roles: Roles,
) -> Ontology | None:
    """A graph's embedded ontology, if it has data too and the ontology is large beside it."""
    meta = _mask(groups, [node for node in types if _defines_schema(ids[node])])
    if not meta.any():
        return None
    typing, subclassing = roles.types, roles.subclasses
    subjects, used, objects = groups.forward(range(len(relations)))
    edges = _Edges(subjects, objects)
    typed, broader = (edges.among(np.isin(used, chosen)) for chosen in (typing, subclassing))
    links = edges.among(~np.isin(used, [*typing, *subclassing]) & (objects < groups.nodes))
    blank = _mask(groups, [node for node, id in enumerate(ids) if id.startswith("_:")])
    defined = typed.reverse().step(meta) | _mask(groups, types)
    defined[subjects[np.array([id in _DEFINING for id in relations])[used]]] = True

    inside = _with_vocabulary(defined, blank, typed, links)
    inside = links.among(blank[links.ends]).closure(_with_namespaces(inside, ids))
    data = ~inside & edges.reverse().step(np.ones_like(inside))
    if np.count_nonzero(data[subjects]) < max(_LEAST_DATA, _LEAST_DATA_SHARE * len(subjects)):
        return None
    # What the data is linked with is data too: a unit, or a class that it is annotated with.
    data |= links.reverse().step(data) & ~defined & ~blank
    data = links.among(~defined[links.starts]).closure(data)
    data = broader.closure(data)
    own = np.count_nonzero(~data[subjects])
    if own < max(_LEAST_TRIPLES, _LEAST_SHARE * len(subjects)):
        return None

    in_use = broader.closure(typed.step(data) & ~meta) & ~blank & ~meta
    in_use[groups.nodes :] = False
    instances = np.bincount(typed.ends[data[typed.starts]], minlength=groups.terms)
    classes = typed.reverse().step(_mask(groups, [n for n in types if ids[n] in _CLASSES]))
    unused = (classes | _mask(groups, types)) & ~(in_use | blank | meta | data)
    unused &= ~typed.step(np.ones_like(data))
    same = edges.among(np.array([id == _OWL + "equivalentClass" for id in relations])[used])
    equivalents = {
        int(start): int(end)
        for way in (same, same.reverse())
        for start, end in zip(*way.among(unused[way.starts] & in_use[way.ends]), strict=True)
    }
    asked = [*np.unique(used[data[subjects]]), *typing, *subclassing, *np.flatnonzero(roles.labels)]
    return Ontology(
        terms=~(data | in_use | (edges.step(data) & ~meta)),
        relations=~np.isin(range(len(relations)), asked),
        types=sorted(np.flatnonzero(in_use).tolist(), key=lambda node: -instances[node]),
        unused=[node for node in np.flatnonzero(unused).tolist() if node not in equivalents],
        equivalents=equivalents,
        triples=int(own),
    )


def _with_vocabulary(defined: Mask, blank: Mask, typed: _Edges, links: _Edges) -> Mask:
    """Classes and properties, with their blank nodes and the tags, units and such that they use.

    Where the definitions use at least half of a type's instances, the others go with them.
    """
    inside = links.among(blank[links.ends]).closure(defined)
    inside |= links.step(inside)
    members = np.bincount(typed.ends, minlength=len(inside))
    used = np.bincount(typed.ends[inside[typed.starts]], minlength=len(inside))
    return inside | typed.reverse().step(2 * used >= members)


def _with_namespaces(inside: Mask, ids: Sequence[str]) -> Mask:
    """Some nodes, and the few others in the namespaces that they fill."""
    numbers = Numbering()
    spaces = np.array([numbers[id if id.startswith("_:") else split_iri(id)[0]] for id in ids])
    filled = np.bincount(spaces, inside[: len(ids)]) >= _FILLED * np.bincount(spaces)
    widened = inside.copy()
    widened[: len(ids)] |= filled[spaces]
    return widened


def _defines_schema(id: str) -> bool:
    return id.startswith(_SCHEMA_LANGUAGES) and split_iri(id)[1] not in _CLASSES_OF_DATA


def _mask(groups: Groups, terms: Sequence[int]) -> Mask:
    mask = np.zeros(groups.terms, np.bool_)
    mask[list(terms)] = True
    return mask
