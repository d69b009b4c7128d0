"""How terms, hops, quantities and groups are spelled in SPARQL, for a graph's export."""

import math
import re
from collections.abc import Sequence

from hoptrail.graph.iris import (
    XSD,
    exact_literal,
    node_iri,
    parsed_iri,
    quote_text,
    relation_iri,
    typed_literal,
)
from hoptrail.graph.literals.durations import DURATION_TYPES
from hoptrail.graph.literals.long_numbers import exact_value
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Comparison, Hop, Literal, Node, Quantity, Term, ValueKind
from hoptrail.plans.queries.sparql.prefixes import KNOWN_PREFIXES

TEXT_FUNCTIONS = {"contains": "CONTAINS", "starts with": "STRSTARTS", "ends with": "STRENDS"}

_SPLIT = re.compile(r"(.*[/#:])([A-Za-z_][A-Za-z0-9_-]*)")
_WORD = re.compile(r"(?<![A-Za-z.])[A-Za-z]+")


class Notation:
    """Spells the parts of one query, and remembers the prefixes that they need."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._prefixes: dict[str, str] = {}

    def prologue(self) -> list[str]:
        """Return the declarations of the prefixes used so far."""
        return [f"PREFIX {name}: <{namespace}>" for namespace, name in self._prefixes.items()]

    def iri(self, iri: str) -> str:
        """Return a prefixed name where every parser accepts one, or else the full IRI."""
        parts = _SPLIT.fullmatch(iri)
        if parts is None:
            return f"<{iri}>"
        namespace, local = parts.groups()
        if namespace not in self._prefixes:
            known = (name for name, other in KNOWN_PREFIXES.items() if other == namespace)
            name = next(known, ["ns", *_WORD.findall(namespace)][-1].lower())
            taken = name in self._prefixes.values()
            self._prefixes[namespace] = f"{name}_{len(self._prefixes)}" if taken else name
        return f"{self._prefixes[namespace]}:{local}"

    def term(self, term: Term) -> str:
        """Return a node or a literal."""
        if isinstance(term, Node):
            return self.iri(node_iri(self._schema, term.id))
        if term.language:
            return f"{quote_text(term.text)}@{term.language}"
        return quote_text(term.text) + (f"^^{self.iri(term.datatype)}" if term.datatype else "")

    def hop(self, hop: Hop) -> str:
        """Return the property path of a forward or two-way hop. The writer reverses the rest."""
        return self._once(hop) + ("+" if hop.repeat else "")

    def hop_to_values(self, hop: Hop) -> str:
        """Return a property path to the typed values of the literals that the hop leads to."""
        relation = self._schema.relations.get(hop.relation)
        if relation is None or relation.native:
            return self.hop(hop)
        parsed = self.iri(parsed_iri(self._schema, hop.relation))
        return f"{self._once(hop)}*/{parsed}" if hop.repeat else parsed

    def typing(self) -> str:
        """Return the property path from a node to its types and the broader ones."""
        own, broader = self._schema.type_relations, self._schema.subclass_relations
        return self._any(own) + (f"/{self._any(broader)}*" if broader else "")

    def value(self, kind: ValueKind, value: float) -> str:
        """Return a number, date, time or duration."""
        if kind == "number":
            whole = float(value).is_integer() and abs(value) < 2**53
            return str(int(value)) if whole else repr(float(value))
        typed = typed_literal(kind, value)
        return self.term(Literal(typed.value, typed.datatype.value))

    def point(self, quantity: Quantity) -> str:
        """Return a quantity's start; in full, if it is a number and the graph has long ones."""
        beyond_doubles = quantity.kind == "number" and 2**53 <= abs(quantity.low) < math.inf
        if (quantity.digits or beyond_doubles) and self._schema.long_numbers:
            return exact_literal(exact_value(quantity)).value
        return self.value(quantity.kind, quantity.low)

    def addend(self, variable: str, hop: Hop) -> str:
        """Return an expression that adds up as a double, since long decimals would overflow."""
        relation = self._schema.relations.get(hop.relation)
        if relation is None or not relation.long_numbers:
            return variable
        return self.double(variable)

    def double(self, expression: str) -> str:
        """Return an expression cast to a double."""
        return f"{self.iri(XSD + 'double')}({expression})"

    def comparison(self, variable: str, test: Comparison, quantity: Quantity) -> str:
        """Return an expression that compares a variable with a point or a period."""
        low = self.point(quantity)
        if quantity.high == quantity.low or test in ("<", ">="):
            return f"{variable} {test} {low}"
        high = self.value(quantity.kind, quantity.high)
        if test == "=":
            return f"{variable} >= {low} && {variable} < {high}"
        return f"{variable} {'<' if test == '<=' else '>='} {high}"

    def of_kind(self, variable: str, kind: ValueKind) -> str:
        """Return an expression that holds for the values of a kind."""
        if kind == "number":
            return f"isNumeric({variable})"
        if kind == "duration":
            types = ", ".join(self.iri(XSD + name) for name in DURATION_TYPES)
            return f"DATATYPE({variable}) IN ({types})"
        return f"DATATYPE({variable}) = {self.iri(typed_literal(kind, 0).datatype.value)}"

    def among(self, variable: str, terms: Sequence[Term], negated: bool = False) -> str:
        """Return an expression that holds for the very terms, not for others of equal value."""
        spelled = [self.term(term) for term in terms]
        if not all(isinstance(term, Node) for term in terms):
            tests = [f"{'!' * negated}sameTerm({variable}, {term})" for term in spelled]
            return (" && " if negated else " || ").join(tests)
        if len(spelled) == 1:
            return f"{variable} {'!=' if negated else '='} {spelled[0]}"
        return f"{variable} {'NOT IN' if negated else 'IN'} ({', '.join(spelled)})"

    def _once(self, hop: Hop) -> str:
        relation = self._any([hop.relation])
        return f"({relation}|^{relation})" if hop.direction == "both" else relation

    def _any(self, relations: Sequence[str]) -> str:
        spelled = "|".join(self.iri(relation_iri(self._schema, relation)) for relation in relations)
        return f"({spelled})" if len(relations) > 1 else spelled


Lines = list[str]


def block(head: str, body: Lines, tail: str = "") -> Lines:
    """Return an indented group, with what goes before and after its braces."""
    return [f"{head} {{", *(f"  {line}" for line in body), f"}} {tail}".rstrip()]


def subquery(projection: str, body: Lines, modifiers: str = "") -> Lines:
    """Return a SELECT inside a group."""
    return block(f"{{ SELECT {projection} WHERE", body, f"{modifiers} }}".lstrip())


def inline(lines: Lines) -> str:
    """Return a group on one line."""
    return "{ " + " ".join(line.strip() for line in lines) + " }"


def optional(body: Lines) -> Lines:
    """Return an OPTIONAL group: on one line if it is short."""
    line = f"OPTIONAL {inline(body)}"
    return [line] if len(line) <= 90 else block("OPTIONAL", body)


def union(bodies: Sequence[Lines]) -> Lines:
    """Return the UNION of some groups."""
    lines: Lines = []
    for body in bodies:
        lines += ["} UNION {" if lines else "{", *(f"  {line}" for line in body)]
    return [*lines, "}"]


def filters(tests: Sequence[str]) -> Lines:
    """Return a FILTER for each of some tests."""
    return [f"FILTER({test})" for test in tests]
