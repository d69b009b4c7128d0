"""Triples on disk, in batches that each number their own terms, until all are numbered as one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hoptrail.ingest.spill.files import SpilledTexts, SpillFile, as_arrow
from hoptrail.ingest.spill.sorting import ExternalSorter


class TripleBatch(NamedTuple):
    """Some triples, with their terms. A term may be listed twice.

    Attributes:
        nodes: Their ids.
        literals: By `literal_key`.
        triples: [count, 3]. Relations have their numbers in `Facts`. Literal `n` is written `~n`.
        iris: [nodes], those that came as IRIs, whose last part may serve as a name.
    """

    nodes: Sequence[str] | pa.Array
    literals: Sequence[str] | pa.Array
    triples: NDArray[np.int32]
    iris: NDArray[np.bool_]


class SpilledTriples:
    """Batches of triples in spill files.

    Attributes:
        folder: Where the files lie, or None for the system's temporary folder.
        count: How many triples have been added.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.count = folder, 0
        self._nodes, self._literals = ExternalSorter(folder), ExternalSorter(folder)
        self._triples, self._iris = SpillFile(folder, np.int32), SpillFile(folder, np.bool_)
        self._sizes: list[int] = []

    def add(self, batch: TripleBatch) -> None:
        self._nodes.add(as_arrow(batch.nodes))
        self._literals.add(as_arrow(batch.literals))
        self._triples.append(batch.triples)
        self._iris.append(batch.iris)
        self._sizes.append(batch.triples.size)
        self.count += len(batch.triples)

    def renumber(
        self, terms: SpilledTexts, relations: NDArray[np.int32]
    ) -> tuple[SpillFile, NDArray[np.bool_], NDArray[np.int32]]:
        """Sort the terms, and give the triples their final numbers. This uses the object up.

        Args:
            terms: Receives the nodes' ids, and then the literals' keys.
            relations: [relations], each one's final number.

        Returns:
            The triples, some perhaps twice; [nodes], those that came as IRIs; and the final numbers
            of the last batch's nodes.
        """
        node_numbers = self._nodes.finish(terms)
        iris = np.zeros(len(terms), np.bool_)
        batches = zip(self._sizes, node_numbers, self._literals.finish(terms), strict=True)
        numbered, start, first_node = SpillFile(self.folder, np.int32), 0, 0
        for size, nodes, literals in batches:
            triples = self._triples.read(start, start + size).reshape(-1, 3)
            both = np.concatenate([nodes, literals[::-1]])  # as an index, ~n counts from the end
            for column, numbers in enumerate((both, relations, both)):
                triples[:, column] = numbers[triples[:, column]]
            numbered.append(triples)
            iris[nodes[self._iris.read(first_node, first_node + len(nodes))]] = True
            start, first_node = start + size, first_node + len(nodes)
        del self._nodes, self._literals, self._triples, self._iris
        return numbered, iris, nodes
