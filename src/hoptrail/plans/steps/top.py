"""Top: narrow the set to some places of an order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.english.meanings import plan_phrase
from hoptrail.graph.protocol import Graph, Handle, Order
from hoptrail.graph.terms import Hop, Measure, Path, ValueKind
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep
from hoptrail.plans.tables.expressions import Aggregate, Ends, SortKey


@dataclass(frozen=True, slots=True)
class Top(FilterStep):
    """Keep the members in some places of an order, and all that tie with them.

    Attributes:
        order: Gives each member its key.
        first: The first place to keep, counted from 1.
        last: The last place to keep.
    """

    order: Order
    first: int = 1
    last: int = 1

    kind = "top"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return self.order.path

    @property
    def prefetch_hop(self) -> Hop | None:
        return next(iter(self.order.path), None)

    @property
    def sort_key(self) -> SortKey:
        path, by, descending, kind = self.order
        ends = Ends(path, None if by == "count" else kind)
        return SortKey(ends if by == "value" else Aggregate(by, ends), descending)

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        return graph.top(sets[-1], self.order, self.first, self.last)

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        graph, (path, by, descending, kind) = trail.graph, self.order
        ends = paths.walk(graph, members, path)
        if by != "count":
            ends = paths.values_of_kind(graph, ends, kind)
        if by == "value":  # only the values that are no worse than the last member's key
            last = graph.top(members, self.order, members.size, members.size)
            if worst := graph.extreme(paths.walk(graph, last, path), kind, descending):
                ends = graph.compare(ends, ">=" if descending else "<=", worst)
        trail.add_path(members, path, ends)
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        path, by, descending, kind = self.order
        meaning = "largest" if descending else "smallest"
        best = plan_phrase(meaning, "counts") if by == "count" else words.ranking(meaning, kind)
        key = f"{best}{' total' if by == 'sum' else ''} {words.path(graph, path)}"
        return words.places(self.first, self.last, key)

    def structure(self, canonical_hop: paths.HopMap) -> str:
        side = "top" if self.order.descending else "bottom"
        return f"{side} {self.order.by} {words.arrows(self.order.path, canonical_hop)}"

    def masked(self) -> Top:
        return self

    def to_record(self) -> fields.Record:
        path = fields.write_path(self.order.path)
        return self.order._asdict() | {"path": path, "first": self.first, "last": self.last}

    @staticmethod
    def from_record(record: fields.Record) -> Top:
        by, kind = fields.one_of(Measure, record["by"]), fields.one_of(ValueKind, record["kind"])
        order = Order(fields.read_path(record), by, bool(record["descending"]), kind)
        return Top(order, int(record["first"]), int(record["last"]))
