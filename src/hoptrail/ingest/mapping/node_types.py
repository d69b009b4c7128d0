"""Give nodes their types, and types their ids."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.vocabulary import split_words
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.tables.cells import folded

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging


class NodeTypes:
    """Types by their labels, in any letter case. A type's id is its label, unless a node has that.

    Args:
        staging: Runs the queries.
        facts: Takes the types' names, and the edges to them.
        taken: A query with one column, the ids of the nodes that are no types.
    """

    def __init__(self, staging: Staging, facts: Facts, taken: str) -> None:
        self._staging, self._facts, self._taken = staging, facts, taken
        self._ids: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, typed: str) -> None:
        """Make nodes instances of types. A type is spelled as most of its nodes spell it.

        Args:
            typed: A query with two columns, a node's id and a label. A NULL label gives no type.
        """
        pairs = f"SELECT * FROM ({typed}) AS pairs(node, label) WHERE label IS NOT NULL"
        counted = f"SELECT label FROM ({pairs}) GROUP BY label ORDER BY count(*) DESC, label DESC"
        labels = [label for (label,) in self._staging.run(counted)]
        ids = pa.array(self.ids(labels), pa.string())
        for batch in self._staging.batches(pairs):
            types = ids.take(pc.index_in(batch[1], pa.array(labels, batch[1].type)))
            self._facts.add_rows(batch[0], edges=[(RDF_TYPE, types)])

    def ids(self, labels: list[str]) -> list[str]:
        """Return the id of each label's type, which is made if it is new.

        Args:
            labels: Of those that differ only in case, the first gives the spelling.
        """
        if new := [label for label in labels if folded(label) not in self._ids]:
            clashing = self._staging.run(
                f"SELECT DISTINCT id FROM ({self._taken}) AS taken(id) "
                "WHERE ltrim(id, ':') IN (SELECT ltrim(unnest(?::VARCHAR[]), ':'))",
                new,
            )
            taken, names = {*self._ids.values(), *(id for (id,) in clashing)}, {}
            for label in new:
                if (key := folded(label)) not in self._ids:
                    self._ids[key] = unique_id(label, taken)
                    names[self._ids[key]] = split_words(label)
            self._facts.add_names(list(names), list(names.values()))
            self._facts.words[RDF_TYPE] = "instance of"  # "type" is a common name for a property
        return [self._ids[folded(label)] for label in labels]


def unique_id(id: str, taken: set[str]) -> str:
    """Return an id that is not in `taken`, with colons before it if need be, and add it there."""
    while id in taken:
        id = ":" + id
    taken.add(id)
    return id
