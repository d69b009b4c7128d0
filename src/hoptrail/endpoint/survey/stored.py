"""What a survey found, kept in a folder: the schema, names and values, but no triple."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from hoptrail import storage
from hoptrail.endpoint.client.keys import Keys
from hoptrail.endpoint.client.results import Key
from hoptrail.errors import InputError
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.terms import Comparison, Quantity
from hoptrail.store.dictionary import TermDictionary
from hoptrail.store.layout import VALUE_KINDS, Arrays
from hoptrail.store.names import NameEntry, NameIndex

KIND, FORMAT = "endpoint survey", 1
RECORD = "endpoint.json"

_NAMES = "names"


def is_categorical(relation: Relation) -> bool:
    """Whether many terms share each of a relation's objects, as they share a gender or a genre."""
    shared = relation.triples >= 2 * relation.targets and relation.unnamed_targets < 0.5
    return shared and not (relation.label or relation.kind)


@dataclass(frozen=True)
class SurveyRecord:
    """The part of a survey that is kept as JSON.

    Attributes:
        source: The endpoint's URL and graph, without anything that may be a secret.
        size: The server's count of triples, by which a change is noticed.
        seconds: How long the survey took.
        predicates: Each relation's key, in the schema's order.
        ignored: The predicates that an export adds.
        label_ranks: Of the predicates that give names.
        encoded: The graph is an export, in which ids that are not IRIs are encoded.
        relabels: Its blank nodes cannot be followed.
        capped: Some names or values were left out.
    """

    source: str
    size: int
    seconds: float
    schema: Schema
    predicates: list[Key]
    ignored: list[Key]
    label_ranks: dict[Key, int]
    encoded: bool
    relabels: bool
    capped: bool
    warnings: list[str]


@dataclass(frozen=True)
class SurveyArrays:
    """The arrays of a survey. Those that share a name with one of `Arrays` are laid out alike."""

    term_text: NDArray[np.uint8]
    term_offsets: NDArray[np.int64]
    name_text: NDArray[np.uint8]
    name_offsets: NDArray[np.int64]
    value_kinds: NDArray[np.uint8]
    values: NDArray[np.float64]
    kin_slots: NDArray[np.int32]
    kin_shares: NDArray[np.float32]
    degrees: NDArray[np.int64]  # [terms]; 0 where it was not measured
    category_keys: NDArray[np.int64]  # term * slots + backward slot, ascending
    category_sizes: NDArray[np.int64]  # how many terms have each category-like value


def write_survey(
    out: Path, record: SurveyRecord, tables: SurveyArrays, entries: Iterator[NameEntry]
) -> None:
    """Replace a folder with a survey."""
    with storage.replace_folder(out, KIND, FORMAT) as folder:
        for field in fields(SurveyArrays):
            np.save(folder / f"{field.name}.npy", getattr(tables, field.name))
        (folder / RECORD).write_bytes(TypeAdapter(SurveyRecord).dump_json(record))
        from hoptrail.ingest.build.name_index import write_index

        write_index(folder / _NAMES, entries)


class Survey:
    """A stored survey.

    Attributes:
        current: The graph has as many triples as it had then.
        whole: It is current, and holds every name and value.
    """

    def __init__(self, folder: Path, size: int) -> None:
        storage.open_folder(folder, KIND, FORMAT)
        try:
            self.record = TypeAdapter(SurveyRecord).validate_json((folder / RECORD).read_bytes())
            paths = {field.name: folder / f"{field.name}.npy" for field in fields(SurveyArrays)}
            tables = SurveyArrays(
                **{n: np.asarray(np.load(p, mmap_mode="r")) for n, p in paths.items()}
            )
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{folder} is damaged.\nRun `hoptrail cache --clear`.") from error
        self.current = self.record.size == size
        self.whole = self.current and not self.record.capped
        self.keys = Keys(self.record.schema, self.record.predicates, self.record.encoded)
        self._tables, self._dictionary = tables, TermDictionary(cast("Arrays", tables))
        self.names = NameIndex(folder.resolve() / _NAMES, self._dictionary.term)
        self._index = lru_cache(1 << 17)(lambda key: self._dictionary.index(self.keys.term(key)))

    def name(self, key: Key) -> str | None:
        """A node's preferred name."""
        index = self._index(key)
        return None if index is None else self._dictionary.name(index)

    def degree(self, key: Key) -> int:
        """How many triples held a term, or 0 if that is not known."""
        index = self._index(key)
        return 0 if index is None else int(self._tables.degrees[index])

    def surveyed(self, key: Key, slot: int) -> int:
        """How many terms had a category-like value, by its backward slot; 0 for any other."""
        index, keys = self._index(key), self._tables.category_keys
        if index is None:
            return 0
        wanted = index * len(self.keys.hops) + slot
        place = int(keys.searchsorted(wanted))
        found = place < len(keys) and keys[place] == wanted
        return int(self._tables.category_sizes[place]) if found else 0

    def holders(self, key: Key, slot: int) -> int:
        """As `surveyed`, but 0 once the graph has changed."""
        return self.surveyed(key, slot) if self.current else 0

    def cooccurring(self, slot: int) -> Iterator[tuple[int, float]]:
        """The other slots that a slot's terms most often have, and the share that do."""
        slots, shares = self._tables.kin_slots[slot], self._tables.kin_shares[slot]
        return zip(slots.tolist(), shares.tolist(), strict=True)

    def compare(self, test: Comparison, quantity: Quantity) -> list[Key]:
        """The literals whose values pass a test."""
        (indices,) = np.nonzero(self._tables.value_kinds == VALUE_KINDS[quantity.kind])
        chosen = indices[passes(self._tables.values[indices], test, quantity)]
        return [self.keys.key(self._dictionary.term(index)) for index in chosen.tolist()]


def passes(values: NDArray[np.float64], test: Comparison, quantity: Quantity) -> NDArray[np.bool_]:
    """Which values meet a test against a point or a period."""
    before = values < quantity.low
    after = values > quantity.high if quantity.high == quantity.low else values >= quantity.high
    return np.where(before, "<" in test, np.where(after, ">" in test, "=" in test))
