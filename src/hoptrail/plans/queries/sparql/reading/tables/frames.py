"""Choose the variable whose terms are a table's members, and read the steps to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol, TypeVar

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Path
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import instances_of, walk
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Item,
    Link,
    Query,
    Source,
    Union,
    is_constant,
    variables,
)
from hoptrail.plans.queries.sparql.reading.tables.scope import Scope, path_of
from hoptrail.plans.queries.sparql.reading.tables.values import Frame
from hoptrail.plans.queries.sparql.reading.tree import single_valued
from hoptrail.plans.steps import Keep, Plan

T = TypeVar("T")


class PatternReader(Protocol):
    """What this package needs of the reader that calls it."""

    graph: Graph

    def resolve(self, items: Sequence[Item]) -> list[Item]:
        """Return the items, with a Source for each subquery that gives a set."""

    def steps(self, items: Sequence[Item], target: str) -> Plan:
        """Return the steps to a variable of resolved items."""

    def summarise(self, query: Query, optional: bool, context: Plan) -> Frame:
        """Return the frame of a query of aggregates. See `Summary`."""

    def kept(self, query: Query, context: Plan) -> Plan:
        """Return the steps to the groups for which a query of aggregates gives a row."""


def first_reading(candidates: Iterable[str], read: Callable[[str], T]) -> T:
    """Return what is read for the first variable that converts, or raise the first one's error."""
    failures = []
    for candidate in candidates:
        try:
            return read(candidate)
        except NotConvertible as error:
            failures.append(error)
    raise failures[0] if failures else NoStart()


def member_variables(scope: Scope) -> list[str]:
    """Return the variables that may hold the members: first the nodes that each have one row."""
    names = variables(
        i for i in scope.required if isinstance(i, Link | Among | Source | Query | Union)
    )
    names = [name for name in names if not is_constant(name) and name not in scope.subqueries]
    relations = scope.graph.schema.relations
    values = {
        link.object
        for link in scope.links
        if link.hop and link.hop.relation in relations and relations[link.hop.relation].literal == 1
    }
    return sorted(names, key=lambda name: (name in values, not scope.fixes_rows([name])))


def with_some(graph: Graph, steps: Plan, path: Path) -> Plan:
    """Return steps that keep only the members with an end of a path, unless all have one."""
    sets = run_steps(graph, kept := (*steps, Keep(path, "has")))
    return steps if sets[-1].size == sets[-2].size else kept


def framed(
    reader: PatternReader,
    scope: Scope,
    member: str,
    used: Sequence[str],
    implied: Collection[str] = (),
) -> Frame:
    """Return the frame of a variable, from whose terms side paths lead to other variables.

    Args:
        reader: Reads the rest of the pattern.
        scope: The pattern.
        member: The variable.
        used: The others. A member that lacks one of them has no row, unless that is OPTIONAL.
        implied: Further variables, which the steps that come next skip where they are lacking.
    """
    graph = reader.graph
    checks = scope.kind_tests(implied)
    dangling = scope.dangling(member, [*used, *implied], checks)
    for name in (*used, *implied):
        tested = [k for k in scope.route(member, name) if k in scope.required and k not in dangling]
        if not single_valued(graph, path_of(member, tested)):
            raise NotConvertible(
                f"it has conditions on the way to {name}, of which there may be several"
            )
    steps = reader.steps([i for i in scope.items if i not in dangling and i not in checks], member)
    routes = {
        route[:n]
        for name in used
        for route in [scope.route(member, name)]
        for n in range(1, len(route) + 1)
    }
    for route in sorted(routes, key=lambda route: (-len(route), scope.links.index(route[-1]))):
        path = path_of(member, route)
        if route[-1] in dangling and single_valued(graph, path[:-1]):
            steps = with_some(graph, steps, path)
        elif route[-1] in dangling and not _is_total(graph, steps, path):
            raise NotConvertible("it leaves out the rows in which a path ends early")
    _check_optional(scope, member, steps, used, implied)
    return Frame(scope, member, steps, reader.summarise)


def _is_total(graph: Graph, steps: Plan, path: Path) -> bool:
    """Return whether a path's last hop leads somewhere from all that it is taken from."""
    subjects = walk(graph, run_steps(graph, steps)[-1], path[:-1])
    return graph.having(subjects, path[-1], graph.follow(subjects, path[-1])).size == subjects.size


def _check_optional(
    scope: Scope, member: str, steps: Plan, used: Sequence[str], implied: Collection[str]
) -> None:
    """Refuse an OPTIONAL that gives other cells, in this graph, than its links do one by one."""
    graph, routes = scope.graph, scope.routes(member)
    for name, types in scope.types.items():
        ends = walk(graph, run_steps(graph, steps)[-1], scope.path(member, name))
        if graph.subtract(ends, instances_of(graph, graph.select(types))).size:
            raise NotConvertible("its OPTIONAL has conditions")
    for group in (group for group in scope.optional if len(group) > 1):
        own = [route for route in routes.values() if route and route[-1] in group]
        wanted = [name for name in (*used, *implied) if set(routes.get(name, ())) & set(group)]
        way = routes[wanted[0]] if len(wanted) == 1 else ()
        is_chain = set(group) <= set(way)
        if is_chain and (wanted[0] in implied or single_valued(graph, path_of(member, way[:-1]))):
            continue
        firsts = [route for route in own if not set(route[:-1]) & set(group)]
        later = [route for route in own if [route] != firsts] if wanted else []
        if not all(_is_total(graph, steps, path_of(member, route)) for route in later):
            raise NotConvertible("its OPTIONAL has several triples, of which only some may hold")
