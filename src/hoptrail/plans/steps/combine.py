"""Combine: join the set with the set of another plan."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path, Term
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, SetStep
from hoptrail.plans.steps.running import run_steps, trace_steps

if typing.TYPE_CHECKING:
    from hoptrail.plans.steps import Plan

SetOperation = typing.Literal["and", "or", "all but"]

_WORDS: dict[SetOperation, str] = {
    "and": "keep those that are also among {}",
    "or": "add {}",
    "all but": "take all of {} but these",
}


@dataclass(frozen=True, slots=True)
class Combine(SetStep):
    """Make one set of two.

    Attributes:
        operation: "and" keeps the members of both, and "or" those of either. "all but" gives the
            members of the other set that the current one lacks.
        other: The steps that make the other set, from a Start. They do not end, and have no Sort
            or Column.
    """

    operation: SetOperation
    other: Plan

    kind = "combine"

    @property
    def hops(self) -> Path:
        return tuple(hop for step in self.other for hop in step.hops)

    @property
    def named_terms(self) -> tuple[Term, ...]:
        return tuple(term for step in reversed(self.other) for term in step.named_terms)

    def canonical(self, canonical_hop: paths.HopMap) -> Combine:
        return Combine(self.operation, tuple(step.canonical(canonical_hop) for step in self.other))

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        operations = {"and": graph.intersect, "or": graph.union, "all but": graph.subtract}
        return operations[self.operation](run_steps(graph, self.other)[-1], sets[-1])

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        theirs = run_steps(trail.graph, self.other)
        trace_steps(trail, self.other, theirs, trail.graph.intersect(members, theirs[-1]))
        return trail.graph.intersect(members, sets[-1])

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        return _WORDS[self.operation].format(words.other_plan(graph, self.other))

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"{self.operation} {words.other_structure(self.other, canonical_hop)}"

    def masked(self) -> Combine:
        return Combine(self.operation, tuple(step.masked() for step in self.other))

    def to_record(self) -> fields.Record:
        return {"operation": self.operation} | fields.write_steps(self.other)

    @staticmethod
    def from_record(record: fields.Record) -> Combine:
        return Combine(fields.one_of(SetOperation, record["operation"]), record[fields.STEPS])
