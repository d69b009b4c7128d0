"""Follow a graph's triples on disk, from one mask over its terms to another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hoptrail.ingest.build.groups import Blocks, Counts, Mask
from hoptrail.ingest.spill.files import SpillFile
from hoptrail.store.adjacency import Indices


class Edges:
    """A set of triples in a spill file. Each method scans it once."""

    def __init__(self, parts: Iterable[Indices], counts: Counts, scratch: Path | None) -> None:
        self._counts, self._scratch, self._triples = counts, scratch, SpillFile(scratch, np.int32)
        for part in parts:
            self._triples.append(part)

    @classmethod
    def of(cls, blocks: Blocks, scratch: Path | None) -> Edges:
        """Return all of a graph's triples."""
        relations = range(blocks.counts.slots // 2)
        parts = (np.column_stack(groups.forward(relations)) for groups in blocks.of_nodes())
        return cls(parts, blocks.counts, scratch)

    def __len__(self) -> int:
        return len(self._triples) // 3

    def filtered(
        self, starts: Mask | None = None, relations: Mask | None = None, ends: Mask | None = None
    ) -> Edges:
        """Return the triples that pass every mask that is given."""

        def passing(part: Indices) -> Indices:
            for column, mask in enumerate((starts, relations, ends)):
                part = part if mask is None else part[mask[part[:, column]]]
            return part

        return Edges(map(passing, self._triples.parts(3)), self._counts, self._scratch)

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
