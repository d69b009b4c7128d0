"""Match: narrow the set by a part of some text."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep
from hoptrail.plans.tables.values import text_ends

TextTest = typing.Literal["contains", "starts with", "ends with"]

_TESTS = {"contains": str.__contains__, "starts with": str.startswith, "ends with": str.endswith}
_NEGATED = {"contains": "contain", "starts with": "start with", "ends with": "end with"}


@dataclass(frozen=True, slots=True)
class Match(FilterStep):
    """Keep the members whose side path has an end whose text, or name, holds some text.

    Attributes:
        path: Leads from a member to what is tested. An empty path tests the member itself.
        test: Both sides are compared in lower case.
        text: It is not empty, and no character of it has a special meaning.
        negated: Keep exactly the members that the test would drop.
    """

    path: Path
    test: TextTest
    text: str
    negated: bool = False

    kind = "match"
    named_terms = ()

    @property
    def hops(self) -> Path:
        return self.path

    @property
    def prefetch_hop(self) -> Hop | None:
        return next(iter(self.path), None)

    def canonical(self, canonical_hop: paths.HopMap) -> Match:
        return replace(self, path=tuple(map(canonical_hop, self.path)), text=self.text.lower())

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        layers, passing = paths.layers(graph, sets[-1], self.path), self._ends(graph, sets[-1])
        for layer, hop in reversed(list(zip(layers, self.path, strict=False))):
            passing = graph.having(layer, hop, passing)
        return graph.subtract(sets[-1], passing) if self.negated else passing

    def _ends(self, graph: Graph, members: Handle) -> Handle:
        """Return the ends of the side path that pass."""
        ends, names = text_ends(graph, members, self.path)
        test, text = _TESTS[self.test], self.text.lower()
        return graph.subset(ends, np.flatnonzero([test(name, text) for name in names]))

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        if not self.negated:  # an absence has no triple
            trail.add_path(members, self.path, self._ends(trail.graph, members))
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        test = f"does not {_NEGATED[self.test]}" if self.negated else self.test
        tested = words.path(graph, self.path) if self.path else "name"
        return f'keep those whose {tested} {test} "{self.text}"'

    def structure(self, canonical_hop: paths.HopMap) -> str:
        return f"keep {words.arrows(self.path, canonical_hop)} {'not ' * self.negated}{self.test}"

    def masked(self) -> Match:
        return replace(self, text="Y")

    def to_record(self) -> fields.Record:
        record = {"path": fields.write_path(self.path), "test": self.test, "text": self.text}
        return record | {"negated": True} if self.negated else record

    @staticmethod
    def from_record(record: fields.Record) -> Match:
        if not isinstance(text := record["text"], str) or not text:
            raise ValueError(f"expected some text to look for, found {text!r}")
        test = fields.one_of(TextTest, record["test"])
        return Match(fields.read_path(record), test, text, bool(record.get("negated")))
