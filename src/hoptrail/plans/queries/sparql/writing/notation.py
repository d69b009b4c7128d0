"""How terms, hops and quantities are spelled in SPARQL, for a graph's export."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.graph.iris import XSD, node_iri, parsed_iri, quote_text, relation_iri, typed_literal
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Comparison, Hop, Literal, Node, Quantity, Term, ValueKind

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
KNOWN_PREFIXES = {"xsd": XSD, "rdf": RDF, "rdfs": RDFS, "owl": "http://www.w3.org/2002/07/owl#"}

_SPLIT = re.compile(r"(.*[/#:])([A-Za-z_][A-Za-z0-9_-]*)")
_WORD = re.compile(r"(?<![A-Za-z.])[A-Za-z]+")


class Notation:
    """Spells the parts of one query, and remembers the prefixes that they need."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._prefixes: dict[str, str] = {}

    def prologue(self) -> list[str]:
        """The declarations of the prefixes used so far."""
        return [f"PREFIX {name}: <{namespace}>" for namespace, name in self._prefixes.items()]

    def iri(self, iri: str) -> str:
        """A prefixed name where every parser accepts one, or else the full IRI."""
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
        """A node or a literal."""
        if isinstance(term, Node):
            return self.iri(node_iri(self._schema, term.id))
        if term.language:
            return f"{quote_text(term.text)}@{term.language}"
        return quote_text(term.text) + (f"^^{self.iri(term.datatype)}" if term.datatype else "")

    def hop(self, hop: Hop) -> str:
        """A property path."""
        return self._once(hop) + ("+" if hop.repeat else "")

    def hop_to_values(self, hop: Hop) -> str:
        """A property path to the typed values of the literals that the hop leads to."""
        relation = self._schema.relations.get(hop.relation)
        if relation is None or relation.native or hop.direction == "backward":
            return self.hop(hop)
        parsed = self.iri(parsed_iri(self._schema, hop.relation))
        return f"{self._once(hop)}*/{parsed}" if hop.repeat else parsed

    def typing(self) -> str:
        """The property path from a node to its types and the broader ones."""
        own, broader = self._schema.type_relations, self._schema.subclass_relations
        return self._any(own) + (f"/{self._any(broader)}*" if broader else "")

    def value(self, kind: ValueKind, value: float) -> str:
        """A number, date or time."""
        if kind == "number":
            whole = float(value).is_integer() and abs(value) < 2**53
            return str(int(value)) if whole else repr(float(value))
        typed = typed_literal(kind, value)
        return self.term(Literal(typed.value, typed.datatype.value))

    def comparison(self, variable: str, test: Comparison, quantity: Quantity) -> str:
        """An expression that compares a variable with a point or a period."""
        low = self.value(quantity.kind, quantity.low)
        if quantity.high == quantity.low or test in ("<", ">="):
            return f"{variable} {test} {low}"
        high = self.value(quantity.kind, quantity.high)
        if test == "=":
            return f"{variable} >= {low} && {variable} < {high}"
        return f"{variable} {'<' if test == '<=' else '>='} {high}"

    def of_kind(self, variable: str, kind: ValueKind) -> str:
        """An expression that holds for the values of a kind."""
        if kind == "number":
            return f"isNumeric({variable})"
        return f"DATATYPE({variable}) = {self.iri(typed_literal(kind, 0).datatype.value)}"

    def among(self, variable: str, terms: Sequence[Term], negated: bool = False) -> str:
        """An expression that holds for the very terms, not for others of equal value."""
        spelled = [self.term(term) for term in terms]
        if not all(isinstance(term, Node) for term in terms):
            tests = [f"{'!' * negated}sameTerm({variable}, {term})" for term in spelled]
            return (" && " if negated else " || ").join(tests)
        if len(spelled) == 1:
            return f"{variable} {'!=' if negated else '='} {spelled[0]}"
        return f"{variable} {'NOT IN' if negated else 'IN'} ({', '.join(spelled)})"

    def _relation(self, relation: str) -> str:
        return self.iri(relation_iri(self._schema, relation))

    def _once(self, hop: Hop) -> str:
        relation = self._relation(hop.relation)
        if hop.direction == "both":
            return f"({relation}|^{relation})"
        if hop.direction == "backward":
            return f"(^{relation})" if hop.repeat else f"^{relation}"
        return relation

    def _any(self, relations: Sequence[str]) -> str:
        spelled = "|".join(self._relation(relation) for relation in relations)
        return f"({spelled})" if len(relations) > 1 else spelled
