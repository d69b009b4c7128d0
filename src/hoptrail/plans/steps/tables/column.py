"""Column: show an expression for each member."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph
from hoptrail.plans.parts import fields, paths
from hoptrail.plans.steps.base import BaseStep, Layout, LayoutStep
from hoptrail.plans.steps.tables.expression_step import ExpressionStep
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.expressions import (
    Ends,
)


@dataclass(frozen=True, slots=True)
class Column(ExpressionStep, LayoutStep):
    """Add a column to the table.

    A table of groups whose columns only add up their members begins with the groups' own keys.

    Attributes:
        expression: `Ends` has no kind here: every end is shown, each in a row of its own.
    """

    kind = "column"

    def lay_out(self, layout: Layout) -> Layout:
        return layout._replace(columns=(*layout.columns, self.expression))

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        if self.expression == Ends():
            return "show each of them"
        return f"show the {forms.expression_words(graph, self.expression)}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"column {forms.expression_structure(self.expression, canonical_hop)}"

    def to_record(self) -> fields.Record:
        return {"expression": forms.write_expression(self.expression)}

    @staticmethod
    def from_record(record: fields.Record) -> Column:
        return Column(forms.read_expression(record["expression"]))
