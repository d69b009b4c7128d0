"""A query in the few forms that plans can express. Every constant has a variable of its own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hoptrail.graph.terms import Comparison, Hop, Path, Quantity, Term, ValueKind
from hoptrail.plans.steps import Plan


@dataclass(frozen=True, slots=True)
class Link:
    """A hop between two variables.

    Attributes:
        typing: It leads to a node's types and the broader ones. `hop` is None unless one
            relation does just that.
        parsed: It leads to the typed values that the export keeps beside the spelled ones.
    """

    subject: str
    hop: Hop | None
    object: str
    typing: bool = False
    parsed: bool = False

    def beyond(self, variable: str) -> str:
        """The variable at the other end."""
        return self.object if variable == self.subject else self.subject


@dataclass(frozen=True, slots=True)
class Among:
    """The variable is one of the terms or, `negated`, none of them."""

    variable: str
    terms: tuple[Term, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Compare:
    """The variable's value passes a test or, `negated`, does not."""

    variable: str
    test: Comparison
    quantity: Quantity
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Against:
    """The variable's value passes a test against a value at the end of a path from some terms."""

    variable: str
    test: Comparison
    terms: tuple[Term, ...]
    path: Path


@dataclass(frozen=True, slots=True)
class OfKind:
    """The variable is a value of a kind."""

    variable: str
    kind: ValueKind


@dataclass(frozen=True, slots=True)
class Bound:
    """The hop leads nowhere from the variable, or to a value that passes: a side of a During."""

    variable: str
    hop: Hop
    test: Comparison
    quantity: Quantity


@dataclass(frozen=True, slots=True)
class Source:
    """The variable holds the set of a subquery, which is already read as steps."""

    variable: str
    steps: Plan


@dataclass(frozen=True, slots=True)
class Versus:
    """A comparison of two variables; `negated` turns `=` into `!=`."""

    variable: str
    test: Comparison
    other: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Absent:
    """NOT EXISTS or MINUS."""

    items: tuple[Item, ...]


@dataclass(frozen=True, slots=True)
class Maybe:
    """OPTIONAL."""

    items: tuple[Item, ...]


class Column(NamedTuple):
    """A variable, or an aggregate of one. `variable` is empty for `*`; `cast` is a hint."""

    name: str
    variable: str
    function: str = ""
    distinct: bool = False
    cast: ValueKind | None = None


@dataclass(frozen=True, slots=True)
class Select:
    """A query or subquery. An ASK has no columns; `guarded` is HAVING (COUNT(*) > 0)."""

    columns: tuple[Column, ...]
    items: tuple[Item, ...]
    distinct: bool = False
    groups: tuple[str, ...] = ()
    guarded: bool = False
    order: Column | None = None
    descending: bool = False
    offset: int = 0
    limit: int | None = None


Condition = Among | Compare | Against | OfKind | Bound | Source | Versus | Absent
Item = Link | Condition | Maybe | Select

MIRROR: dict[str, Comparison] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def variables(items: Iterable[Item]) -> list[str]:
    """The variables that the items can bind or test, in the order in which they first appear."""
    found: list[str] = []
    for item in items:
        match item:
            case Link():
                found += [item.subject, item.object]
            case Versus():
                found += [item.variable, item.other]
            case Select():
                found += [column.name for column in item.columns]
            case Absent() | Maybe():
                pass
            case _:
                found.append(item.variable)
    return list(dict.fromkeys(found))


def is_constant(variable: str) -> bool:
    """Whether the variable stands for a constant or a path's inner node, and has no name."""
    return not variable.startswith("?")
