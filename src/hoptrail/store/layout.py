"""The arrays of an imported graph, each one `.npy` file that is memory-mapped when opened.

Terms are numbered with the nodes first, sorted by the UTF-8 bytes of their ids, and then the
literals, sorted by the bytes of `literal_key`. A *slot* is a relation with a direction:
`2 * r` forwards and `2 * r + 1` backwards, where `r` counts through `Schema.relations`. A *group*
holds the targets of one term in one slot, so every triple is stored in two groups.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.terms import Comparison, Literal, Quantity, ValueKind

VALUE_KINDS: dict[ValueKind, int] = {"number": 1, "date": 2, "time": 3}
KINDS_BY_CODE = {code: kind for kind, code in VALUE_KINDS.items()}
COOCCURRING_PER_SLOT = 48
NAMES = "names"  # the file of the name index, which lies beside the arrays


@dataclass(frozen=True)
class Arrays:
    """See the module's description for terms, slots and groups."""

    term_text: NDArray[np.uint8]  # node ids, then literal keys
    term_offsets: NDArray[np.int64]  # [terms + 1]
    name_text: NDArray[np.uint8]  # each node's preferred name; empty where it has none
    name_offsets: NDArray[np.int64]  # [nodes + 1]
    value_kinds: NDArray[np.uint8]  # [terms], from VALUE_KINDS; 0 where nothing was parsed
    values: NDArray[np.float64]  # [terms], in the units of `Quantity`; always finite
    term_groups: NDArray[np.int64]  # [terms + 1], each term's range of groups
    group_keys: NDArray[np.int64]  # [groups], term * slots + slot, ascending
    group_offsets: NDArray[np.int64]  # [groups + 1], each group's range of targets
    targets: NDArray[np.int32]  # [2 * triples], ascending within a group
    kin_slots: NDArray[np.int32]  # [slots, 48], the slots that co-occur most with each
    kin_shares: NDArray[np.float32]  # the share of them that do, descending; 0 pads a short row


def passes(values: NDArray[np.float64], test: Comparison, quantity: Quantity) -> NDArray[np.bool_]:
    """Return which values pass a comparison."""
    before = values < quantity.low
    after = values > quantity.high if quantity.high == quantity.low else values >= quantity.high
    return np.where(before, "<" in test, np.where(after, ">" in test, "=" in test))


def literal_key(literal: Literal) -> str:
    """The string under which a literal is stored."""
    return f"{literal.datatype}\0{literal.language}\0{literal.text}"


def literal_from_key(key: str) -> Literal:
    """The inverse of `literal_key`."""
    datatype, language, text = key.split("\0", 2)
    return Literal(text, datatype, language)
