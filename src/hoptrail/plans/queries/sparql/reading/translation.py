"""A query's parse tree as a pattern."""

import dataclasses
import re
from typing import Any, NamedTuple

from hoptrail.graph.iris import PARSED_PREFIX, XSD, decode, relation_id, relation_iri
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.prefixes import RDFS
from hoptrail.plans.queries.sparql.reading.filters import Filters
from hoptrail.plans.queries.sparql.reading.pattern import (
    NAME,
    Among,
    Bind,
    Call,
    Column,
    Formula,
    Item,
    Link,
    NotExists,
    OptionalGroup,
    Query,
    Select,
    Test,
    Union,
    is_constant,
    mentioned,
    substituted,
    variables,
)
from hoptrail.plans.queries.sparql.reading.quantities import read_quantity
from hoptrail.plans.queries.sparql.reading.syntax import Syntax, bare, form

_UNSUPPORTED = {"GraphGraphPattern": "GRAPH"}
_GUARD = Call(">", (Call("COUNT"), Literal("0", XSD + "integer")))
_NAME_VARIABLE = re.compile(r"\?name\d*")


class _Element(NamedTuple):
    """A part of a property path: any of some IRIs, each with whether it is inverted."""

    options: frozenset[tuple[str, bool]]
    modifier: str = ""


