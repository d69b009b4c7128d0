"""Either: take back the members that meet another condition."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path, Term
from hoptrail.plans.parts import fields, paths
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep

if typing.TYPE_CHECKING:
    from hoptrail.plans.steps import Condition


@dataclass(frozen=True, slots=True)
class Either(FilterStep):
    """Add the members that the condition before it dropped, and that meet this one.

    It follows a filter, or another Either: `Keep(a), Either(b), Either(c)` keeps "a, b or c".

    Attributes:
        condition: It is applied to the set that the first of those conditions was applied to.
    """

    condition: Condition

    kind = "either"

    @property
    def hops(self) -> Path:
        return self.condition.hops

    @property
    def named_terms(self) -> tuple[Term, ...]:
        return self.condition.named_terms

    @staticmethod
    def first_condition(plan: Sequence[BaseStep]) -> int:
        """Return the number, from 0, of the filter that an Either after these steps adds to."""
        return max(number for number, step in enumerate(plan) if not isinstance(step, Either))

    def canonical(self, canonical_hop: paths.HopMap) -> Either:
        return Either(self.condition.canonical(canonical_hop))

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        first = self.first_condition(plan)
        return graph.union(sets[-1], self.condition.apply(graph, sets[:first], plan[:first]))

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        first = self.first_condition(plan)
        if (added := trail.graph.subtract(members, sets[-1])).size:
            self.condition.trace(trail, sets[:first], plan[:first], added)
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        return "or " + self.condition.words(graph, plan).removeprefix("keep ")

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"or {self.condition.structure(canonical_hop)}"

    def masked(self) -> Either:
        return Either(self.condition.masked())

    def to_record(self) -> fields.Record:
        return fields.write_steps([self.condition])

    @staticmethod
    def from_record(record: fields.Record) -> Either:
        (condition,) = record[fields.STEPS]
        if condition.kind not in ("keep", "keep if", "match", "during"):
            raise ValueError(f"expected a condition after 'either', found {condition.kind!r}")
        return Either(condition)
