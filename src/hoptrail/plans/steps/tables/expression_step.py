"""What the steps that hold one expression share."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Path, Term
from hoptrail.plans.parts import paths
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep
from hoptrail.plans.steps.running import grouping_of
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.expressions import (
    Expression,
    hops_of,
    terms_of,
)
from hoptrail.plans.tables.tracing import trace_expression


@dataclass(frozen=True, slots=True)
class ExpressionStep(BaseStep):
    """A step whose first field is an expression."""

    expression: Expression

    @property
    def hops(self) -> Path:
        return hops_of(self.expression)

    @property
    def named_terms(self) -> tuple[Term, ...]:
        return terms_of(self.expression)

    def canonical(self, canonical_hop: paths.HopMap) -> typing.Self:
        return replace(self, expression=forms.canonical_expression(self.expression, canonical_hop))

    def masked(self) -> typing.Self:
        return replace(self, expression=forms.masked_expression(self.expression))

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        trace_expression(trail, self.expression, members, sets[-1], grouping_of(sets, plan))
        return members
