"""The triples that readers collect, before they are sorted into arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hoptrail.graph.sources import SourceDatabase, SourcePropertyGraph
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile, as_arrow
from hoptrail.ingest.spill.triples import GivenNames, SpilledTriples, TripleBatch

Texts: TypeAlias = Sequence[str] | pa.Array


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
        names: Those that a format gives outright.
    """

    triples: SpillFile
    relations: list[str]
    iris: NDArray[np.bool_]
    names: GivenNames


@dataclass
class Facts:
    """Triples by number, in the order read, with what their formats say about names.

    Attributes:
        spill: Takes the triples and the names to disk as they are read.
        relations: Their numbers, by id.
        labels: The relations whose literals name their subjects, each with its rank.
        words: How a relation reads, where its id does not say.
        iris: Some ids came as IRIs.
        day_first: The order of day and month, where an option or a table has settled it.
        mapping: How tables became nodes and relations, if there were any.
        source: How a database or a property graph holds the facts, if it holds them all.
    """

    spill: SpilledTriples
    relations: Numbering = field(default_factory=Numbering)
    labels: dict[str, int] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    iris: bool = False
    day_first: bool | None = None
    mapping: TableMapping | None = None
    source: SourceDatabase | SourcePropertyGraph | None = None

    def add_rows(
        self,
        subjects: Texts,
        edges: Iterable[tuple[str, Texts]] = (),
        values: Iterable[tuple[str, Texts]] = (),
        names: Texts | None = None,
    ) -> None:
        """Add some nodes with their columns. A null gives no triple, and a list one for each item.

        Args:
            subjects: [rows], the nodes' ids.
            edges: Relations, each with [rows] ids of nodes.
            values: Relations, each with [rows] `literal_key`s.
            names: [rows], as for `add_names`.
        """
        nodes, literals = [as_arrow(subjects)], [as_arrow([])]
        triples = [np.empty((0, 3), np.int32)]
        for terms, columns in ((nodes, edges), (literals, values)):
            count = len(terms[0])
            for relation, column in columns:
                rows, cells = _filled(column)
                if len(rows):
                    encoded = cells.dictionary_encode()
                    ends = encoded.indices.to_numpy() + count
                    relations = np.full_like(ends, self.relations[relation])
                    ends = ends if terms is nodes else ~ends
                    triples.append(np.column_stack([rows, relations, ends]))
                    terms.append(encoded.dictionary)
                    count += len(encoded.dictionary)
        ids, keys = pa.concat_arrays(nodes), pa.concat_arrays(literals)
        given = None if names is None else as_arrow(names)
        iris = np.zeros(len(ids), np.bool_)
        self.spill.add(TripleBatch(ids, keys, np.concatenate(triples), iris, given))

    def add_triples(
        self, subjects: Texts, relations: Texts, objects: Texts, literal: bool = False
    ) -> None:
        """Add triples of any relations.

        Args:
            subjects: [triples], the ids of nodes.
            relations: [triples], their ids.
            objects: [triples], ids of nodes, or `literal_key`s. A null gives no triple.
            literal: The objects are literals.
        """
        rows, ends = _filled(objects)
        starts, middles, ends = (
            texts.dictionary_encode()
            for texts in (as_arrow(subjects).take(rows), as_arrow(relations).take(rows), ends)
        )
        numbers = np.array([self.relations[id] for id in middles.dictionary.to_pylist()], np.int32)
        nodes, keys, last = starts.dictionary, ends.dictionary, ~ends.indices.to_numpy()
        if not literal:
            nodes, keys, last = pa.concat_arrays([nodes, keys]), [], ~last + len(nodes)
        columns = starts.indices.to_numpy(), numbers[middles.indices.to_numpy()], last
        iris = np.zeros(len(nodes), np.bool_)
        self.spill.add(TripleBatch(nodes, keys, np.column_stack(columns), iris))

    def add_names(self, nodes: Texts, names: Texts, fallback: bool = False) -> None:
        """Name some nodes. Of several names for one node, the last wins.

        Args:
            nodes: Their ids.
            names: [nodes], null or blank for none.
            fallback: These count only for nodes that get no other name, earlier or later.
        """
        none, iris = np.empty((0, 3), np.int32), np.zeros(len(nodes), np.bool_)
        self.spill.add(TripleBatch(nodes, [], none, iris, as_arrow(names), fallback))

    def sort(self, terms: SpilledTexts) -> SortedFacts:
        """Number all terms in their order, and write them. It empties the facts, to save memory."""
        relations = sorted(self.relations)
        places = np.argsort([self.relations[id] for id in relations]).astype(np.int32)
        numbered, iris = self.spill.renumber(terms, places)
        return SortedFacts(numbered, relations, iris, self.spill.names)


def _filled(column: Texts) -> tuple[NDArray[np.int32], pa.Array]:
    """Return a column's cells that are not null, or the items of its lists, each with its row."""
    if isinstance(column, pa.Array) and hasattr(column.type, "value_field"):
        rows, cells = pc.list_parent_indices(column).to_numpy(), as_arrow(column.flatten())
    else:
        rows, cells = np.arange(len(column)), as_arrow(column)
    if cells.null_count:
        rows, cells = rows[cells.is_valid().to_numpy(zero_copy_only=False)], cells.drop_null()
    return rows.astype(np.int32), cells
