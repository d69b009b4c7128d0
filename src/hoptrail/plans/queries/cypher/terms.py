"""Terms in Cypher: their names and values, and the tests that single them out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import FORM_KINDS, Naming, SourceProperty, SourcePropertyGraph
from hoptrail.graph.terms import Comparison, Literal, Node, Quantity, Term, ValueKind
from hoptrail.plans.queries.cypher.clauses import NULL, EdgeRef, NodeRef, Ref, Value, ValueRef, own
from hoptrail.plans.queries.translating import (
    DAY,
    DECIMALS,
    NEVER,
    Condition,
    UntranslatableError,
    all_of,
    any_of,
    bounds,
    instant,
    is_value_of,
    numeral,
    on_grid,
    telling_values,
)
from hoptrail.plans.tables.expressions import DateUnit

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?")
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
# The words that either engine refuses as a name, unless it is quoted.
_RESERVED = re.compile(
    "ACYCLIC|ALL|AND|ANY|ASC|ASCENDING|CASE|CAST|COLUMN|CREATE|DBTYPE|DEFAULT|DESC|DESCENDING|"
    "DISTINCT|ELSE|END|ENDS|EXISTS|FALSE|GLOB|GROUP|HEADERS|HINT|IN|INSTALL|JOIN|MACRO|MULTI_JOIN|"
    "NONE|NOT|NULL|ON|ONLY|OPTIONAL|OR|ORDER|PRIMARY|PROFILE|SHORTEST|SINGLE|STARTS|TABLE|THEN|"
    "TRAIL|TRUE|UNION|UNWIND|WHEN|WHERE|WITH|WSHORTEST|XOR"
)


def name(text: str) -> str:
    """Return a label, a type, a key or a heading, quoted if it needs to be."""
    if _PLAIN_NAME.fullmatch(text) and not _RESERVED.fullmatch(text.upper()):
        return text
    if "`" in text or "\\" in text:  # Neo4j reads \u0060 as a backtick
        raise UntranslatableError("the engines do not agree on how to quote a name")
    return f"`{text}`"


def string(text: str) -> str:
    """Return a constant for some text."""
    if "\0" in text or "\\u" in text:
        raise UntranslatableError("the engines do not agree on how to quote a text")
    return f"'{text.translate(_ESCAPES)}'"


def comparison(left: str, test: str, right: str) -> Condition:
    """Return a test of two sides, either of which may be null."""
    holds = f"{left} {test} {right}"
    return NEVER if NULL in (left, right) else Condition(holds, f"NOT coalesce({holds}, false)")


def not_null(value: str) -> Condition:
    """Return the test that something is not null."""
    return NEVER if value == NULL else Condition(f"{value} IS NOT NULL", f"{value} IS NULL")


def exists(pattern: str, condition: Condition | None = None) -> Condition:
    """Return the test that a pattern has a match that passes a test."""
    if condition == NEVER:
        return NEVER
    where = f" WHERE {condition.holds}" if condition and condition != NEVER.negated() else ""
    return Condition(text := f"EXISTS {{ MATCH {pattern}{where} }}", f"NOT {text}")


def comparable(value: Value) -> str:
    """Return a value in the form in which equal ones tie."""
    return f"round({value.text}, {DECIMALS})" if value.computed else value.text


def sortable(value: Value) -> str:
    """Return a value as a key of an order. Ladybug would put -0.0 below all other numbers."""
    return comparable(value) + " + 0" * value.computed


def compared(left: Value, test: str, right: Value) -> Condition:
    """Return the test that two values of one kind compare."""
    if NULL in (left.text, right.text):
        return NEVER
    if left.pattern != right.pattern or (left.kind != "number" and left.form != right.form):
        raise UntranslatableError("dates of two types are compared")
    if left.computed or right.computed:
        sides = (
            v.text if v.form == "integer" else f"round({v.text}, {DECIMALS})" for v in (left, right)
        )
        return comparison(next(sides), test, next(sides))
    return comparison(left.text, test, right.text)


def passes(value: Value, test: Comparison, quantity: Quantity) -> Condition:
    """Return the test that a value of a quantity's kind compares so with it."""
    if value.text == NULL:
        return NEVER
    if quantity.digits and quantity.high == quantity.low and value.form == "integer":
        if not _NUMERAL.fullmatch(quantity.digits):
            raise UntranslatableError(f"{quantity.digits} is no plain number")
        return comparison(value.text, test, quantity.digits)
    return all_of(_passes_point(value, *bound) for bound in bounds(test, quantity))


