"""The expressions that may be a column or a key, for one kind of member and one question's cues."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations
from typing import NamedTuple

from hoptrail.plans.legal.side_paths import SidePaths
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    DateUnit,
    Ends,
    Expression,
    Extent,
    Function,
    Operator,
)

_VALUES, _OPERANDS, _COUNTED = 16, 6, 12  # how many paths each use takes, the shortest first


class Wanted(NamedTuple):
    """The cues that decide which expressions are listed. See `Requests`."""

    counts: bool
    functions: tuple[Function, ...]
    operators: tuple[Operator, ...]
    date_units: tuple[DateUnit, ...]


def own_values(paths: SidePaths, wanted: Wanted) -> Iterator[Expression]:
    """Yield what can be computed for one member: counts, aggregates, parts of dates, arithmetic."""
    if wanted.counts:
        yield from neighbour_counts(paths)
    for ends in islice((e for e in _values(paths) if e.path in paths.fanning), _VALUES):
        yield from (Aggregate(f, ends) for f in wanted.functions if _suits(f, ends, paths))
    for ends in paths.comparable:
        if ends.kind == "date" and len(ends.path) == 1:
            yield from (DatePart(ends.path, unit) for unit in wanted.date_units)
    yield from arithmetic(paths, wanted.operators)


def neighbour_counts(paths: SidePaths) -> list[Aggregate]:
    """Return the count of each side path that leads to several nodes or names."""
    plain = (e for e in paths.comparable if e.kind is None or len(e.path) == 1)
    counted = (Ends(ends.path) for ends in plain if ends.path in paths.fanning)
    return [Aggregate("count", ends) for ends in islice(counted, _COUNTED)]


def totals(paths: SidePaths, wanted: Wanted, over: Extent) -> Iterator[Expression]:
    """Yield the aggregates over a group's members, or over a whole set.

    A group has its count and its sums whatever the words, as in "revenue per country".
    """
    if wanted.counts or over == "group":
        yield Aggregate("count", over=over)
    if wanted.counts:
        near = (path for path in paths.shown if len(path) == 1)
        yield from (Aggregate("count", Ends(path), over) for path in near)
    functions = dict.fromkeys(("sum", *wanted.functions) if over == "group" else wanted.functions)
    for ends in islice(_values(paths), _VALUES):
        yield from (Aggregate(f, ends, over) for f in functions if _suits(f, ends, paths))
    for computed in arithmetic(
        paths, [o for o in wanted.operators if o in ("product", "difference")]
    ):
        yield from (Aggregate(f, computed, over) for f in functions if f in ("sum", "average"))
    if "average" in functions and wanted.counts:
        yield from (
            Aggregate("average", count, over) for count in neighbour_counts(paths)[:_OPERANDS]
        )
    for ends in paths.amounts[:_OPERANDS] if "difference" in wanted.operators else ():
        extremes = (Aggregate(function, ends, over) for function in ("maximum", "minimum"))
        yield Arithmetic("difference", *extremes)
    if "percentage" in wanted.operators and over == "group":
        sums = (Aggregate("sum", ends, over) for ends in paths.amounts[:_OPERANDS])
        for part in (Aggregate("count", over=over), *sums):
            yield Arithmetic("percentage", part, Aggregate("sum", part, "all"))


def arithmetic(paths: SidePaths, operators: Sequence[Operator]) -> Iterator[Arithmetic]:
    """Yield each pair of a member's amounts under each operator, and the days between its dates."""
    amounts = [ends for ends in paths.amounts if ends.path not in paths.fanning][:_OPERANDS]
    dates = [e for e in paths.comparable if e.kind == "date" and len(e.path) == 1][:_OPERANDS]
    for operator in operators:
        pairs = combinations if operator in ("sum", "product") else permutations
        yield from (Arithmetic(operator, *pair) for pair in pairs(amounts, 2))
        if operator == "difference":
            yield from (Arithmetic(operator, *pair) for pair in permutations(dates, 2))


def _values(paths: SidePaths) -> Iterator[Ends]:
    return (ends for ends in paths.comparable if ends.kind and len(ends.path) < 3)


def _suits(function: Function, ends: Ends, paths: SidePaths) -> bool:
    return function in ("minimum", "maximum") or ends in paths.amounts
