"""A query of aggregates as a set, the groups that it makes, and what they add up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse

from hoptrail.graph.terms import Literal
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Call,
    Formula,
    Item,
    OptionalGroup,
    Query,
    Select,
    Source,
    Test,
    Union,
    formula_parts,
    mentioned,
    variables,
)
from hoptrail.plans.queries.sparql.reading.tables.frames import (
    PatternReader,
    first_reading,
    framed,
    member_variables,
    with_some,
)
from hoptrail.plans.queries.sparql.reading.tables.scope import Scope, path_of
from hoptrail.plans.queries.sparql.reading.tables.values import Frame
from hoptrail.plans.queries.sparql.reading.tree import single_valued
from hoptrail.plans.steps import Group, Plan
from hoptrail.plans.tables.expressions import Aggregate, DatePart, Ends, Extent, Function, kind_of

_FUNCTIONS: dict[str, Function] = {
    "COUNT": "occurrences",
    "COUNT DISTINCT": "count",
    "SUM": "sum",
    "AVG": "average",
    "MIN": "minimum",
    "MAX": "maximum",
}


def aggregate_calls(query: Query) -> list[Call]:
    """Return the aggregates that a query selects, tests or orders by."""
    formulas = [*(f for _, f in query.columns), *query.having, *(f for f, _ in query.keys)]
    parts = (part for formula in formulas for part in formula_parts(formula))
    return [*dict.fromkeys(p for p in parts if isinstance(p, Call) and p.name in _FUNCTIONS)]


class Summary:
    """Reads a query of aggregates: for each of its groups, or for all its rows.

    Args:
        reader: Reads the patterns.
        query: It has a GROUP BY, or aggregates, or both.
        optional: A group with nothing to aggregate may as well have a row.
        context: The steps to the groups' keys, for a subquery that names nothing to start at.
    """

    def __init__(self, reader: PatternReader, query: Query, optional: bool, context: Plan) -> None:
        self._reader, self._query, self._optional = reader, query, optional
        self._calls, items = aggregate_calls(query), query.items
        self._rows: set[str] | None = None  # the variables of a SELECT DISTINCT that makes the rows
        match items:
            case [Select(_, (_, _, *_) as columns, inner, True, (), limit=None, offset=0)]:
                items, self._rows = inner, {column.variable for column in columns}
        arguments = [argument for call in self._calls for argument in call.arguments]
        if len(self._calls) == 1:
            skipped = [Test(Call("BOUND", (name,))) for name in variables(map(Test, arguments))]
            items = tuple(item for item in items if item not in skipped)
        items = tuple(reader.resolve(items))
        if (
            context
            and query.groups
            and not any(isinstance(i, Among | Source | Union) for i in items)
        ):
            items = (Source(query.groups[0], context), *items)
        self._scope = scope = Scope(reader.graph, items)
        self._aggregated = scope.leaves(arguments)
        self._key = first_reading(query.groups, self._main_key) if query.groups else ""
        self._key = scope.names.get(self._key, self._key)

    def frame(self) -> Frame:
        """Return the frame of the groups' keys, or of all the members."""
        candidates = [name for name in member_variables(self._scope) if name != self._key]
        if self._optional:  # a written query names its members first
            candidates.sort(key=variables(self._scope.required).index)
        if self._key and self._key not in self._scope.binds:
            links = self._scope.dangling(
                self._key, self._aggregated, self._scope.kind_tests(self._aggregated)
            )
            routes = (self._scope.route(self._key, name) for name in self._aggregated)
            own = all(
                k in links or k not in self._scope.required for route in routes for k in route
            )
            candidates.insert(0 if own and self._aggregated else len(candidates), self._key)
        return first_reading(candidates, self._at)

    def _main_key(self, key: str) -> str:
        """Return a GROUP BY variable, if each of the others has only one value for it."""
        scope = self._scope
        others = [name for name in self._query.groups if name != key]
        if not all(single_valued(scope.graph, scope.path(key, name)) for name in others):
            raise NotConvertible("it groups by several things")
        return key

    def _at(self, member: str) -> Frame:
        reader, scope, key, query = self._reader, self._scope, self._key, self._query
        shown = scope.leaves(query.groups) if key not in scope.binds else []
        single = len(self._calls) == 1 and len(self._aggregated) == 1
        lenient = len(self._calls) == 1 and (self._optional or not key)
        implied = self._aggregated if lenient or single else []
        used = [name for name in self._aggregated if name not in implied]
        inner, outer, keys = scope, list[Item](), list[str]()
        if key and member != key:
            keys = scope.leaves([key])
            inner, outer = self._split(member)
            self._check_independent(member, keys)
        elif key:
            used += shown
            counted = self._counted_row(member) if Call("COUNT") in self._calls else member
            used += [counted]
        try:
            frame = framed(reader, inner, member, used, [*implied, *keys])
        except NoStart:  # its groups' keys are all that it names
            if not outer or not single_valued(scope.graph, scope.path(member, key)):
                raise
            frame = framed(reader, scope, member, used, [*implied, *keys])
        for name in [] if lenient else filterfalse(scope.is_computed, implied):
            frame.steps = with_some(scope.graph, frame.steps, scope.path(member, name))
        over: Extent = "all" if not key else "member" if member == key else "group"
        aggregates: dict[Formula, Aggregate] = {
            c: self._aggregate(frame, c, over) for c in self._calls
        }
        if over == "group":
            part = frame.value(key, several=True)
            if not isinstance(part, Ends | DatePart):
                raise NotConvertible("it groups by a computed value")
            group = Group(part.path, part.unit if isinstance(part, DatePart) else None)
            groups = Scope(scope.graph, [Source(key, (*frame.steps, group)), *outer])
            frame = framed(reader, groups, key, shown)
        return replace(frame, aggregates=aggregates)

    def _split(self, member: str) -> tuple[Scope, list[Item]]:
        """Return the pattern that leads to the key, and the items that lie beyond it."""
        scope, key = self._scope, self._key
        if key in scope.binds:
            return scope, []
        way, routes = scope.route(member, key), scope.routes(member)
        beyond = {name for name, route in routes.items() if route[: len(way)] == way}
        if way[-1] not in scope.required or beyond.intersection(self._aggregated) - {key}:
            raise NotConvertible(
                "it groups by something optional, or adds up the groups' own values"
            )

        def is_beyond(item: Item) -> bool:
            names = set(scope.leaves(mentioned([item]))) & routes.keys()
            return bool(names) and names <= beyond

        outer = [item for item in scope.items if is_beyond(item)]
        inner = [i for i in scope.items if i not in outer or isinstance(i, OptionalGroup)]
        return Scope(scope.graph, inner), outer

    def _check_independent(self, member: str, keys: Sequence[str]) -> None:
        """Refuse a key and an aggregated value that lie beyond the same one of several ends."""
        scope = self._scope
        way = {link for key in keys for link in scope.route(member, key)}
        for name in self._aggregated:
            shared = [link for link in scope.route(member, name) if link in way]
            if not single_valued(scope.graph, path_of(member, shared)):
                raise NotConvertible(f"it aggregates {name} together with the groups' keys")

    def _is_one_row(self, names: Iterable[str]) -> bool:
        """Return whether a group has exactly one row for each choice of some variables."""
        scope, keys = self._scope, [self._key] * bool(self._key)
        if self._rows is not None:
            return self._rows == {*keys, *names} or self._rows == {
                *keys,
                *scope.leaves(names),
                *names,
            }
        if any(isinstance(item, Union) and item.repeats for item in scope.required):
            return False
        return scope.fixes_rows([*(k for k in keys if k not in scope.binds), *scope.leaves(names)])

    def _counted_row(self, member: str) -> str:
        """Return the variable whose distinct terms `COUNT(*)` counts."""
        names = [member] if member != self._key else member_variables(self._scope)
        if (found := next((name for name in names if self._is_one_row([name])), None)) is None:
            raise NotConvertible("it counts rows, in which one member may come several times")
        return found

    def _aggregate(self, frame: Frame, call: Call, over: Extent) -> Aggregate:
        scope, member, function = frame.scope, frame.member, _FUNCTIONS[call.name]
        if not call.arguments:
            return Aggregate("count", Ends(scope.path(member, self._counted_row(member))), over)
        argument = frame.unbound(call.arguments[0])
        match argument:
            case Call("+", (number, Literal("0"))):
                argument = number
        of, row = (
            frame.value(argument, several=True),
            [member, *variables([Test(call.arguments[0])])],
        )
        if isinstance(of, Ends) and isinstance(argument, str):
            row += [link.beyond(argument) for link in scope.route(member, argument)[-1:]]
            if function in ("count", "occurrences"):
                of = Ends(of.path, scope.kinds.get(argument))
            elif function in ("minimum", "maximum") and of.kind is None:
                frame.check_text_order(of.path)
        elif over == "member" and not isinstance(of, Ends):
            raise NotConvertible("it aggregates a computed value for each member")
        if function in ("occurrences", "sum", "average") and not self._is_one_row(row):
            raise NotConvertible(
                "it counts or adds rows, in which one value may come several times"
            )
        if function in ("sum", "average") and kind_of(scope.graph.schema, of) is None:
            raise NotConvertible("it adds something that is not a number")
        if (
            function == "occurrences"
            and isinstance(of, Ends)
            and len(of.path) <= (over == "member")
        ):
            function = "count"  # no end can come twice
        return Aggregate(function, of, over)
