"""KeepIf: narrow the set by comparing two expressions."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path, Quantity, Term
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep
from hoptrail.plans.steps.running import grouping_of
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.expressions import (
    Expression,
    hops_of,
    kind_of,
    terms_of,
)
from hoptrail.plans.tables.tracing import trace_expression
from hoptrail.plans.tables.values import Calculation, rounded

ValueTest = typing.Literal["=", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True, slots=True)
class KeepIf(FilterStep):
    """Keep the members for which two values compare. Keep is the simpler form for a side path.

    A member passes only if both sides have a value, of one kind, which is not text.

    Attributes:
        left: Of several ends the largest counts; for `<` and `<=`, the smallest.
        test: Against a period, it is read as `Quantity` says.
        right: Of several ends the largest counts; for `>` and `>=`, the smallest.
    """

    left: Expression
    test: ValueTest
    right: Expression

    kind = "keep if"

    @property
    def hops(self) -> Path:
        return hops_of(self.left, self.right)

    @property
    def named_terms(self) -> tuple[Term, ...]:
        return terms_of(self.left, self.right)

    def canonical(self, canonical_hop: paths.HopMap) -> KeepIf:
        left, right = (
            forms.canonical_expression(x, canonical_hop) for x in (self.left, self.right)
        )
        return KeepIf(left, self.test, right)

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        kind, calculation = kind_of(graph.schema, self.left), Calculation.after(graph, sets, plan)
        if kind is None or kind != kind_of(graph.schema, self.right):
            return calculation.kept(np.arange(0))
        left = rounded(calculation.cells(self.left, self.test not in ("<", "<=")).values)
        right = rounded(calculation.cells(self.right, self.test not in (">", ">=")).values)
        below, above = left < right, left > right
        if isinstance(self.right, Quantity) and self.right.high > self.right.low:
            above = calculation.cells(self.left, self.test != "<=").values >= self.right.high
        tests = {"<": below, ">": above, "<=": ~above, ">=": ~below, "!=": below | above}
        passing = tests.get(self.test, ~(below | above)) & ~np.isnan(left + right)
        return calculation.kept(passing.nonzero()[0])

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        for side in (self.right, self.left):
            trace_expression(trail, side, members, sets[-1], grouping_of(sets, plan))
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        left, right = (forms.expression_words(graph, side) for side in (self.left, self.right))
        test = {"=": "is", "!=": "is not"}.get(self.test) or "is " + words.ranking(
            self.test, kind_of(graph.schema, self.left) or "number"
        )
        article = "" if isinstance(self.right, Quantity) or right.startswith("(") else "the "
        return f"keep those whose {left} {test} {article}{right}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        left, right = (
            forms.expression_structure(x, canonical_hop) for x in (self.left, self.right)
        )
        return f"keep {left} {self.test} {right}"

    def masked(self) -> KeepIf:
        left, right = map(forms.masked_expression, (self.left, self.right))
        return KeepIf(left, self.test, right)

    def to_record(self) -> fields.Record:
        left, right = map(forms.write_expression, (self.left, self.right))
        return {"left": left, "test": self.test, "right": right}

    @staticmethod
    def from_record(record: fields.Record) -> KeepIf:
        left, right = forms.read_expression(record["left"]), forms.read_expression(record["right"])
        return KeepIf(left, fields.one_of(ValueTest, record["test"]), right)
