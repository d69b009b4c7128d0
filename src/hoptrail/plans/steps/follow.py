"""Follow: move the set along a relation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, SetStep
from hoptrail.plans.steps.start import Start


@dataclass(frozen=True, slots=True)
class Follow(SetStep):
    """Take a hop from every member.

    Attributes:
        hop: The relation and its direction.
        exclude: The number, from 0, of an earlier step whose set is dropped from the result. The
            exclusion mode sets it; it is not a choice of the policy.
    """

    hop: Hop
    exclude: int | None = None

    kind = "follow"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return (self.hop,)

    @property
    def prefetch_hop(self) -> Hop:
        return self.hop

    def canonical(self, canonical_hop: paths.HopMap) -> Follow:
        return Follow(canonical_hop(self.hop))

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        reached = graph.follow(sets[-1], self.hop)
        return reached if self.exclude is None else graph.subtract(reached, sets[self.exclude])

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        return trail.add_hop(sets[-1], self.hop, members)

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        line = f"follow {words.path(graph, self.hops)}"
        if self.exclude is None:
            return line
        if isinstance(earlier := plan[self.exclude], Start):
            return f"{line}, except {earlier.set_words(graph)}"
        return f"{line}, except the results of step {self.exclude + 1}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"follow {words.arrows(self.hops, canonical_hop)}"

    def masked(self) -> Follow:
        return Follow(self.hop)

    def to_record(self) -> fields.Record:
        record = fields.write_hop(self.hop)
        return record if self.exclude is None else record | {"exclude": self.exclude}

    @staticmethod
    def from_record(record: fields.Record) -> Follow:
        return Follow(fields.read_hop(record), record.get("exclude"))
