"""A query in the few forms that plans can express. Every constant has a variable of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hoptrail.graph.terms import Comparison, Hop, Path, Quantity, Term, ValueKind
from hoptrail.plans.steps import Match, Plan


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


@dataclass(frozen=True, slots=True)
class Call:
    """An operator, or a function or aggregate by its name in capitals, such as "COUNT DISTINCT"."""

    name: str
    arguments: tuple[Formula, ...] = ()


Formula = str | Term | Call  # a str is a variable


@dataclass(frozen=True, slots=True)
class Bind(_Condition):
    """BIND."""

    formula: Formula


@dataclass(frozen=True, slots=True)
class Test:
    """A FILTER that computes something."""

    formula: Formula


@dataclass(frozen=True, slots=True)
class TextTest(_Condition):
    """The variable's text passes a Match with no path. With `cased`, upper case counts."""

    step: Match
    cased: bool = False


@dataclass(frozen=True, slots=True)
class Matching(_Condition):
    """A `TextTest` that the table reader has accepted."""

    step: Match


@dataclass(frozen=True, slots=True)
class Union:
    """Any of some patterns. With `repeats` it is a UNION, which gives a row for each that holds."""

    branches: tuple[tuple[Item, ...], ...]
    repeats: bool = False


@dataclass(frozen=True, slots=True)
class Deferred(_Condition):
    """A condition whose steps depend on those that lead to its variable.

    Attributes:
        extend: Takes those steps, and returns the steps to the members that pass.
        negation: What it was made of, if that may yet turn out to be a Follow's exclusion.
    """

    extend: Callable[[Plan], Plan]
    negation: NotExists | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """Any SELECT, with its expressions as formulas. `guarded` is HAVING (COUNT(*) > 0).

    Attributes:
        columns: Each one's variable and formula.
        keys: Each formula of its ORDER BY, and whether it descends.
    """

    columns: tuple[tuple[str, Formula], ...]
    items: tuple[Item, ...]
    distinct: bool = False
    groups: tuple[str, ...] = ()
    having: tuple[Formula, ...] = ()
    guarded: bool = False
    keys: tuple[tuple[Formula, bool], ...] = ()
    offset: int = 0
    limit: int | None = None


class Column(NamedTuple):
    """A variable, or an aggregate of one. `variable` is empty for `*`; `cast` is a hint."""

    name: str
    variable: str
    function: str = ""
    distinct: bool = False
    cast: ValueKind | None = None


@dataclass(frozen=True, slots=True)
class Select:
    """A `Query` that computes nothing but aggregates of variables. An ASK has no columns."""

    query: Query = field(compare=False)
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
Computed = Bind | Test | TextTest | Union | Query  # what only the table reader reads
Item = Link | Condition | OptionalGroup | Select | Computed | Matching | Deferred

# The hop of a `Link` from a term to its name, which a written query may carry as a table.
NAME = Hop("urn:hoptrail:name")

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
            case Query():
                found += [name for name, _ in item.columns]
            case Union():
                found += [name for branch in item.branches for name in variables(branch)]
            case Test():
                found += [part for part in formula_parts(item.formula) if isinstance(part, str)]
            case _Condition():
                found.append(item.variable)
    return list(dict.fromkeys(found))


def mentioned(items: Iterable[Item]) -> list[str]:
    """Return the variables of some items, with those inside their negations and optional groups."""
    found: list[str] = []
    for item in items:
        if isinstance(item, NotExists | OptionalGroup):
            found += mentioned(item.items)
        elif isinstance(item, Union):
            found += [name for branch in item.branches for name in mentioned(branch)]
        elif isinstance(item, Bind):
            found += variables([item, Test(item.formula)])
        else:
            found += variables([item])
    return list(dict.fromkeys(found))


def formula_parts(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and all that it holds."""
    yield formula
    for argument in formula.arguments if isinstance(formula, Call) else ():
        yield from formula_parts(argument)


def substituted(formula: Formula, changes: dict[Formula, Formula]) -> Formula:
    """Return a formula with others in place of some of its parts."""
    if formula in changes or not isinstance(formula, Call):
        return changes.get(formula, formula)
    return Call(formula.name, tuple(substituted(part, changes) for part in formula.arguments))


def is_constant(variable: str) -> bool:
    """Return whether the variable stands for a constant or a path's inner node, and has no name."""
    return not variable.startswith("?")
