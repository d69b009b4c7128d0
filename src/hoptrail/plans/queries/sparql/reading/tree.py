"""A pattern as a tree of variables, in which a branch that does not fork is one Keep."""

import collections
import dataclasses
from collections.abc import Collection, Sequence

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Path, Quantity
from hoptrail.plans.parts.paths import path_kind, reverse
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    MIRROR,
    NAME,
    Among,
    Bound,
    Compare,
    Computed,
    Item,
    Link,
    Matching,
    NotExists,
    OfKind,
    OptionalGroup,
    Select,
    ValueOfTest,
    VariableTest,
    mentioned,
    variables,
)
from hoptrail.plans.queries.sparql.reading.quantities import DAY, period
from hoptrail.plans.steps import During, Keep, Match, ValueOf


class Forked(NotConvertible):
    """A branch needs more than one Keep, so the plan has to pass through it."""

    def __init__(self) -> None:
        super().__init__("it has more conditions on side branches than one pass can test")


class Tree:
    """The items at each variable, in the order of the text, for a pattern that holds `root`."""

    def __init__(self, graph: Graph, items: Sequence[Item], root: str) -> None:
        self.graph, self.root = graph, root
        self._index(list(dict.fromkeys(items)))
        if root not in self.at:
            raise NotConvertible(f"{root} is not in its pattern")
        inside = self._connected(root)
        for item in self.items:
            if isinstance(item, VariableTest) and not item.negated:
                self._fold(item, inside)
        if any(variable not in inside for variable in self.at):
            raise NotConvertible("its pattern falls into parts that are not connected")

    def route(self, start: str, end: str) -> list[Link]:
        """Return the links that lead from one variable to another."""
        arrivals, links = self._connected(end), []
        if start not in arrivals:
            raise NotConvertible(f"{start} is not connected to {end}")
        while link := arrivals[start]:
            links.append(link)
            start = link.beyond(start)
        return links

    def hop(self, link: Link, source: str) -> Hop:
        """Return the link as it is taken from one of its ends."""
        if link.hop is None:
            raise NotConvertible("it asks for types, with the broader ones, that it does not name")
        return link.hop if source == link.subject else link.hop.reverse()

    def types(self, item: Item, variable: str) -> Among | None:
        """Return the named types that an item gives the variable, if that is all it does."""
        if isinstance(item, Link) and item.typing and item.subject == variable:
            match [other for other in self.at[item.object] if other != item]:
                case [Among(negated=False) as types] if item.object != self.root:
                    return types
        return None

    def conditions(self, variable: str, skipped: Collection[Item]) -> list[Item]:
        """Return the items at a variable, where two comparisons that enclose a period are one."""
        items = [item for item in self.at[variable] if item not in skipped]
        lower, upper = (
            next((i for i in items if isinstance(i, Compare) and i.test[0] == sign), None)
            for sign in "><"
        )
        if lower and upper and (span := period(lower, upper)):
            return [Compare(variable, "=", span) if i == lower else i for i in items if i != upper]
        return items

    def keeps(self, variable: str, item: Item, path: Path = ()) -> list[Keep | Match]:
        """Return the Keeps that test an item, which lies at the end of a path from the members."""
        match item:
            case Link() if types := self.types(item, variable):
                return [Keep(path, "is a", types.terms)]
            case Link():
                return self._branch(item.beyond(variable), item, (*path, self.hop(item, variable)))
            case Among(_, operand, negated) if not (negated and path):
                return [Keep(path, "!=" if negated else "=", operand)]
            case Compare(_, test, quantity, negated) if not (negated and path):
                return [Keep(path, "!=" if negated else test, quantity)]
            case Matching(_, step) if not (step.negated and path):
                return [dataclasses.replace(step, path=path)]
            case Matching(_, step) if single_valued(self.graph, path):
                return [Keep(path, "has"), dataclasses.replace(step, path=path)]
            case ValueOfTest() if item.path == path:
                return [Keep(path, item.test, ValueOf(item.terms))]
            case ValueOfTest():
                raise Forked if path else NotConvertible("it compares the values of two relations")
            case OfKind():
                raise NotConvertible("it tests a value's datatype")
            case VariableTest():
                raise NotConvertible("it compares two variables on different branches")
            case NotExists() if not path:
                return [self._negation(variable, item)]
        raise Forked

    def _branch(self, variable: str, arrival: Link, path: Path) -> list[Keep | Match]:
        """Return the Keeps that test all else that holds for the variable at a path's end."""
        items = self.conditions(variable, [arrival])
        if not items:
            return [Keep(path, "has")]
        try:
            if len(items) == 1:
                return [_as_value_of(keep) for keep in self.keeps(variable, items[0], path)]
        except Forked:
            pass
        if not single_valued(self.graph, path) or any(isinstance(i, ValueOfTest) for i in items):
            raise Forked
        keeps = [keep for item in items for keep in self.keeps(variable, item)]
        if any(isinstance(keep, Keep) and isinstance(keep.operand, ValueOf) for keep in keeps):
            raise Forked
        present: list[Keep | Match] = [Keep(path, "has")] * all(keep.negated for keep in keeps)
        return present + [dataclasses.replace(keep, path=path + keep.path) for keep in keeps]

    def _negation(self, variable: str, item: NotExists) -> Keep:
        match Tree(self.graph, item.items, variable)._root_keeps():
            case [Keep(path, "has")]:
                return Keep(path, "has not")
            case [Keep(path, "=", operand)]:
                return Keep(path, "!=", operand)
        raise NotConvertible("it negates more than a value or a relation")

    def _root_keeps(self) -> list[Keep | Match]:
        """Return the whole tree as Keeps, with `=` for `is a` where that means the same."""
        schema, root = self.graph.schema, self.root
        keeps = [keep for item in self.conditions(root, ()) for keep in self.keeps(root, item)]
        if schema.subclass_relations or len(schema.type_relations) != 1:
            return keeps
        typed = Hop(schema.type_relations[0])
        return [
            Keep((*k.path, typed), "=", k.operand)
            if isinstance(k, Keep) and k.test == "is a"
            else k
            for k in keeps
        ]

    def _index(self, items: list[Item]) -> None:
        """Set `items`, and file each of them in `at` under the variables that it concerns."""
        self.items = items
        self.at: dict[str, list[Item]] = collections.defaultdict(list)
        bound = set(variables(items)) | {self.root}
        for item in items:
            if isinstance(item, OptionalGroup):
                raise NotConvertible("it uses OPTIONAL")
            if isinstance(item, Select):
                raise NotConvertible("it has a subquery that gives neither a set nor a top place")
            if isinstance(item, Computed) or getattr(item, "hop", None) == NAME:
                raise NotConvertible("it computes a value, tests a text or has alternatives")
            ends = variables([item])
            if isinstance(item, NotExists):
                ends = [variable for variable in mentioned([item]) if variable in bound]
                if len(ends) != 1:
                    raise NotConvertible("it has a negation that is not about one variable")
            for variable in ends:
                self.at[variable].append(item)

    def _connected(self, root: str) -> dict[str, Link | None]:
        """Return the variables that links join to the root, each with its link towards it."""
        arrivals: dict[str, Link | None] = {root: None}
        pending = [root]
        while pending:
            variable = pending.pop()
            for item in self.at.get(variable, ()):
                if isinstance(item, Link) and item != arrivals[variable]:
                    if (far := item.beyond(variable)) in arrivals:
                        raise NotConvertible("its pattern has a cycle")
                    arrivals[far] = item
                    pending.append(far)
        return arrivals

    def _fold(self, comparison: VariableTest, inside: Collection[str]) -> None:
        """Turn a comparison with a separate chain from a constant into one condition."""
        variable, test, other = comparison.variable, comparison.test, comparison.other
        if variable not in inside:
            variable, test, other = other, MIRROR[test], variable
        if other in inside or variable not in inside:
            raise NotConvertible("it compares two variables of one pattern")
        apart = self._connected(other)
        chain = [i for i in self.items if i != comparison and any(i in self.at[v] for v in apart)]
        if any(isinstance(item, VariableTest) for item in chain):
            raise NotConvertible("it compares several variables with another entity's values")
        kinds = {item.kind for item in chain if isinstance(item, OfKind)}
        tree = Tree(self.graph, [item for item in chain if not isinstance(item, OfKind)], other)
        path: Path | None = None
        match tree._root_keeps():
            case [Keep(back, "=", ValueOf(terms))]:
                path = back + reverse(back)
            case [Keep(back, "=", tuple() as terms)]:
                path = reverse(back)
        if path is None or not kinds <= {path_kind(self.graph, path)}:
            raise NotConvertible("it compares with a value that is not one path from an entity")
        folded = ValueOfTest(variable, test, terms, path)
        self._index([folded if i == comparison else i for i in self.items if i not in chain])


