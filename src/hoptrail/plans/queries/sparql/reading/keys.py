"""The side path of an order or an aggregate, taken out of the pattern that holds it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Order
from hoptrail.graph.terms import Hop, Path, ValueKind
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Column,
    Item,
    Link,
    OfKind,
    OptionalGroup,
    Select,
    variables,
)
from hoptrail.plans.queries.sparql.reading.tree import Tree, single_valued

Resolve = Callable[[Sequence[Item]], list[Item]]  # reads the subqueries among some items


@dataclass(frozen=True)
class Key:
    """A chain without conditions, from a `pivot` to the variable at its `end`.

    Attributes:
        items: The rest of the pattern.
        kind: The kind of value that the pattern demands at the end, if any.
    """

    items: list[Item]
    pivot: str
    links: list[Link]
    path: Path
    end: str
    kind: ValueKind | None

    def relation_kind(self, graph: Graph, cast: ValueKind | None) -> ValueKind:
        """Return the kind of the values at the end: as the graph has it, or else as `cast`."""
        links = [i for i in (*self.links, *self.items) if isinstance(i, Link)]
        hops = [link.hop for link in links if link.hop and link.object == self.end]
        relation = graph.schema.relations.get(hops[0].relation) if hops else None
        if relation and not relation.kind and not cast:
            raise NotConvertible("it orders by something that is not a number, date or time")
        return (relation.kind if relation else None) or cast or "number"


def value_key(graph: Graph, items: Sequence[Item], target: str, end: str) -> Key:
    """Return the longest chain without conditions that ends the way from `target` to `end`."""
    kinds = [item for item in items if isinstance(item, OfKind) and item.variable == end]
    rest = [item for item in items if item not in kinds[:1]]
    for link in [i for i in rest if isinstance(i, Link) and i.parsed and i.object == end]:
        only = link.hop and single_valued(graph, (link.hop,))
        if only and Link(link.subject, link.hop, target) in rest:
            rest.remove(link)  # the typed companion of the target itself
            end = target
    tree = Tree(graph, rest, target)
    pivot, links, path = end, list[Link](), list[Hop]()
    for link in tree.route(end, target):
        if any(item != link and item not in links for item in tree.at[pivot]):
            break
        pivot = link.beyond(pivot)
        links.insert(0, link)
        path.insert(0, tree.hop(link, pivot))
    rest = [item for item in rest if item not in links]
    return Key(rest, pivot, links, tuple(path), end, kinds[0].kind if kinds else None)


def order_key(
    graph: Graph, select: Select, column: Column, descending: bool, resolve: Resolve
) -> tuple[Key, Order]:
    """Read an aggregate for each of a query's groups as an order, and return it with its key."""
    if len(select.groups) != 1:
        raise NotConvertible("it orders by an aggregate without one GROUP BY variable")
    member, items = select.groups[0], select.items
    if column.function == "SUM":
        key = addend(graph, items, column, member, resolve)
        order = Order(key.path, "sum", descending)
    elif column.function == "COUNT":
        optional = [i for item in items if isinstance(item, OptionalGroup) for i in item.items]
        flat = resolve([i for i in items if not isinstance(i, OptionalGroup)] + optional)
        key = value_key(graph, flat, member, counted(graph, flat, column, member))
        if (optional and set(optional) != set(key.links)) or key.kind:
            raise NotConvertible("it counts along a path that has conditions")
        order = Order(key.path, "count", descending)
    elif column.function == ("MAX" if descending else "MIN"):
        key = value_key(graph, resolve(items), member, column.variable)
        kind = key.kind or key.relation_kind(graph, column.cast)
        order = Order(key.path, "value", descending, kind)
    else:
        raise NotConvertible(f"it orders groups by their {column.function}")
    if key.pivot != member:
        raise NotConvertible("it aggregates along a path that has conditions")
    return key, order


def counted(graph: Graph, items: Sequence[Item], column: Column, member: str = "") -> str:
    """Return the variable whose distinct terms a COUNT counts, for each `member` if any."""
    if column.distinct and column.variable:
        return column.variable
    fixed = {item.variable for item in items if isinstance(item, Among) and not item.negated}
    free = [name for name in variables(items) if name != member]
    for name in [column.variable] if column.variable else sorted(free, key=fixed.__contains__):
        if fixes_rows(graph, items, [name, member]):
            return name
    raise NotConvertible("it counts rows, in which one answer may come several times")


def addend(
    graph: Graph, items: Sequence[Item], column: Column, member: str | None, resolve: Resolve
) -> Key:
    """Return the key of a sum that adds each subject's value once, for each `member` if any."""
    value, rows = column.variable, None
    if len(items) == 1 and isinstance(inner := items[0], Select) and _is_distinct_rows(inner):
        items, rows = inner.items, {column.variable for column in inner.columns}
    items = resolve(items)
    if member is None:
        numbers = [item for item in items if item != OfKind(value, "number")]
        last = [item for item in numbers if value in variables([item])]
        if len(last) != 1 or not isinstance(last[0], Link):
            raise NotConvertible("it adds values that have conditions of their own")
        key = value_key(graph, items, last[0].beyond(value), value)
    else:
        key = value_key(graph, items, member, value)
    needed = {value, member or key.pivot, *(link.beyond(value) for link in key.links[-1:])}
    once = rows == needed if rows else fixes_rows(graph, items, needed)
    if column.distinct or not once or key.kind not in (None, "number"):
        raise NotConvertible("it does not add each subject's number exactly once")
    return key


def _is_distinct_rows(select: Select) -> bool:
    plain = not any(column.function for column in select.columns) and len(select.columns) > 0
    return plain and select.distinct and select.limit is None and not select.offset


def fixes_rows(graph: Graph, items: Sequence[Item], names: Iterable[str]) -> bool:
    """Return whether, in this graph, no two rows agree on the named variables."""
    named = (item for item in items if isinstance(item, Among) and not item.negated)
    known = {*names, *(item.variable for item in named if len(item.terms) <= 1)}
    links = [item for item in items if isinstance(item, Link) and item.hop]
    for link in links * len(links):
        if link.hop and link.subject in known and single_valued(graph, (link.hop,)):
            known.add(link.object)
        if link.hop and link.object in known and single_valued(graph, (link.hop.reverse(),)):
            known.add(link.subject)
    return known >= set(variables(items))
