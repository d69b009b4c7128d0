"""During: narrow the set to what holds at a date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Comparison, Hop, Path, Quantity
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep
from hoptrail.plans.steps.keep import Keep


@dataclass(frozen=True, slots=True)
class During(FilterStep):
    """Keep the members that hold at a date: begun by it, and not ended before it.

    A member passes a bound if it has no value there at all, or one that passes.

    Attributes:
        begin: Leads to a member's first date. None is not tested.
        end: Leads to a member's last date. None is not tested.
        when: A point or a period.
    """

    begin: Hop | None
    end: Hop | None
    when: Quantity

    kind = "during"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return tuple(hop for hop in (self.begin, self.end) if hop)

    def bounds(self) -> list[Keep]:
        """Return the test of each bound, which applies only to members with a value there."""
        tests: list[tuple[Hop | None, Comparison]] = [(self.begin, "<="), (self.end, ">=")]
        return [Keep((hop,), test, self.when) for hop, test in tests if hop]

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        members = sets[-1]
        for bound in self.bounds():
            dated = Keep(bound.path, "has").apply(graph, [members], plan)
            members = graph.subtract(
                members, graph.subtract(dated, bound.apply(graph, [members], plan))
            )
        return members

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        for bound in reversed(self.bounds()):
            bound.trace(trail, sets, plan, members)
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        verb = "hold during"
        if len(self.hops) == 1:
            verb = "had begun by" if self.begin else "had not ended before"
        by = " and ".join(words.path(graph, (hop,)) for hop in self.hops)
        return f"keep those that {verb} {self.when.text}" + (f" (by {by})" if self.hops else "")

    def structure(self, canonical_hop: paths.HopMap) -> str:
        sides = ((hop,) if hop else () for hop in (self.begin, self.end))
        return "during " + " ".join(words.arrows(side, canonical_hop) for side in sides)

    def masked(self) -> During:
        return replace(self, when=replace(self.when, text="Y"))

    def to_record(self) -> fields.Record:
        sides = {"begin": self.begin, "end": self.end}
        record = {key: fields.write_hop(hop) for key, hop in sides.items() if hop}
        return record | {"when": fields.write_quantity(self.when)}

    @staticmethod
    def from_record(record: fields.Record) -> During:
        begin, end = (fields.read_hop(record[k]) if k in record else None for k in ("begin", "end"))
        return During(begin, end, fields.read_quantity(record["when"]))