def single_valued(graph: Graph, path: Path) -> bool:
    """Return whether, in this graph, the path leads from any term to at most one."""
    for hop in path:
        relation = graph.schema.relations.get(hop.relation)
        if relation is None or hop.repeat or hop.direction == "both":
            return False
        sources = relation.sources if hop.direction == "forward" else relation.targets
        if sources != relation.triples:
            return False
    return True


def during(bounds: Sequence[Bound]) -> list[During]:
    """Return the steps for some bounds, where a beginning and an end of one period are one step."""
    steps, ends = [], [bound for bound in bounds if bound.test == ">="]
    for begin in (bound for bound in bounds if bound.test != ">="):
        when = begin.quantity
        if begin.test == "<":
            before = when.low - (DAY if when.kind == "date" else max(1.0, abs(when.low)))
            when = Quantity(when.kind, before, when.low, when.text)
        for end in ends:
            if span := period(end, begin):
                point = begin.test == "<=" and end.quantity.low == when.low
                steps.append(During(begin.hop, end.hop, when if point else span))
                ends.remove(end)
                break
        else:
            steps.append(During(begin.hop, None, when))
    return steps + [During(None, end.hop, end.quantity) for end in ends]


def _as_value_of(keep: Keep | Match) -> Keep | Match:
    """Rewrite a path that leads out and back to an entity as "the same value as" that entity."""
    half = keep.path[: len(keep.path) // 2]
    mirrored = half and keep.path == half + reverse(half) and half[-1].direction == "forward"
    if mirrored and isinstance(keep, Keep) and keep.test == "=" and isinstance(keep.operand, tuple):
        return Keep(half, "=", ValueOf(keep.operand))
    return keep
