"""Stop: end a plan with its set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.plans.parts import fields, paths
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, EndStep, Result
from hoptrail.plans.steps.running import layout_of


@dataclass(frozen=True, slots=True)
class Stop(EndStep):
    """End with the set as the answer, in the order and with the columns that were asked for."""

    kind = "stop"
    hops = ()
    named_terms = ()

    def finish(self, graph: Graph, sets: tuple[Handle, ...], plan: Sequence[BaseStep]) -> Result:
        return Result(sets, sets[-1], layout=layout_of(sets, plan))

    def trace(self, trail: Trail, result: Result, members: Handle) -> Handle:
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        return ""

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return "stop"

    def masked(self) -> Stop:
        return self

    def to_record(self) -> fields.Record:
        return {}

    @staticmethod
    def from_record(record: fields.Record) -> Stop:
        return Stop()