def _passes_point(value: Value, test: Comparison, point: float) -> Condition:
    if value.kind == "number" and not value.pattern:
        constant = numeral(round(point, DECIMALS) if value.computed else point)
        return comparison(comparable(value), test, constant)
    if value.kind == "date" and value.form != "day":
        raise UntranslatableError("the engines have no constant for an instant in common")
    if not (found := on_grid(test, point, DAY if value.kind == "date" else 1)):
        return NEVER
    test, point = found
    if value.kind == "date":
        day = f"'{instant(point).date().isoformat()}'"
        return comparison(value.text, test, day if value.pattern else f"date({day})")
    if len(digits := f"{int(point):04d}") != value.pattern.count("0") or point < 0:
        raise UntranslatableError("a part of a date is compared with what is none")
    return comparison(value.text, test, f"'{digits[:4]}{'-' * bool(digits[4:])}{digits[4:]}'")


def date_part(date: Value, unit: DateUnit) -> Value:
    """Return a part of a date. A year stays a string, as the engines convert it differently."""
    if date.text == NULL:
        return Value(NULL)
    if not date.pattern:
        raise UntranslatableError("the engines have no function for a date's parts in common")
    if unit != "month":
        pattern = "0000" if unit == "year" else "0000-00"
        return Value(f"left({date.text}, {len(pattern)})", pattern=pattern)
    months = " ".join(f"WHEN '{month:02d}' THEN {month}" for month in range(1, 13))
    return Value(f"CASE right(left({date.text}, 7), 2) {months} END", form="integer")


