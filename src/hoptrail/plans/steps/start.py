"""Start: a plan's first set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Literal, Term
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, SetStep


@dataclass(frozen=True, slots=True)
class Start(SetStep):
    """Begin with some terms, or with all nodes of some types.

    Attributes:
        terms: Entities or values; with `instances`, types.
        instances: Begin with the nodes of those types and of their subtypes.
    """

    terms: tuple[Term, ...]
    instances: bool = False

    kind = "start"
    hops = ()

    @property
    def named_terms(self) -> tuple[Term, ...]:
        return self.terms

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        named = graph.select(self.terms)
        return paths.instances_of(graph, named) if self.instances else named

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        if self.instances:
            trail.add_types(members, trail.graph.select(self.terms))
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        return f"start at {self.set_words(graph)}"

    def set_words(self, graph: Graph) -> str:
        """Return the words for the set itself, such as "Heat" or "every Town"."""
        return ("every " if self.instances else "") + words.terms(graph, self.terms)

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return "start type" if self.instances else "start"

    def masked(self) -> Start:
        return Start((Literal("X"),), self.instances)

    def to_record(self) -> fields.Record:
        return {"types" if self.instances else "terms": fields.write_terms(self.terms)}

    @staticmethod
    def from_record(record: fields.Record) -> Start:
        instances = "types" in record
        return Start(fields.read_terms(record["types" if instances else "terms"]), instances)
