"""Reduce: end a plan with one value."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, EndStep, Result

Reduction = typing.Literal["count", "exists", "sum", "average", "minimum", "maximum"]


@dataclass(frozen=True, slots=True)
class Reduce(EndStep):
    """End with one value.

    Attributes:
        reduction: `sum` and `average` take the numbers at the path's end, so that equal values of
            different subjects each count: over nothing, the sum is 0 and the average has no answer.
            Durations are added as seconds.
            `minimum` and `maximum` give the literals, as spelled, that hold the extreme value of
            the last relation's kind.
        path: Leads from the members to the values. Empty for `count` and `exists`, and only then.
    """

    reduction: Reduction
    path: Path = ()

    kind = "reduce"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return self.path

    def finish(self, graph: Graph, sets: tuple[Handle, ...], plan: Sequence[BaseStep]) -> Result:
        match self.reduction:
            case "count":
                return Result(sets, value=sets[-1].size)
            case "exists":
                return Result(sets, value=sets[-1].size > 0)
            case "sum" | "average":
                total, count = graph.total(sets[-1], self.path)
                if self.reduction == "average" and not count:
                    return Result(sets, graph.select(()))
                value = total / count if self.reduction == "average" else total
                return Result(sets, value=int(value) if value.is_integer() else value)
            case "minimum" | "maximum":
                ends = paths.walk(graph, sets[-1], self.path)
                kind = paths.path_kind(graph, self.path)
                best = graph.extreme(ends, kind, self.reduction == "maximum")
                return Result(sets, graph.compare(ends, "=", best) if best else graph.select(()))

    def trace(self, trail: Trail, result: Result, members: Handle) -> Handle:
        if not self.path:
            return members
        graph, values = trail.graph, result.members
        if values is None:
            kind = graph.schema.summed_kind(self.path[-1])
            values = paths.values_of_kind(graph, paths.walk(graph, members, self.path), kind)
        return trail.add_path(members, self.path, values)

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        path, kind = words.path(graph, self.path), paths.path_kind(graph, self.path)
        unit = ", in seconds" if kind == "duration" else ""
        match self.reduction:
            case "count":
                return "count them"
            case "exists":
                return "say whether there are any"
            case "sum":
                return f"add up their {path}{unit}"
            case "average":
                return f"average their {path}{unit}"
            case "minimum" | "maximum":
                meaning = "largest" if self.reduction == "maximum" else "smallest"
                return f"take their {words.ranking(meaning, kind)} {path}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return self.reduction + (f" {words.arrows(self.path, canonical_hop)}" if self.path else "")

    def masked(self) -> Reduce:
        return self

    def to_record(self) -> fields.Record:
        record: fields.Record = {"reduction": self.reduction}
        return record | {"path": fields.write_path(self.path)} if self.path else record

    @staticmethod
    def from_record(record: fields.Record) -> Reduce:
        return Reduce(fields.one_of(Reduction, record["reduction"]), fields.read_path(record))
