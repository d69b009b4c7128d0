"""Sort: put the members in order, and keep them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.steps.base import BaseStep, Layout, LayoutStep
from hoptrail.plans.steps.tables.expression_step import ExpressionStep
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.expressions import (
    SortKey,
    kind_of,
)


@dataclass(frozen=True, slots=True)
class Sort(ExpressionStep, LayoutStep):
    """Order the answers or rows. A second Sort settles the first one's ties.

    Attributes:
        expression: Members with no value come last, in either direction.
        descending: The largest comes first. Otherwise a member's smallest value counts.
    """

    descending: bool = False

    kind = "sort"

    def lay_out(self, layout: Layout) -> Layout:
        return layout._replace(order=(*layout.order, SortKey(self.expression, self.descending)))

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        way = "from Z to A" if self.descending else "from A to Z"
        if kind := kind_of(graph.schema, self.expression):
            way = words.ranking("largest" if self.descending else "smallest", kind) + " first"
        return f"order them by {forms.expression_words(graph, self.expression)}, {way}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        key = forms.expression_structure(self.expression, canonical_hop)
        return f"sort {'down' if self.descending else 'up'} {key}"

    def to_record(self) -> fields.Record:
        return {
            "expression": forms.write_expression(self.expression),
            "descending": self.descending,
        }

    @staticmethod
    def from_record(record: fields.Record) -> Sort:
        return Sort(forms.read_expression(record["expression"]), bool(record["descending"]))
