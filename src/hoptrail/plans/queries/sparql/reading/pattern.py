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
        """Return the variable at the other end."""
        return self.object if variable == self.subject else self.subject


@dataclass(frozen=True, slots=True)
class _Condition:
    variable: str


@dataclass(frozen=True, slots=True)
class _Comparison(_Condition):
    test: Comparison


@dataclass(frozen=True, slots=True)
class Among(_Condition):
    """The variable is one of the terms or, `negated`, none of them."""

    terms: tuple[Term, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class OfKind(_Condition):
    """The variable is a value of a kind."""

    kind: ValueKind


@dataclass(frozen=True, slots=True)
class Source(_Condition):
    """The variable holds the set of a subquery, which is already read as steps."""

    steps: Plan


@dataclass(frozen=True, slots=True)
class Compare(_Comparison):
    """The variable's value passes a test or, `negated`, does not."""

    quantity: Quantity
    negated: bool = False


@dataclass(frozen=True, slots=True)
class ValueOfTest(_Comparison):
    """The variable's value passes a test against a value at the end of a path from some terms."""

    terms: tuple[Term, ...]
    path: Path


@dataclass(frozen=True, slots=True)
class Bound(_Comparison):
    """The hop leads nowhere from the variable, or to a value that passes: a side of a During."""

    quantity: Quantity
    hop: Hop


@dataclass(frozen=True, slots=True)
class VariableTest(_Comparison):
    """A comparison of two variables; `negated` turns `=` into `!=`."""

    other: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class NotExists:
    """NOT EXISTS or MINUS."""

    items: tuple[Item, ...]


@dataclass(frozen=True, slots=True)
class OptionalGroup:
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


Condition = Among | Compare | ValueOfTest | OfKind | Bound | Source | VariableTest | NotExists
Item = Link | Condition | OptionalGroup | Select

MIRROR: dict[str, Comparison] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def variables(items: Iterable[Item]) -> list[str]:
    """Return the variables that the items can bind or test, in order of first appearance."""
    found: list[str] = []
    for item in items:
        match item:
            case Link():
                found += [item.subject, item.object]
            case VariableTest():
                found += [item.variable, item.other]
            case Select():
                found += [column.name for column in item.columns]
            case _Condition():
                found.append(item.variable)
    return list(dict.fromkeys(found))


def is_constant(variable: str) -> bool:
    """Return whether the variable stands for a constant or a path's inner node, and has no name."""
    return not variable.startswith("?")
