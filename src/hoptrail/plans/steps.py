"""The plan language. Each step turns a set of nodes and values into another.

A plan is one Start, any number of Follow, Keep, During and Top, and one Reduce or Stop.
"""

from __future__ import annotations

import typing
from dataclasses import dataclass

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Path, Quantity, Term

Test = typing.Literal["=", "!=", "<", "<=", ">", ">=", "has", "has not", "is a"]
Reduction = typing.Literal["count", "exists", "sum", "average", "minimum", "maximum"]


@dataclass(frozen=True, slots=True)
class Start:
    """Begin with some terms or, with `instances`, with all nodes of those types and subtypes."""

    terms: tuple[Term, ...]
    instances: bool = False


@dataclass(frozen=True, slots=True)
class Follow:
    """Take a hop from every member, then drop the set that step number `exclude` produced."""

    hop: Hop
    exclude: int | None = None


@dataclass(frozen=True, slots=True)
class ValueOf:
    """The values that the same side path gives for other terms, as in "larger than Peru"."""

    terms: tuple[Term, ...]


Operand = tuple[Term, ...] | Quantity | ValueOf | None


@dataclass(frozen=True, slots=True)
class Keep:
    """Keep the members whose side path has an end that passes a test.

    An empty path ends at the member itself. `=` takes terms, a quantity or `ValueOf` (which then
    means the same terms). `<`, `<=`, `>` and `>=` take a quantity or `ValueOf` (any of its values,
    of the last relation's kind). `is a` takes types, and includes their subtypes. `has` takes
    nothing. `!=` and `has not` keep exactly the members that `=` and `has` would drop.
    """

    path: Path
    test: Test
    operand: Operand = None


@dataclass(frozen=True, slots=True)
class During:
    """Keep the members that hold at a date: begun by it, and not ended before it.

    A member passes a bound if it has no value there at all, or one that passes (`<=` for `begin`
    and `>=` for `end`). A bound of None is not tested.
    """

    begin: Hop | None
    end: Hop | None
    when: Quantity


@dataclass(frozen=True, slots=True)
class Top:
    """Keep the members in places `first` to `last` of an order, and all that tie with them."""

    order: Order
    first: int = 1
    last: int = 1


@dataclass(frozen=True, slots=True)
class Reduce:
    """End with one value.

    `count` and `exists` take no path. `sum` and `average` take the numbers at the path's end, so
    that equal values of different subjects each count: over nothing, the sum is 0 and the average
    has no answer. `minimum` and `maximum` give the literals, as spelled, that hold the extreme
    value of the last relation's kind. All four need a path.
    """

    reduction: Reduction
    path: Path = ()


@dataclass(frozen=True, slots=True)
class Stop:
    """End with the set as the answer."""


Step = Start | Follow | Keep | During | Top | Reduce | Stop
Plan = tuple[Step, ...]
