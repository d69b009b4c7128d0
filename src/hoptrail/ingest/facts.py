"""The triples that readers collect, before they are sorted into arrays."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import invert
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.ingest.spill.files import SpilledTexts, SpillFile
from hoptrail.ingest.spill.triples import SpilledTriples, TripleBatch


class Numbering(dict[str, int]):
    """A dictionary that gives each new key the next number."""

    def __missing__(self, key: str) -> int:
        number = self[key] = len(self)
        return number


class SortedFacts(NamedTuple):
    """Facts in the final term numbers of `store.layout`.

    Attributes:
        triples: Subject, relation and object in turn. A triple may come twice.
        relations: Their ids, sorted.
        iris: [nodes], those that came as IRIs, whose last part may serve as a name.
        named: The nodes that a format names outright, ascending.
        names: The names of those.
    """

    triples: SpillFile
    relations: list[str]
    iris: NDArray[np.bool_]
    named: NDArray[np.int32]
    names: list[str]


@dataclass
class Facts:
    """Triples by number, in the order read, with what their formats say about names.

    Attributes:
        spill: Takes RDF to disk as it is read. Tables are judged whole, and so held here.
        nodes: Their numbers, by id.
        relations: Likewise.
        literals: By `literal_key`.
        triples: Subject, relation and object in turn. Literal number `n` is written `~n`.
        names: The names that a format gives outright, by node.
        labels: The relations whose literals name their subjects, each with its rank.
        words: How a relation reads, where its id does not say.
        iris: Some ids came as IRIs.
        day_first: The order of day and month, where an option or a table has settled it.
    """

    spill: SpilledTriples
    nodes: Numbering = field(default_factory=Numbering)
    literals: Numbering = field(default_factory=Numbering)
    relations: Numbering = field(default_factory=Numbering)
    triples: array[int] = field(default_factory=lambda: array("i"))
    names: dict[int, str] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    iris: bool = False
    day_first: bool | None = None

    def add_edge(self, subject: str, relation: str, target: str) -> None:
        """Add a triple between two nodes."""
        self.triples.extend((self.nodes[subject], self.relations[relation], self.nodes[target]))

    def add_edges(self, subjects: Sequence[str], relation: str, targets: Sequence[str]) -> None:
        """Add one relation's triples between nodes."""
        self._extend(subjects, relation, map(self.nodes.__getitem__, targets))

    def add_values(self, subjects: Sequence[str], relation: str, keys: Sequence[str]) -> None:
        """Add one relation's triples that end at literals."""
        self._extend(subjects, relation, map(invert, map(self.literals.__getitem__, keys)))

    def sort(self, terms: SpilledTexts) -> SortedFacts:
        """Number all terms in their order, and write them. It empties the facts, to save memory."""
        triples = np.array(self.triples, np.int32).reshape(-1, 3)
        iris = np.zeros(len(self.nodes), np.bool_)
        self.spill.add(TripleBatch(list(self.nodes), list(self.literals), triples, iris))
        self.nodes, self.literals, self.triples = Numbering(), Numbering(), array("i")
        relations = sorted(self.relations)
        places = np.argsort([self.relations[id] for id in relations]).astype(np.int32)
        numbered, iris, own_nodes = self.spill.renumber(terms, places)
        named, names = own_nodes[list(self.names)], list(self.names.values())
        names = [names[place] for place in named.argsort().tolist()]
        return SortedFacts(numbered, relations, iris, np.sort(named), names)

    def _extend(self, subjects: Sequence[str], relation: str, ends: Iterable[int]) -> None:
        if subjects:
            block = array("i", [self.relations[relation]]) * (3 * len(subjects))
            block[0::3] = array("i", map(self.nodes.__getitem__, subjects))
            block[2::3] = array("i", ends)
            self.triples += block
