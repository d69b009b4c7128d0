"""Decide which relations, hops and terms of a graph a synthetic question can be about."""

from __future__ import annotations

from hoptrail.english.stock.patterns import IDENTIFIER
from hoptrail.english.words import SYMMETRIC_RELATION
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.plans.legal.grammar import Grammar

_MAX_NAME_LENGTH, _MAX_NAMESAKES = 60, 4
_MAX_TYPES = 30


def is_askable(relation: Relation) -> bool:
    """Return whether a relation is neither hidden nor a source of names."""
    return not (relation.label or relation.hidden)


def fact_relations(schema: Schema) -> list[Relation]:
    """Return the askable relations, apart from those that give types and subclasses."""
    structural = (*schema.type_relations, *schema.subclass_relations)
    return [r for r in schema.relations.values() if is_askable(r) and r.id not in structural]


def identifier_relations(schema: Schema) -> frozenset[str]:
    """Return the relations that only identify, by their words or as a table's key."""
    tables = schema.mapping.tables if schema.mapping else ()
    keys = {table.relations.get(table.key[0]) for table in tables if len(table.key) == 1}
    relations = schema.relations.values()
    worded = (r.id for r in relations if IDENTIFIER.search(r.words.lower()))
    return frozenset((*worded, *(r.id for r in relations if r.id in keys and r.literal > 0.5)))


def name_relations(schema: Schema) -> dict[str, bool]:
    """Return the relation of each column that names a table's rows, and whether it does alone."""
    tables = schema.mapping.tables if schema.mapping else ()
    named = ((table, heading) for table in tables for heading in table.name_columns)
    return {t.relations[c]: len(t.name_columns) == 1 for t, c in named if c in t.relations}


def is_symmetric(graph: Graph, hop: Hop) -> bool:
    """Return whether a hop's relation is marked as symmetric, or its words say that it is."""
    relation = graph.schema.relations[hop.relation]
    return relation.symmetric or bool(SYMMETRIC_RELATION.search(relation.words.lower()))


def leads_to_mediator(grammar: Grammar, hop: Hop) -> bool:
    """Return whether a hop leads to nodes with neither name nor type, which questions skip."""
    return grammar.unnamed(hop) > 0.5 and grammar.target_type(hop) is None


def namesakes(graph: Graph, term: Term | None) -> tuple[Term, ...]:
    """Return what a term's name would stand for in a question; nothing if it has no usable one."""
    name = (term and graph.name(term)) or ""
    if not 1 < len(name) <= _MAX_NAME_LENGTH or not name.isprintable():
        return ()
    terms = tuple(other for other in graph.names.exact(name) if type(other) is type(term))
    return terms if term in terms and len(terms) <= _MAX_NAMESAKES else ()


def named_objects(graph: Graph, subjects: Handle, relation: str, limit: int = 4) -> list[Node]:
    """Return the named nodes among the first `limit` that a relation leads to."""
    found = graph.members(graph.follow(subjects, Hop(relation)), limit).items
    return [node for node in found if isinstance(node, Node) and graph.name(node)]


def named_types(graph: Graph, members: Handle) -> list[Node]:
    """Return the named and visible types that some of the members have."""
    schema = graph.schema
    found = (named_objects(graph, members, id, _MAX_TYPES) for id in schema.type_relations)
    return [node for types in found for node in types if node not in schema.hidden_types]
