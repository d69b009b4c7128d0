"""Everything: show all that is known of the members."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path
from hoptrail.plans.parts import fields, paths
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, Layout, LayoutStep
from hoptrail.plans.tables.expressions import (
    Ends,
)


@dataclass(frozen=True, slots=True)
class Everything(LayoutStep):
    """Show the ends of many hops. A plan with this step has no Column.

    Attributes:
        shown: The hops that lead from such members.
        wide: Each member has a row, with a column for itself and one for each hop. Otherwise each
            fact has a row, of the member, the relation's words and the end. That suits relations
            with several ends, whose columns would multiply the rows.
    """

    shown: Path
    wide: bool = True

    kind = "everything"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return self.shown

    def lay_out(self, layout: Layout) -> Layout:
        if self.wide or not self.shown:
            return layout._replace(columns=(Ends(), *(Ends((hop,)) for hop in self.shown)))
        return layout._replace(facts=self.shown)

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        for hop in reversed(self.shown):
            trail.add_hop(members, hop, trail.graph.follow(members, hop))
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        return "show everything that is known of them"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return "everything"

    def masked(self) -> Everything:
        return self

    def to_record(self) -> fields.Record:
        return {"shown": fields.write_path(self.shown), "wide": self.wide}

    @staticmethod
    def from_record(record: fields.Record) -> Everything:
        return Everything(tuple(map(fields.read_hop, record["shown"])), bool(record["wide"]))
