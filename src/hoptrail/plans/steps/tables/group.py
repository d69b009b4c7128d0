"""Group: move to the members' keys, and remember which members led to each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, Grouping, SetStep
from hoptrail.plans.tables.expressions import (
    DateUnit,
    GroupKey,
)
from hoptrail.plans.tables.joins import group_pairs
from hoptrail.plans.tables.tracing import members_of_groups


@dataclass(frozen=True, slots=True)
class Group(SetStep):
    """Move along a side path, as Follow does. Aggregates over "group" then take its members.

    That holds until the set moves again. A member with no key is in no group.

    Attributes:
        path: Leads from a member to its keys.
        unit: Group by this part of a date. The earliest date of each group stands for it in the
            set, so only KeepIf, TopBy, Sort, Column and a count may come after.
    """

    path: Path
    unit: DateUnit | None = None

    kind = "group"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return self.path

    @property
    def group_key(self) -> GroupKey:
        return GroupKey(self.path, self.unit)

    @property
    def prefetch_hop(self) -> Hop | None:
        return next(iter(self.path), None)

    def canonical(self, canonical_hop: paths.HopMap) -> Group:
        return Group(tuple(map(canonical_hop, self.path)), self.unit)

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        if self.unit:
            return group_pairs(graph, graph.listed(sets[-1]), self.group_key).ends
        return paths.walk(graph, sets[-1], self.path)

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        grouped = members_of_groups(trail, Grouping(self.group_key, sets[-1]), members)
        keys = paths.walk(trail.graph, grouped, self.path) if self.unit else members
        return trail.add_path(grouped, self.path, keys)

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        unit = f"the {self.unit} of " if self.unit else ""
        return f"group them by {unit}{words.path(graph, self.path)}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"group {self.unit or 'by'} {words.arrows(self.path, canonical_hop)}"

    def masked(self) -> Group:
        return self

    def to_record(self) -> fields.Record:
        return {"path": fields.write_path(self.path)} | ({"unit": self.unit} if self.unit else {})

    @staticmethod
    def from_record(record: fields.Record) -> Group:
        unit = fields.one_of(DateUnit, record["unit"]) if "unit" in record else None
        return Group(fields.read_path(record), unit)
