"""Keep: narrow the set by a condition."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Comparison, Hop, Literal, Path, Quantity, Term
from hoptrail.plans.parts import fields, paths, words
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import BaseStep, FilterStep

Test = typing.Literal["=", "!=", "<", "<=", ">", ">=", "has", "has not", "is a"]


@dataclass(frozen=True, slots=True)
class ValueOf:
    """The values that the same side path gives for other terms, as in "larger than Peru".

    Attributes:
        terms: The entities to compare with.
    """

    terms: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Keep(FilterStep):
    """Keep the members whose side path has an end that passes a test.

    Attributes:
        path: Leads from a member to what is tested. An empty path tests the member itself.
        test: `!=` and `has not` keep exactly the members that `=` and `has` would drop.
        operand: `=` takes terms, a quantity or `ValueOf` (which then means the same terms). `<`,
            `<=`, `>` and `>=` take a quantity or `ValueOf` (any of its values, of the last
            relation's kind). `is a` takes types, and includes their subtypes. `has` takes nothing.
    """

    path: Path
    test: Test
    operand: tuple[Term, ...] | Quantity | ValueOf | None = None

    kind = "keep"

    @property
    def negated(self) -> bool:
        """Whether the test is `!=` or `has not`."""
        return self.test in ("!=", "has not")

    @property
    def comparison(self) -> Comparison:
        """The test of a quantity or of a `ValueOf`, without its negation."""
        return typing.cast("Comparison", "=" if self.negated else self.test)

    @property
    def hops(self) -> Path:
        return self.path

    @property
    def named_terms(self) -> tuple[Term, ...]:
        named = self.operand.terms if isinstance(self.operand, ValueOf) else self.operand
        return named if isinstance(named, tuple) else ()

    @property
    def prefetch_hop(self) -> Hop | None:
        return next(iter(self._followed()), None)

    def canonical(self, canonical_hop: paths.HopMap) -> Keep:
        return Keep(tuple(map(canonical_hop, self.path)), self.test, self.operand)

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        members, path, operand = sets[-1], self.path, self.operand
        layers = paths.layers(graph, members, self._followed())
        ends = layers[-1]
        if isinstance(operand, tuple):
            ends = graph.select(operand)
            if self.test == "is a":
                ends = paths.instances_of(graph, ends)
        elif isinstance(operand, Quantity):
            ends = graph.compare(ends, self.comparison, operand)
        elif isinstance(operand, ValueOf):
            theirs = paths.walk(graph, graph.select(operand.terms), path)
            if self.comparison == "=":
                ends = theirs
            else:
                bound = self.bound(graph, theirs)
                ends = graph.compare(ends, self.comparison, bound) if bound else graph.select(())
        for depth in reversed(range(len(path))):
            ends = graph.having(layers[depth], path[depth], ends)
        passing = ends if path else graph.intersect(members, ends)
        return graph.subtract(members, passing) if self.negated else passing

    def bound(self, graph: Graph, theirs: Handle) -> Quantity | None:
        """Return the value of a `ValueOf` that is easiest to pass, or None if it has no value.

        Args:
            graph: The graph that the values belong to.
            theirs: The ends of the side path from the `ValueOf`'s terms.
        """
        return graph.extreme(theirs, paths.path_kind(graph, self.path), self.test in ("<", "<="))

    def _followed(self) -> Path:
        """Return the hops to follow from the members. A last hop to named terms is not followed."""
        return self.path[:-1] if isinstance(self.operand, tuple) else self.path

    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        if self.negated:  # an absence has no triple
            return members
        graph, operand, test = trail.graph, self.operand, self.comparison
        ends, named = paths.walk(graph, members, self.path), graph.select(self.named_terms)
        if isinstance(operand, Quantity):
            ends = graph.compare(ends, test, operand)
        elif isinstance(operand, ValueOf):
            theirs = paths.walk(graph, named, self.path)
            if test == "=":
                ends = theirs = trail.narrow(graph.intersect(ends, theirs))
            elif bound := self.bound(graph, theirs):
                ends, theirs = graph.compare(ends, test, bound), graph.compare(theirs, "=", bound)
            trail.add_path(named, self.path, theirs)
        elif self.test == "is a":
            ends = trail.narrow(graph.intersect(ends, paths.instances_of(graph, named)))
            trail.add_types(ends, named)
        elif operand is not None:
            ends = named
        trail.add_path(members, self.path, ends)
        return members

    def words(self, graph: Graph, plan: Sequence[BaseStep]) -> str:
        path, operand = words.path(graph, self.path), self.operand
        if operand is None:
            return f"keep those that have {'no' if self.negated else 'some'} {path}"
        line = f"keep those whose {path} is" if self.path else "keep those that are"
        line += {"!=": " not", "is a": " of the type"}.get(self.test, "")
        if isinstance(operand, tuple):
            return f"{line} {words.terms(graph, operand)}"
        if isinstance(operand, ValueOf):
            kind = paths.path_kind(graph, self.path)
            other = f"that of {words.terms(graph, operand.terms)}"
        else:
            kind, other = operand.kind, operand.text
        if self.comparison != "=":
            return f"{line} {words.ranking(self.comparison, kind)} {other}"
        is_period = isinstance(operand, Quantity) and operand.high > operand.low
        return f"{line} in {other}" if is_period else f"{line} {other}"

    def structure(self, canonical_hop: paths.HopMap) -> str:
        other = " value of" if isinstance(self.operand, ValueOf) else ""
        return f"keep {words.arrows(self.path, canonical_hop)} {self.test}{other}"

    def masked(self) -> Keep:
        if isinstance(self.operand, Quantity):
            return replace(self, operand=replace(self.operand, text="Y"))
        if isinstance(self.operand, ValueOf):
            return replace(self, operand=ValueOf((Literal("Y"),)))
        return self if self.operand is None else replace(self, operand=(Literal("Y"),))

    def to_record(self) -> fields.Record:
        record: fields.Record = {"path": fields.write_path(self.path), "test": self.test}
        if isinstance(self.operand, Quantity):
            record["quantity"] = fields.write_quantity(self.operand)
        elif self.operand is not None:
            key = "value_of" if isinstance(self.operand, ValueOf) else "terms"
            record[key] = fields.write_terms(self.named_terms)
        return record

    @staticmethod
    def from_record(record: fields.Record) -> Keep:
        path, test = fields.read_path(record), fields.one_of(Test, record["test"])
        if "quantity" in record:
            return Keep(path, test, fields.read_quantity(record["quantity"]))
        if "value_of" in record:
            return Keep(path, test, ValueOf(fields.read_terms(record["value_of"])))
        return Keep(path, test, fields.read_terms(record["terms"]) if "terms" in record else None)
