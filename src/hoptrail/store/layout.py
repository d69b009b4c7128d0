"""The arrays of an imported graph, each one `.npy` file that is memory-mapped when opened.

Terms are numbered with the nodes first, sorted by the UTF-8 bytes of their ids, and then the
literals, sorted by the bytes of `literal_key`. A *slot* is a relation with a direction:
`2 * r` forwards and `2 * r + 1` backwards, where `r` counts through `Schema.relations`. A *group*
holds the targets of one term in one slot, so every triple is stored in two groups.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.literals.long_numbers import exact_value
from hoptrail.graph.terms import Comparison, Literal, Quantity, ValueKind

VALUE_KINDS: dict[ValueKind, int] = {"number": 1, "date": 2, "time": 3, "duration": 4}
KINDS_BY_CODE = {code: kind for kind, code in VALUE_KINDS.items()}
COOCCURRING_PER_SLOT = 48
NAMES = "names"  # the file of the name index, which lies beside the arrays


@dataclass(frozen=True)
class TermArrays:
    """The arrays that an imported graph and an endpoint's survey both have.

    Each field's name is that of its file, and must not change.

    Attributes:
        term_text: Node ids, then literal keys, in UTF-8.
        term_offsets: [terms + 1], each term's range of that text.
        name_text: Each node's preferred name; empty where it has none.
        name_offsets: [nodes + 1].
        value_kinds: [terms], from `VALUE_KINDS`; 0 where nothing was parsed.
        values: [terms], in the units of `Quantity`; always finite.
        kin_slots: [slots, COOCCURRING_PER_SLOT], the other slots that a slot's terms most often
            have.
        kin_shares: The share of those terms that do, descending; 0 pads a short row.
    """

    term_text: NDArray[np.uint8]
    term_offsets: NDArray[np.int64]
    name_text: NDArray[np.uint8]
    name_offsets: NDArray[np.int64]
    value_kinds: NDArray[np.uint8]
    values: NDArray[np.float64]
    kin_slots: NDArray[np.int32]
    kin_shares: NDArray[np.float32]


@dataclass(frozen=True)
class Arrays(TermArrays):
    """The arrays of an imported graph: its terms, and its triples.

    Attributes:
        term_groups: [terms + 1], each term's range of groups.
        group_keys: [groups], `term * slots + slot`, ascending.
        group_offsets: [groups + 1], each group's range of targets.
        targets: [2 * triples], ascending within a group.
    """

    term_groups: NDArray[np.int64]
    group_keys: NDArray[np.int64]
    group_offsets: NDArray[np.int64]
    targets: NDArray[np.int32]


def passes(
    values: NDArray[np.float64],
    test: Comparison,
    quantity: Quantity,
    exact: Callable[[int], Decimal] | None = None,
) -> NDArray[np.bool_]:
    """Return a mask of the values that pass a comparison.

    Args:
        values: [n], all of the quantity's kind.
        test: With the value on its left.
        quantity: A point or a period.
        exact: Gives the number at a position in full, if the graph has long numbers.
    """
    before = values < quantity.low
    after = values > quantity.high if quantity.high == quantity.low else values >= quantity.high
    if exact and quantity.kind == "number":
        bound = exact_value(quantity)
        for place in np.flatnonzero(values == quantity.low).tolist():
            number = exact(place)
            before[place] = number < bound
            after[place] = number > bound and quantity.high == quantity.low
    return np.where(before, "<" in test, np.where(after, ">" in test, "=" in test))


def exact_ranks(
    values: NDArray[np.float64], exact: Callable[[int], Decimal]
) -> NDArray[np.float64]:
    """Return keys that sort and tie as some numbers do in full.

    Args:
        values: [n], the numbers as doubles.
        exact: Gives the number at a position in full. It is called only where doubles tie.
    """
    order = values.argsort()
    ascending, ranks = values[order], np.empty(len(values))
    _, starts, sizes = np.unique(ascending, return_index=True, return_counts=True)
    ranks[order] = starts.repeat(sizes)
    for start, size in zip(starts[sizes > 1].tolist(), sizes[sizes > 1].tolist(), strict=True):
        tied = order[start : start + size]
        numbers = list(map(exact, tied.tolist()))
        places = {number: place for place, number in enumerate(sorted(set(numbers)))}
        ranks[tied] += [places[number] for number in numbers]
    return ranks


def literal_key(literal: Literal) -> str:
    """Return the string under which a literal is stored and sorted.

    Args:
        literal: Only its text may hold a NUL.
    """
    return f"{literal.datatype}\0{literal.language}\0{literal.text}"


def literal_from_key(key: str) -> Literal:
    """Return the literal that is stored under a string.

    Args:
        key: A result of `literal_key`.
    """
    datatype, language, text = key.split("\0", 2)
    return Literal(text, datatype, language)
