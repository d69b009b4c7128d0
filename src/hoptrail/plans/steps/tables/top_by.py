"""TopBy: narrow the set to some places of an expression's order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.steps.base import BaseStep, FilterStep
from hoptrail.plans.steps.tables.expression_step import ExpressionStep
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.expressions import (
    SortKey,
    kind_of,
)
from hoptrail.plans.tables.values import Calculation


@dataclass(frozen=True, slots=True)
class TopBy(ExpressionStep, FilterStep):
    """Keep the members in some places, and all that tie with them. Top is the simpler form.

    Attributes:
        expression: A member with no value has no place.
        descending: The largest comes first. Otherwise a member's smallest value counts.
        first: The first place to keep, counted from 1.
        last: The last place to keep.
    """

    descending: bool = True
    first: int = 1
    last: int = 1

    kind = "top by"

    @property
    def sort_key(self) -> SortKey:
        return SortKey(self.expression, self.descending)

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        calculation = Calculation.after(graph, sets, plan)
        keys = calculation.sort_values(self.expression, self.descending)
        places = np.sort(keys[np.isfinite(keys)])[self.first - 1 : self.last]
        passing = (keys >= places.min(initial=np.inf)) & (keys <= places.max(initial=-np.inf))
        return calculation.kept(passing.nonzero()[0])

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        best = "alphabetically last" if self.descending else "alphabetically first"
        if kind := kind_of(graph.schema, self.expression):
            best = words.ranking("largest" if self.descending else "smallest", kind)
        key = f"{best} {forms.expression_words(graph, self.expression)}"
        return words.places(self.first, self.last, key)

    def structure(self, canonical_hop: paths.HopMap) -> str:
        key = forms.expression_structure(self.expression, canonical_hop)
        return f"{'top' if self.descending else 'bottom'} {key}"

    def to_record(self) -> fields.Record:
        places = {"descending": self.descending, "first": self.first, "last": self.last}
        return {"expression": forms.write_expression(self.expression)} | places

    @staticmethod
    def from_record(record: fields.Record) -> TopBy:
        expression, descending = forms.read_expression(record["expression"]), record["descending"]
        return TopBy(expression, bool(descending), int(record["first"]), int(record["last"]))
