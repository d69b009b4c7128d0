"""The stored form of a survey: the schema, names and values, but no triple."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from hoptrail import storage
from hoptrail.endpoint.client.keys import Key, Keys
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Comparison, Literal, Quantity
from hoptrail.store.dictionary import TermDictionary
from hoptrail.store.folder import load_arrays
from hoptrail.store.layout import VALUE_KINDS, TermArrays, passes
from hoptrail.store.names import SqliteNameIndex

FORMAT = storage.Format("endpoint survey")
RECORD, NAMES = "endpoint.json", "names"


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
class SurveyArrays(TermArrays):
    """A survey's arrays, each in a file of its field's name."""

    degrees: NDArray[np.int64]  # [terms]; 0 where it was not measured
    category_keys: NDArray[np.int64]  # term * slots + backward slot, ascending
    category_sizes: NDArray[np.int64]  # how many terms have each categorical value


class Survey:
    """An opened survey.

    Args:
        folder: Where `build_survey` put it.
        size: The server's present count of triples.

    Attributes:
        current: The graph has as many triples as it had when it was surveyed.
        whole: The survey is current, and holds every name and value.

    Raises:
        InputError: The folder is missing or damaged.
    """

    def __init__(self, folder: Path, size: int) -> None:
        stored = FORMAT.open(folder)
        with storage.reading(folder, "Run `hoptrail cache --clear`."):
            self.record = TypeAdapter(SurveyRecord).validate_python(stored.read_json(RECORD))
            arrays = load_arrays(SurveyArrays, stored.path)
        self.current = self.record.size == size
        self.whole = self.current and not self.record.capped
        self.keys = Keys(self.record.schema, self.record.predicates, self.record.encoded)
        self._arrays, self._dictionary = arrays, TermDictionary(arrays)
        self.names = SqliteNameIndex(stored.path.resolve() / NAMES, self._dictionary.term)
        self._index = lru_cache(1 << 17)(lambda key: self._dictionary.index(self.keys.term(key)))

    def name(self, key: Key) -> str | None:
        """Return a node's preferred name, if the survey has one."""
        index = self._index(key)
        return None if index is None else self._dictionary.name(index)

    def degree(self, key: Key) -> int:
        """Return how many triples held a term, or 0 if that is not known."""
        index = self._index(key)
        return 0 if index is None else int(self._arrays.degrees[index])

    def category_size(self, key: Key, slot: int) -> int:
        """Return how many terms had a categorical value, by its backward slot; 0 for any other."""
        index, keys = self._index(key), self._arrays.category_keys
        if index is None:
            return 0
        wanted = index * len(self.keys.hops) + slot
        place = int(keys.searchsorted(wanted))
        found = place < len(keys) and keys[place] == wanted
        return int(self._arrays.category_sizes[place]) if found else 0

    def cooccurring(self, slot: int) -> Iterator[tuple[int, float]]:
        """Return the other slots that a slot's terms most often have, and the share that do."""
        slots, shares = self._arrays.kin_slots[slot], self._arrays.kin_shares[slot]
        return zip(slots.tolist(), shares.tolist(), strict=True)

    def compare(self, test: Comparison, quantity: Quantity) -> list[Key]:
        """Return the literals whose values pass a test."""
        (indices,) = np.nonzero(self._arrays.value_kinds == VALUE_KINDS[quantity.kind])
        values = self._arrays.values[indices]

        def exact(place: int) -> Decimal:
            literal = cast("Literal", self._dictionary.term(int(indices[place])))
            return Decimal(long_digits(literal) or repr(float(values[place])))

        long_numbers = self.record.schema.long_numbers
        chosen = indices[passes(values, test, quantity, exact if long_numbers else None)]
        return [self.keys.key(self._dictionary.term(index)) for index in chosen.tolist()]