class Translator:
    """Turns the parts of one parsed query into the items of `pattern`."""

    def __init__(self, graph: Graph, syntax: Syntax) -> None:
        self._graph, self._schema, self._syntax = graph, graph.schema, syntax
        self._filters = Filters(graph, syntax, self._group)
        self._unnamed = 0

    def select(self, tree: Any) -> Select | Query:
        """Translate the whole query's tree, or a subquery's: as a `Select` if it is that simple."""
        query = self._query(tree)
        window = tree.orderby if query.limit is not None or query.offset else None
        try:
            columns = [self._column(c.var or c.expr, c.evar) for c in tree.projection or ()]
            order = self._column(window.condition[0].expr, None) if window else None
        except NotConvertible:
            return query
        if query.having or (window and len(query.keys) > 1):
            return query
        columns = columns or [Column(name, name) for name, _ in query.columns]
        order = order and next((c for c in columns if c.function and c.name == order.name), order)
        return Select(
            query,
            tuple(dict.fromkeys(columns)),
            query.items,
            query.distinct,
            query.groups,
            query.guarded,
            order,
            descending=bool(order) and query.keys[0][1],
            offset=query.offset,
            limit=query.limit,
        )

    def _query(self, tree: Any) -> Query:
        items, formula = self._group(tree.where), self._filters.formula
        if tree.valuesClause:
            items += self._values(tree.valuesClause)
        groups, keyed = list[str](), dict[Formula, Formula]()
        for key in tree.groupby.condition if tree.groupby else ():
            given = formula(key.expr if form(key) == "GroupAs" else key)
            name = f"?{key.var}" if form(key) == "GroupAs" and key.var else given
            groups.append(name if isinstance(name, str) else self._fresh())
            if given != groups[-1]:
                items.append(Bind(groups[-1], given))
                keyed[given] = groups[-1]

        def read(part: Any) -> Formula:
            return substituted(formula(part), keyed)

        columns = [(f"?{c.var or c.evar}", read(c.var or c.expr)) for c in tree.projection or ()]
        if not columns and form(tree) != "AskQuery":
            visible = [i for i in items if not isinstance(i, NotExists | Test)]
            columns = [(name, name) for name in mentioned(visible) if not is_constant(name)]
            if not columns:
                raise NotConvertible("it selects nothing")
        having = tuple(map(read, tree.having.condition)) if tree.having else ()
        keys = tree.orderby.condition if tree.orderby else ()
        window, guarded = tree.limitoffset, having == (_GUARD,)
        return Query(
            tuple(columns),
            tuple(items),
            tree.modifier == "DISTINCT",
            tuple(groups),
            () if guarded else having,
            guarded,
            tuple((read(key.expr), key.order == "DESC") for key in keys),
            int(window.offset or 0) if window else 0,
            int(window.limit) if window and window.limit is not None else None,
        )

    def _column(self, tree: Any, alias: Any) -> Column:
        tree, function, distinct = bare(tree), "", False
        if form(tree).startswith("Aggregate_"):
            function, distinct = form(tree).removeprefix("Aggregate_").upper(), bool(tree.distinct)
            tree = tree.vars
        tree, cast = self._filters.uncast(tree)
        variable = self._filters.variable(tree)
        if not variable and not (function and form(tree) == "str"):
            raise NotConvertible("it selects or orders by a computed expression")
        name = f"?{alias}" if alias else "" if function else variable
        return Column(name, variable, function, distinct, cast)

    def _group(self, tree: Any) -> list[Item]:
        if form(tree) == "SubSelect":
            return [self.select(tree)]
        items: list[Item] = []
        for part in tree.part or ():
            match form(part):
                case "TriplesBlock":
                    terms = [term for run in part.triples for term in run]
                    for start in range(0, len(terms), 3):
                        items += self._triple(*terms[start : start + 3])
                case "Filter":
                    items += self._filters.read(part.expr)
                case "InlineData":
                    items += self._values(part)
                case "GroupOrUnionGraphPattern":
                    items += self._union(part.graph)
                case "MinusGraphPattern":
                    inner = self._group(part.graph)
                    if set(variables(inner)) & set(variables(items)):
                        items.append(NotExists(tuple(inner)))
                case "OptionalGraphPattern":
                    items.append(OptionalGroup(tuple(self._group(part.graph))))
                case "Bind":
                    items.append(Bind(f"?{part.var}", self._filters.formula(part.expr)))
                case name:
                    raise NotConvertible(f"it uses {_UNSUPPORTED.get(name, name)}")
        return items

    def _union(self, trees: Any) -> list[Item]:
        """Merge branches that differ in one constant, or in the direction of one hop."""
        start, most, branches = self._unnamed, self._unnamed, []
        for tree in trees:
            self._unnamed = start  # so that branches of one shape are equal
            branches.append(self._group(tree))
            most = max(most, self._unnamed)
        first, self._unnamed = branches[0], most
        if [getattr(item, "hop", None) for item in branches[-1]] == [NAME]:
            return branches[-1]  # the names that the other branch's labels do not give
        shared = [item for item in first if all(item in branch for branch in branches)]
        own = [[item for item in branch if item not in shared] for branch in branches]
        if not any(own):
            return first
        if all(len(items) == 1 for items in own) and (merged := _merge([i[0] for i in own])):
            return [item if item in shared else merged for item in first]
        return [Union(tuple(map(tuple, branches)), repeats=True)]

    def _values(self, tree: Any) -> list[Item]:
        names = [self._filters.variable(variable) for variable in tree.var or ()]
        rows = [row if form(row) == "ParseResults" else [row] for row in tree.value or ()]
        table = [[term for cell in row if (term := self._filters.term(cell))] for row in rows]
        if all(len(row) == len(names) for row in table):
            if len(names) == 1:
                return [Among(names[0], tuple(row[0] for row in table))]
            if len(names) == 2 and _NAME_VARIABLE.fullmatch(names[1]):
                if all(Literal(self._graph.name(term) or "") == name for term, name in table):
                    return [Link(names[0], NAME, names[1])]
            elif len(names) == 2 and all(self._is_parsed(*row) for row in table):
                self._filters.aliases[names[1]] = names[0]
                return []
        raise NotConvertible("its VALUES is a table")

    def _is_parsed(self, spelled: Term, typed: Term) -> bool:
        """Return whether a row of VALUES pairs one of the graph's literals with its value."""
        known = self._graph.value(spelled)
        given = read_quantity(typed) if isinstance(typed, Literal) and typed.datatype else None
        return bool(
            known
            and given
            and given.kind in (known.kind, "number")
            and abs(known.low - given.low) < 1e-3
        )

    def _triple(self, subject: Any, path: Any, object_: Any) -> list[Item]:
        if form(path) == "Variable":
            raise NotConvertible("it has a variable in place of a relation")
        start, before = self._end(subject)
        end, after = self._end(object_)
        elements, links = self._elements(path), []
        while elements:
            link, used = self._link(start, elements)
            elements = elements[used:]
            start = self._fresh() if elements else end
            links.append(dataclasses.replace(link, object=start))
        return [*before, *links, *after]

    def _end(self, tree: Any) -> tuple[str, list[Item]]:
        if term := self._filters.term(tree):
            variable = self._fresh()
            return variable, [Among(variable, (term,))]
        return self._filters.variable(tree) or f"_:{tree}", []

    def _elements(self, tree: Any) -> list[_Element]:
        if iri := self._syntax.iri(tree):
            return [_Element(frozenset([(iri, False)]))]
        if form(tree) == "PathSequence":
            return [element for part in tree.part for element in self._elements(part)]
        if form(tree) == "PathEltOrInverse":
            return [
                _Element(frozenset((iri, not inverted) for iri, inverted in options), modifier)
                for options, modifier in reversed(self._elements(tree.part))
            ]
        if form(tree) in ("PathElt", "PathAlternative"):
            trees = [tree.part] if form(tree) == "PathElt" else tree.part
            parts = [self._elements(part) for part in trees]
            if len(parts) == 1 and not tree.mod:
                return parts[0]
            if all(len(part) == 1 and not part[0].modifier for part in parts):
                return [_Element(frozenset(o for p in parts for o in p[0].options), tree.mod or "")]
        raise NotConvertible("its property path is not a chain of single relations")

    def _link(self, start: str, elements: list[_Element]) -> tuple[Link, int]:
        """Return the link that a property path begins with, and how many elements it takes."""
        schema, first = self._schema, elements[0]
        if schema.type_relations and first == _Element(self._options(schema.type_relations)):
            broader = self._options(schema.subclass_relations)
            wider = _Element(broader or frozenset([(RDFS + "subClassOf", False)]), "*")
            if not broader or elements[1:2] == [wider]:
                alone = not broader and len(schema.type_relations) == 1
                link = Link(start, Hop(schema.type_relations[0]) if alone else None, "", True)
                return link, 1 + (elements[1:2] == [wider])
        hop, parsed = self._hop(first)
        if len(elements) > 1 and {first.modifier, elements[1].modifier} == {"", "*"}:
            other, to_values = self._hop(elements[1])
            if hop == other or (to_values and first.modifier and hop.relation == other.relation):
                return Link(start, hop._replace(repeat=True), "", parsed=to_values), 2
        if first.modifier in ("*", "?"):
            raise NotConvertible(f"its property path may take no hop ({first.modifier})")
        return Link(start, hop._replace(repeat=first.modifier == "+"), "", parsed=parsed), 1

    def _hop(self, element: _Element) -> tuple[Hop, bool]:
        (iri, inverted), *others = element.options
        if any(other != iri for other, _ in others):
            raise NotConvertible("its property path takes either of two relations")
        parsed = iri.startswith(PARSED_PREFIX)
        relation = decode(iri, PARSED_PREFIX) if parsed else relation_id(self._schema, iri)
        return Hop(relation, "both" if others else "backward" if inverted else "forward"), parsed

    def _options(self, relations: tuple[str, ...]) -> frozenset[tuple[str, bool]]:
        return frozenset((relation_iri(self._schema, relation), False) for relation in relations)

    def _fresh(self) -> str:
        self._unnamed += 1
        return f"#{self._unnamed}"


def _merge(options: list[Item]) -> Item | None:
    """Return one item that holds where any of the options does."""
    first = options[0]
    sets = [option for option in options if isinstance(option, Among) and not option.negated]
    if len(sets) == len(options) and len({option.variable for option in sets}) == 1:
        return Among(sets[0].variable, tuple(dict.fromkeys(t for s in sets for t in s.terms)))
    if isinstance(first, Link) and first.hop and not first.hop.repeat:
        mirrored = dataclasses.replace(first, subject=first.object, object=first.subject)
        if set(options) == {first, mirrored}:
            return Link(first.subject, Hop(first.hop.relation, "both"), first.object)
    return None
