"""What a pattern's variables stand for: the ends of paths, formulas, or subqueries' columns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hoptrail.graph.iris import RDFS_LABEL, SKOS_LABEL
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Path, Term, ValueKind
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.keys import fixes_rows
from hoptrail.plans.queries.sparql.reading.pattern import (
    NAME,
    Among,
    Bind,
    Call,
    Formula,
    Item,
    Link,
    OfKind,
    OptionalGroup,
    Query,
    Select,
    Source,
    Test,
    TextTest,
    Union,
    VariableTest,
    is_constant,
    mentioned,
    variables,
)


class Subquery(NamedTuple):
    """The query that computes a variable, the variable's formula there, and if it is OPTIONAL."""

    query: Query
    formula: Formula
    optional: bool


class Scope:
    """The variables of one pattern, whose subqueries of one plain column are `Source`s already.

    Attributes:
        items: The pattern.
        required: The items that can drop a row, in order.
        optional: The links of each OPTIONAL group.
        binds: The formula of each BIND's variable.
        subqueries: The variables that subqueries compute.
        names: For a variable that holds a node's name from the export, that node's variable.
        kinds: The kind of value to which a FILTER holds a variable.
        types: The types to which an OPTIONAL group holds a variable.
    """

    def __init__(self, graph: Graph, items: Sequence[Item]) -> None:
        self.graph, self.items = graph, list(items)
        self.required: list[Item] = []
        self.optional: list[list[Link]] = []
        self.binds: dict[str, Formula] = {}
        self.subqueries: dict[str, Subquery] = {}
        self.names: dict[str, str] = {}
        self.kinds: dict[str, ValueKind] = {}
        self.types: dict[str, tuple[Term, ...]] = {}
        self._add(items, optional=False)
        self.required = [self._on_node(item) for item in self.required]
        self.links = [item for item in self.required if isinstance(item, Link)]
        for group in self.optional:
            if len(set(variables(group)) - set(variables(self.links))) < len(set(group)):
                raise NotConvertible("its OPTIONAL joins variables that are bound already")
            self.links += group

    def _add(self, items: Sequence[Item], optional: bool) -> None:
        own: list[Item] = []
        place = len(self.optional)  # a group goes before those inside it
        for item in map(unwrapped, items):
            match item:
                case Link(subject, hop, name) if self._is_name(hop):
                    self.names[name] = subject
                case Bind(name, formula):
                    self.binds[name] = formula
                case OptionalGroup():
                    self._add(item.items, optional=True)
                case Select() | Query():
                    query = item.query if isinstance(item, Select) else item
                    self._add_subquery(query, optional)
                    own += [] if optional or not query.groups else [query]
                case OfKind(name, kind):
                    self.kinds[name] = kind
                    own += [] if optional else [item]
                case _:
                    own.append(item)
        if optional:
            self.optional[place:place] = filter(None, [self._optional_links(own)])
        else:
            self.required += own

    def _optional_links(self, items: list[Item]) -> list[Link]:
        types = {item.variable: item for item in items if isinstance(item, Among)}
        for link in [i for i in items if isinstance(i, Link) and i.typing and i.object in types]:
            if is_constant(link.object) and link.subject not in self.types:
                self.types[link.subject] = types[link.object].terms
                items = [item for item in items if item not in (link, types[link.object])]
        links = [item for item in items if isinstance(item, Link)]
        if len(links) < len(items):
            raise NotConvertible("its OPTIONAL has conditions")
        return links

    def _add_subquery(self, query: Query, optional: bool) -> None:
        computed = [(name, formula) for name, formula in query.columns if name not in query.groups]
        if not all(isinstance(formula, Call) for _, formula in computed):
            raise NotConvertible("it has a subquery that gives neither a set nor aggregates")
        extreme = _spelled_extreme(query)
        for name, formula in computed:
            self.subqueries[name] = Subquery(*extreme or (query, formula), optional)

    def _is_name(self, hop: Hop | None) -> bool:
        added = hop in (Hop(RDFS_LABEL), Hop(SKOS_LABEL)) and not self.graph.schema.iris
        return hop == NAME or bool(
            hop and added and hop.relation not in self.graph.schema.relations
        )

    def _on_node(self, item: Item) -> Item:
        """Return a test of a node's name as a test of the node."""
        if not isinstance(item, TextTest | Among) or item.variable not in self.names:
            return item
        if isinstance(item, Among):
            texts = [term.text for term in item.terms if isinstance(term, Literal)]
            found = ((text, term) for text in texts for term in self.graph.names.exact(text))
            named = (
                t for text, t in found if not isinstance(t, Literal) and self.graph.name(t) == text
            )
            item = replace(item, terms=tuple(named))
        return replace(item, variable=self.names[item.variable])

    def is_computed(self, variable: str) -> bool:
        """Return whether a variable comes from a BIND, a subquery's aggregate or an OPTIONAL."""
        if variable in self.binds or variable in self.subqueries:
            return True
        bound = variables(
            i for i in self.required if isinstance(i, Link | Among | Source | Query | Union)
        )
        return variable not in bound and variable in variables(self.links)

    def leaves(self, formulas: Iterable[Formula]) -> list[str]:
        """Return the variables of terms from which some formulas are computed."""
        found: list[str] = []
        for name in variables(map(Test, formulas)):
            if name in self.binds:
                found += self.leaves([self.binds[name]])
            elif name in self.subqueries:
                found += self.subqueries[name].query.groups[:1]
            elif self.is_bound(name):
                found.append(self.names.get(name, name))
        return list(dict.fromkeys(found))

    def is_bound(self, variable: str) -> bool:
        """Return whether anything in the pattern gives a variable a term."""
        binding = (i for i in self.required if isinstance(i, Among | Source | Query | Union))
        return variable in self.names or variable in variables([*self.links, *binding])

    def routes(self, root: str) -> dict[str, tuple[Link, ...]]:
        """Return the links that lead from a variable to each one that it is connected with."""
        routes, pending = {root: tuple[Link, ...]()}, [root]
        for near in pending:
            for link in self.links:
                if near in (link.subject, link.object) and link.beyond(near) not in routes:
                    routes[link.beyond(near)] = (*routes[near], link)
                    pending.append(link.beyond(near))
        return routes

    def route(self, root: str, variable: str) -> tuple[Link, ...]:
        """Return the links that lead from one variable to another."""
        if (route := self.routes(root).get(self.names.get(variable, variable))) is None:
            known = self.is_bound(variable)
            raise NotConvertible(
                f"{variable} is not {f'connected to {root}' if known else 'in its pattern'}"
            )
        return route

    def path(self, root: str, variable: str) -> Path:
        """Return the hops that lead from one variable to another."""
        return path_of(root, self.route(root, variable))

    def dangling(
        self, root: str, used: Iterable[str], ignored: Collection[Item] = ()
    ) -> list[Link]:
        """Return the required links that lead only to some variables, and to no condition.

        Args:
            root: Where the links lead from.
            used: The variables.
            ignored: These do not count as conditions.
        """
        routes = self.routes(root)
        links = list(dict.fromkeys(link for name in used for link in self.route(root, name)))
        others = [item for item in self.required if item not in links and item not in ignored]
        needed = {link for name in self.leaves(mentioned(others)) for link in routes.get(name, ())}
        return [link for link in links if link in self.required and link not in needed]

    def fixes_rows(self, names: Iterable[str]) -> bool:
        """Return whether no two rows agree on some variables, as far as the links go."""
        named = [item for item in self.required if isinstance(item, Among | Source)]
        return fixes_rows(self.graph, [*self.links, *named], names)

    def kind_tests(self, names: Iterable[str]) -> list[Item]:
        """Return the items that hold some variables to a kind of value."""
        return [OfKind(name, self.kinds[name]) for name in names if name in self.kinds]

    def kind(self, variable: str) -> ValueKind | None:
        """Return the kind of a variable's values: by a FILTER, or else by its relation."""
        hops = (link.hop for link in self.links if link.object == variable and link.hop)
        relations = (self.graph.schema.relations.get(hop.relation) for hop in hops)
        return self.kinds.get(variable) or next(
            (r.kind if r else "number" for r in relations), None
        )


def path_of(root: str, route: Sequence[Link]) -> Path:
    """Return the hops of some links, each as it is taken on the way from a variable."""
    path: Path = ()
    for link in route:
        if link.hop is None:
            raise NotConvertible("it asks for types, with the broader ones, that it does not name")
        path += (link.hop if root == link.subject else link.hop.reverse(),)
        root = link.beyond(root)
    return path


def unwrapped(item: Item) -> Item:
    """Return the link of a subquery that only gives each of its pairs once."""
    match item:
        case Select(_, (_, _), (Link() as link,), True, (), limit=None, offset=0):
            is_pairs = {column.name for column in item.columns} == {link.subject, link.object}
            return link if is_pairs else item
    return item


def _spelled_extreme(query: Query) -> tuple[Query, Formula] | None:
    """Return the inner query of one that only finds the spelling of its minimum or maximum."""
    match query.columns[-2:], query.items[-2:]:
        case [(_, Call("MIN")), (_, Call("MIN", (best,)))], [
            Select(inner) | (Query() as inner),
            VariableTest(_, "=", other) | Test(Call("=", (_, other))),
        ]:
            if best == other == inner.columns[-1][0] and inner.groups == query.groups:
                return inner, inner.columns[-1][1]
    return None
