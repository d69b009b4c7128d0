"""The part of the `Graph` protocol that tables are computed with: sets as arrays.

A graph gives each set's members a fixed order. A member's *position* is its place in that order,
from 0, and means nothing outside its set.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.terms import Hop, Term, ValueKind

if TYPE_CHECKING:
    from hoptrail.graph.protocol import Handle

Positions = NDArray[np.integer[Any]]
Values = NDArray[np.float64]


class Pairs(NamedTuple):
    """Where a hop or a path leads from each member of a set.

    Attributes:
        sources: Positions in the set, [pairs]. They never fall.
        targets: Positions in `ends`, [pairs].
        ends: The set of all that is reached.
    """

    sources: Positions
    targets: Positions
    ends: Handle


class PositionalGraph(Protocol):
    """Reads whole sets at once. Every set that it is given has passed through `listed`."""

    def listed(self, handle: Handle) -> Handle:
        """Return a set whose members all have positions.

        Args:
            handle: Returned as it is, unless an endpoint's cap cuts it: see `Handle.complete`.
        """

    def cut(self, handle: Handle) -> Handle:
        """Return the same members marked as not complete, as they were chosen from a cut set."""

    def pairs(self, handle: Handle, hop: Hop) -> Pairs:
        """Return each distinct pair of a member and a term that a hop leads to from it.

        Args:
            handle: Where to start.
            hop: In any of its forms. If a cap cuts the pairs, their `ends` are not complete.
        """

    def values(self, handle: Handle, kind: ValueKind) -> Values:
        """Return each member's parsed value, [members]. It is NaN where there is none of a kind."""

    def names_of(self, handle: Handle) -> list[str | None]:
        """Return `Graph.name` of each member."""

    def terms_at(self, handle: Handle, positions: Positions) -> list[Term]:
        """Return the members at some positions, which may repeat and come in any order."""

    def subset(self, handle: Handle, positions: Positions) -> Handle:
        """Return the members at some ascending positions. It is complete only if the set is."""

    def positions_in(self, handle: Handle, other: Handle) -> Positions:
        """Return each member's position in another set, [members]; -1 where that lacks it."""
