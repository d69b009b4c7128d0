"""The patterns that every kind of step is written with: paths, typed values and variables."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path, Quantity, Term, ValueKind
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.queries.sparql.prefixes import DESCRIBED
from hoptrail.plans.queries.sparql.writing.notation import Lines, Notation, block, inline, subquery
from hoptrail.plans.steps import (
    Combine,
    During,
    Either,
    Follow,
    Group,
    Keep,
    Match,
    Plan,
    Reduce,
    Start,
    Step,
    Stop,
    Top,
    ValueOf,
)
from hoptrail.plans.steps.base import FilterStep, LayoutStep

# No pattern binds this variable, so an expression that gives it has no value.
NONE = "?none"


def is_plain(steps: Plan) -> bool:
    """Return whether some steps have no expression, text test or other plan."""
    return all(isinstance(s, Start | Follow | Keep | During | Top | Reduce | Stop) for s in steps)


class Patterns(ABC):
    """Writes the patterns of one plan, within one query.

    Attributes:
        arrivals: Where a variable came from, while both are in scope: its subject and its hop.
    """

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self.graph, self.plan = graph, plan
        self.notation = Notation(graph.schema)
        self.arrivals: dict[str, tuple[str, Hop]] = {}
        self._used = Counter(["answer", "none", DESCRIBED[1:]])
        self._sets: tuple[Handle, ...] = ()

    @abstractmethod
    def step(self, number: int, member: str) -> Lines:
        """Return the pattern that binds `member` to a step's set, each member at least once."""

    def other(self, plan: Plan) -> Self:
        """Return the writer of another plan within the same query."""
        other = type(self)(self.graph, plan)
        other.notation, other._used = self.notation, self._used
        return other

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Free the variables that were taken meanwhile, if an exception is raised."""
        used = self._used.copy()
        try:
            yield
        except Exception:
            self._used -= self._used - used
            raise

    def to_values(self, number: int, member: str, path: Path) -> tuple[Lines, str]:
        """Return a pattern from a step's members to a path's typed values, and their variable."""
        if not path:
            return self.own_value(number, (), member)
        lines, subject = self.chain(member, path[:-1])
        value = self.fresh("value")
        return [*lines, self.triple(subject, path[-1], value, values=True)], value

    def own_value(self, number: int, path: Path, literal: str) -> tuple[Lines, str]:
        """Return a pattern and a variable for the typed value of a literal at the end of a path.

        The export ties a typed value to the subject, not to the spelling. Where the subject may
        have several, the query carries a table from each spelling to its value.
        """
        last = self.last_hop(number, path)
        if last and self.is_native(last):
            return [], literal
        if last:
            relation = self.graph.schema.relations[last.relation]
            subject, hop = self.arrivals.get(literal, ("", None))
            if hop == Hop(relation.id) and relation.triples == relation.sources:
                return self.to_values(number, subject, (Hop(relation.id),))
        return self.table(literal, walk(self.graph, self.members(number), path))

    def last_hop(self, number: int, path: Path) -> Hop | None:
        """Return the hop that arrives at all the ends of a path from a step's set, if one does."""
        for step in reversed(self.plan[: number + 1]):
            if path or isinstance(step, Combine):
                break
            path = step.hops if isinstance(step, Follow | Group) else ()
        return path[-1] if path else None

    def is_native(self, hop: Hop) -> bool:
        """Return whether SPARQL compares the ends of a hop as they are."""
        relation = self.graph.schema.relations.get(hop.relation)
        return relation is None or relation.native or hop.direction == "backward"

    def is_functional(self, path: Path) -> bool:
        """Return whether a path leads to at most one end from any term."""
        for hop in path:
            if relation := self.graph.schema.relations.get(hop.relation):
                starts = relation.sources if hop.direction == "forward" else relation.targets
                if hop.repeat or hop.direction == "both" or relation.triples != starts:
                    return False
        return True

    def binds_once(self, number: int) -> bool:
        """Return whether a step's pattern has only one solution for each member."""
        schema, start = self.graph.schema, self.plan[0]
        assert isinstance(start, Start)
        ways = len(start.terms) * len(schema.type_relations) + len(schema.subclass_relations)
        if ways > 1 if start.instances else len(set(start.terms)) < len(start.terms):
            return False
        return all(map(self._adds_no_solution, self.plan[1 : number + 1]))

    def _adds_no_solution(self, step: Step) -> bool:
        if isinstance(step, Keep) and (step.test == "is a" or isinstance(step.operand, ValueOf)):
            return False
        if isinstance(step, Keep | Match):
            return step.negated or self.is_functional(step.path)
        return isinstance(step, FilterStep | LayoutStep) and not isinstance(step, Either)

    def distinct(self, number: int, member: str) -> Lines:
        """Return a pattern with one solution for each member of a step's set."""
        body = self.step(number, member)
        self.arrivals.pop(member, None)
        return body if self.binds_once(number) else subquery(f"DISTINCT {member}", body)

    def enclosed(self, number: int, member: str) -> Lines:
        """Return a step's pattern, as a subquery unless it only follows and tests paths."""
        body = self.step(number, member)
        if is_plain(self.plan[: number + 1]):
            return body
        self.arrivals.pop(member, None)
        return subquery(f"DISTINCT {member}", body)

    def table(
        self, literal: str, literals: Handle, seconds: ValueKind | None = None
    ) -> tuple[Lines, str]:
        """Return a table of some literals' values; or of only one kind's, as `seconds`."""
        value, notation, parsed = self.fresh("value"), self.notation, self.parsed(literals)
        if seconds:
            parsed = {t: replace(v, kind="number") for t, v in parsed.items() if v.kind == seconds}
        rows = [f"({notation.term(term)} {notation.point(own)})" for term, own in parsed.items()]
        return block(f"VALUES ({literal} {value})", rows), value

    def parsed(self, handle: Handle) -> dict[Term, Quantity]:
        """Return the value of each member that has one."""
        terms = self.graph.members(handle, handle.size).items
        return {term: value for term in terms if (value := self.graph.value(term))}

    def members(self, number: int) -> Handle:
        """Return the set after a step."""
        return self.sets(number)[number]

    def sets(self, number: int) -> tuple[Handle, ...]:
        """Return the set after each step, up to a given one."""
        self._sets = run_steps(self.graph, self.plan[: number + 1], self._sets)
        return self._sets[: number + 1]

    def chain(self, start: str, path: Path, end: str = "") -> tuple[Lines, str]:
        """Return the triples along a path, and its end: `end`, or else a new variable."""
        lines = []
        for count, hop in enumerate(path, 1):
            subject, start = start, end if end and count == len(path) else self.fresh("y")
            lines.append(self.triple(subject, hop, start))
        return lines, start

    def triple(self, source: str, hop: Hop, target: str, values: bool = False) -> str:
        """Return the triple of a hop; with `values`, to the typed values of its ends."""
        if hop.direction == "backward":
            return f"{target} {self.notation.hop(hop.reverse())} {source} ."
        path = self.notation.hop_to_values(hop) if values else self.notation.hop(hop)
        return f"{source} {path} {target} ."

    def constant(self, terms: tuple[Term, ...], stem: str) -> tuple[str, Lines]:
        """Return one term as it is spelled, or else a variable and the line that binds it."""
        if len(terms) == 1:
            return self.notation.term(terms[0]), []
        variable = self.fresh(stem)
        return variable, [self.values(variable, terms)]

    def values(self, variable: str, terms: tuple[Term, ...]) -> str:
        """Return the line that binds a variable to each of some terms."""
        return f"VALUES {variable} {inline([self.notation.term(term) for term in terms])}"

    def of_kind(self, value: str, kind: ValueKind) -> Lines:
        """Return the filter that passes the values of a kind."""
        return [f"FILTER({self.notation.of_kind(value, kind)})"]

    def fresh(self, stem: str) -> str:
        """Return a variable that the query does not have yet."""
        self._used[stem] += 1
        return f"?{stem}{self._used[stem] if self._used[stem] > 1 else ''}"

    def named(self, path: Path) -> str:
        """Return a fresh variable for the end of a path, in its last relation's words."""
        relation = self.graph.schema.relations.get(path[-1].relation) if path else None
        words = re.findall("[a-z]+", relation.words.lower())[-3:] if relation else []
        return self.fresh("_".join(words) if words and path[-1].direction != "backward" else "y")