class Terms:
    """Writes one query's terms. Any method may raise `UntranslatableError`."""

    def __init__(self, graph: Graph, source: SourcePropertyGraph) -> None:
        self.graph, self.source = graph, source
        self._variables = Counter[str]()

    def variable(self, word: str) -> str:
        """Return a new variable: a word, with a number if that is taken."""
        self._variables[word] += 1
        return word if self._variables[word] == 1 else f"{word}{self._variables[word]}"

    def is_variable(self, word: str) -> bool:
        """Return whether a word may be one of the variables so far."""
        return word.rstrip("0123456789") in self._variables

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Take back the variables that are made meanwhile, which must not be used."""
        before = self._variables.copy()
        yield
        self._variables = before

    def node(self, naming: Naming | None) -> NodeRef:
        """Return a node under a new variable."""
        return NodeRef(self.variable("n"), naming)

    def merged(self, *namings: Naming | None) -> Naming | None:
        """Return what names a node that any of some namings may name."""
        if len(set(namings)) == 1:
            return namings[0]
        if None in namings or self.source.naming is None:
            return None
        return tuple(one for one in self.source.naming if any(one in (n or ()) for n in namings))

    def labels(self, types: Sequence[Term]) -> list[str]:
        """Return the labels of the terms that are types."""
        known = [
            term for term in types if isinstance(term, Node) and term in self.graph.schema.types
        ]
        labels = list(dict.fromkeys(term.id.lstrip(":") for term in known))
        if self.graph.schema.subclass_relations or not self.source.labels.keys() >= set(labels):
            raise UntranslatableError("a type is more than one label")
        if self.graph.schema.type_relations[1:]:
            raise UntranslatableError("relationships give types too")
        return labels

    def is_a(self, ref: Ref, types: Sequence[Term]) -> Condition:
        """Return the test that a term is a node of some types."""
        if not isinstance(ref, NodeRef):
            return NEVER
        # Ladybug has no test of a label, and takes one in a subquery for that of the outer node.
        patterns = (f"({ref.variable})-[*0..0]->(:{name(label)})" for label in self.labels(types))
        return any_of(map(exists, patterns))

    def shown(self, ref: Ref) -> str:
        """Return a term as a result shows it: a node's name, or a value as it is held."""
        if isinstance(ref, NodeRef) and ref.naming and [len(one) for one in ref.naming] == [1]:
            held = self.source.properties.get(key := ref.naming[0][0])
            if held and not held.is_list and held.storage != "opaque":
                return f"{ref.variable}.{name(key)}"
        return ref.text if isinstance(ref, ValueRef) else self.text(ref)

    def text(self, ref: Ref) -> str:
        """Return a term's name or text."""
        if ref is None or isinstance(ref, EdgeRef):
            return NULL
        if isinstance(ref, ValueRef):
            if ref.held.storage == "boolean":
                return f"CASE WHEN {ref.text} THEN 'true' WHEN NOT {ref.text} THEN 'false' END"
            if ref.held.storage != "text":
                raise UntranslatableError("the engines have no conversion to text in common")
            return ref.text
        if ref.naming is None:
            raise UntranslatableError("no order of properties gives these nodes their names")
        names = []
        for keys in ref.naming:
            held = [self.source.properties.get(key, SourceProperty("text")) for key in keys]
            if any(one.storage != "text" or one.is_list for one in held):
                raise UntranslatableError("a name is no string")
            parts = [f"{ref.variable}.{name(key)}" for key in keys]
            names += [" + ' ' + ".join(parts), *parts] if parts[1:] else parts
        return f"coalesce({', '.join(names)})" if names[1:] else names[0] if names else NULL

    def value(self, ref: Ref, kind: ValueKind | None) -> Value:
        """Return a term's own value of a kind, or with None its text."""
        if kind is None:
            text = self.text(ref)
            return Value(NULL if text == NULL else f"toLower({text})", None, shown=text)
        if not isinstance(ref, ValueRef) or ref.kind is None:
            return Value(NULL, kind)
        storage, form = ref.held.storage, ref.held.form
        if form is None or FORM_KINDS[form] != ref.kind or storage == "opaque":
            raise UntranslatableError(f"the values of {ref.relation} have no one plain form")
        if kind != ref.kind:
            return Value(NULL, kind)
        if storage == "text" and form != "day":
            raise UntranslatableError("the engines have no conversion from text in common")
        return Value(ref.text, kind, form, "0000-00-00" * (storage == "text"))

    def identity(self, ref: Ref) -> str:
        """Return what is equal for two rows exactly if they stand for one term."""
        if isinstance(ref, ValueRef) and ref.held.storage == "opaque":
            raise UntranslatableError(f"it is not known how {ref.relation} is held")
        return own(ref)

    def may_equal(self, first: ValueRef, second: ValueRef) -> bool:
        """Return whether two values are equal where they are one literal, or else are never one."""
        one, other = first.held, second.held
        self.identity(first), self.identity(second)
        if first.relation == second.relation:
            return True
        if first.kind != second.kind and any(ref.kind and ref.held.form for ref in (first, second)):
            return False
        is_plain = first.kind is None or (one.form == other.form and one.form in ("integer", "day"))
        if first.kind == second.kind and one.storage == other.storage and is_plain:
            return True
        raise UntranslatableError("two properties are held in different ways")

    def is_any(self, ref: Ref, terms: Sequence[Term]) -> Condition:
        """Return the test that a term is one of some."""
        graph = self.graph
        if isinstance(ref, ValueRef):
            literals = (term for term in dict.fromkeys(terms) if isinstance(term, Literal))
            own_ = [one for one in literals if is_value_of(graph, one, ref.relation)]
            return _one_of(self.identity(ref), [_constant(ref.held, one.text) for one in own_])
        nodes = [term for term in terms if isinstance(term, Node) and graph.select([term]).size]
        if ref is None or not nodes:
            return NEVER
        if isinstance(ref, EdgeRef):
            if any(node.id.startswith("_:") for node in nodes):
                raise UntranslatableError("a relationship is named")
            return NEVER
        alone, tests = dict[str, list[str]](), []
        for node in nodes:
            match self._telling(node, nodes):
                case [(key, held, constant)] if not held.is_list:
                    alone.setdefault(f"{ref.variable}.{name(key)}", []).append(constant)
                case found:
                    tests.append(all_of(self._has(ref, *one) for one in found))
        return any_of([*(_one_of(key, constants) for key, constants in alone.items()), *tests])

    def _has(self, node: NodeRef, key: str, held: SourceProperty, constant: str) -> Condition:
        value = f"{node.variable}.{name(key)}"
        return (
            comparison(constant, "IN", value) if held.is_list else comparison(value, "=", constant)
        )

    def _telling(self, node: Node, nodes: Sequence[Node]) -> list[tuple[str, SourceProperty, str]]:
        """Return the properties, with their values, that only a node and some others have."""
        graph, source = self.graph, self.source
        if source.id_key and graph.name(node) == node.id:
            return [(source.id_key, SourceProperty("text"), string(node.id))]
        naming = [key for choice in source.naming or () for key in choice]
        keys = dict.fromkeys([*naming, *(hop.relation for hop in graph.hops(graph.select([node])))])
        usable = (
            key
            for key in keys
            if (held := source.properties.get(key))
            and (held.storage in ("text", "integer", "decimal", "boolean") or held.form == "day")
            and held.storage != "opaque"
        )
        values = telling_values(graph, node, graph.select(nodes), usable)
        found = ((key, source.properties[key], value.text) for key, value in values.items())
        return [(key, held, _constant(held, text)) for key, held, text in found]


def _constant(held: SourceProperty, text: str) -> str:
    if held.storage == "text":
        return string(text)
    if held.storage == "boolean" and text.lower() in ("true", "false"):
        return text.lower()
    if held.storage == "date" and held.form == "day":
        return f"date({string(text)})"
    if held.storage in ("integer", "decimal") and held.form and _NUMERAL.fullmatch(text):
        return text
    raise UntranslatableError("the engines have no constant for a value in common")


def _one_of(value: str, constants: Sequence[str]) -> Condition:
    if len(constants := list(dict.fromkeys(constants))) == 1:
        return comparison(value, "=", constants[0])
    return comparison(value, "IN", f"[{', '.join(constants)}]") if constants else NEVER
