"""A plan as a standard SPARQL 1.1 query, which gives the plan's answers on the graph's export."""

from functools import cached_property
from typing import assert_never

from hoptrail.graph.iris import quote_text
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Comparison, Path, Quantity, Term
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.queries.sparql.writing import ranking
from hoptrail.plans.queries.sparql.writing.ends import group_keys, name_of
from hoptrail.plans.queries.sparql.writing.expressions import Scope
from hoptrail.plans.queries.sparql.writing.notation import (
    TEXT_FUNCTIONS,
    Lines,
    block,
    inline,
    subquery,
    union,
)
from hoptrail.plans.queries.sparql.writing.patterns import Patterns, is_plain
from hoptrail.plans.queries.sparql.writing.tables import table_query
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.steps.running import layout_of


def to_sparql(graph: Graph, plan: Plan) -> str:
    """Write a plan as a SELECT query with a variable for each column, or as an ASK query.

    Args:
        graph: The query runs on its export, and may hold a table of its values as they are now.
        plan: A finished plan.

    Raises:
        InputError: A Top goes by a sum of dates or times, which SPARQL cannot add.
    """
    writer = _Writer(graph, plan)
    lines = writer.step(len(plan) - 1, "?answer")
    return "\n".join(writer.notation.prologue() + lines)


class _Writer(Patterns):
    """Writes the pattern of each step's set, binding a given variable to its members."""

    def step(self, number: int, member: str) -> Lines:
        """Return the pattern that binds `member` to a step's set; for the last step, the query."""
        match step := self.plan[number]:
            case Start():
                return self._start(step, member)
            case Follow():
                return self._follow(number, step, member)
            case Keep():
                return self._set_before(number, member) + self._keep(number - 1, step, member)
            case During():
                return self._set_before(number, member) + self._during(step, member)
            case Match():
                return self._set_before(number, member) + self._match(number - 1, step, member)
            case Sort() | Column() | Everything():
                return self.step(number - 1, member)
            case Reduce():
                return ranking.reduce(self, number - 1, step)
            case Stop():
                return self._stop(number - 1, member)
            case _:
                lines = self._nested(number, step, member)
                self.arrivals.pop(member, None)
                return lines

    def _nested(
        self, number: int, step: Top | TopBy | KeepIf | Group | Either | Combine, member: str
    ) -> Lines:
        """Return the pattern of a step after which the members' subjects may be out of scope."""
        match step:
            case Top():
                return ranking.top(self, number, step, member)
            case TopBy():
                return ranking.top_by(self, number, step, member)
            case KeepIf():
                body = self.step(number - 1, member)
                lines, test = Scope(self, number - 1).condition(step, member)
                return [*body, *lines, f"FILTER({test})"]
            case Group():
                body = self.distinct(number - 1, grouped := self.fresh("x"))
                return body + group_keys(self, number - 1, step, grouped, member)
            case Either():
                first = step.first_condition(self.plan[:number])
                others = (
                    s.condition for s in self.plan[first : number + 1] if isinstance(s, Either)
                )
                plans = ((*self.plan[:first], c) for c in (self.plan[first], *others))
                return union([self.other(plan).step(first, member) for plan in plans])
            case Combine():
                own = self.step(number - 1, member)
                theirs = self.other(step.other).step(len(step.other) - 1, member)
                if step.operation == "and":
                    return subquery(both := f"DISTINCT {member}", own) + subquery(both, theirs)
                return (
                    union([own, theirs]) if step.operation == "or" else theirs + block("MINUS", own)
                )
            case _:
                assert_never(step)

    def _stop(self, number: int, member: str) -> Lines:
        if not is_plain(self.plan) and (layout := layout_of(self.sets(number), self.plan[:-1])):
            return table_query(self, number, layout)
        return block(f"SELECT DISTINCT {member} WHERE", self.step(number, member))

    @cached_property
    def _excluded(self) -> set[int | None]:
        return {step.exclude for step in self.plan if isinstance(step, Follow)}

    def _set_before(self, number: int, member: str) -> Lines:
        body = self.step(number - 1, member)
        if number - 1 in self._excluded and number > 1:  # keep the excluded set recognisable
            body = subquery(f"DISTINCT {member}", body)
            self.arrivals.pop(member, None)
        return body

    def _start(self, step: Start, member: str) -> Lines:
        if step.instances:
            return self._typed(member, step.terms)
        terms = step.terms
        if not is_plain(self.plan):
            terms = tuple(term for term in terms if self.graph.select([term]).size)
        elif not any(isinstance(other, Follow) for other in self.plan):
            terms = tuple(term for term in terms if self.graph.degree(term))
        return [self.values(member, terms)]

    def _follow(self, number: int, step: Follow, member: str) -> Lines:
        before = self.plan[number - 1]
        if isinstance(before, Start) and not before.instances and not self._needs_values(number):
            subject, body = self.constant(before.terms, "x")
        else:
            subject = self.fresh("x")
            body = self.step(number - 1, subject)
        body.append(self.triple(subject, step.hop, member))
        if step.exclude is not None:
            earlier = self.plan[step.exclude]
            if isinstance(earlier, Start) and not earlier.instances:
                body.append(f"FILTER({self.notation.among(member, earlier.terms, negated=True)})")
            else:
                body += block("MINUS", self.step(step.exclude, member))
        self.arrivals[member] = subject, step.hop
        return body

    def _needs_values(self, number: int) -> bool:
        """Return whether a step compares the members themselves, before the next hop is taken."""
        for step in self.plan[number + 1 :]:
            if isinstance(step, Follow):
                break
            if isinstance(step, Keep) and not step.path and not isinstance(step.operand, tuple):
                return True
            if isinstance(step, Top) and not step.order.path:
                return True
        return False

    def _keep(self, number: int, step: Keep, member: str) -> Lines:
        path, operand, negated, test = step.path, step.operand, step.negated, step.comparison
        if not path and isinstance(operand, ValueOf):
            bound = step.bound(self.graph, self.graph.select(operand.terms))
            operand = operand.terms if test == "=" else bound or ()
        if not path and operand is None:
            return [f"FILTER({self.notation.among(member, ())})"] if negated else []
        if step.test == "is a":
            lines, end = self.chain(member, path)
            return lines + self._typed(end, step.named_terms)
        if not path and isinstance(operand, tuple):
            return [f"FILTER({self.notation.among(member, operand, negated)})"]
        if isinstance(operand, Quantity):
            if negated and not path:
                self.arrivals.pop(member, None)
            lines, value = self.to_values(number, member, path)
            lines.append(f"FILTER({self.notation.comparison(value, test, operand)})")
        elif isinstance(operand, ValueOf):
            lines = self._against(number, member, path, test, operand)
        elif operand is not None and len(operand) == 1:
            lines, _ = self.chain(member, path, self.notation.term(operand[0]))
        else:
            lines, end = self.chain(member, path)
            lines += [] if operand is None else [f"FILTER({self.notation.among(end, operand)})"]
        return [f"FILTER NOT EXISTS {inline(lines)}"] if negated else lines

    def _against(
        self, number: int, member: str, path: Path, test: Comparison, operand: ValueOf
    ) -> Lines:
        other, theirs = self.constant(operand.terms, "other")
        if test == "=":
            own, end = self.chain(member, path)
            return own + theirs + self.chain(other, path, end)[0]
        own, value = self.to_values(number, member, path)
        lines, bound = self.to_values(number, other, path)
        of_kind = self.notation.of_kind(bound, path_kind(self.graph, path))
        return [*own, *theirs, *lines, f"FILTER({of_kind} && {value} {test} {bound})"]

    def _during(self, step: During, member: str) -> Lines:
        lines = []
        for bound in step.bounds():
            value = self.fresh("value")
            present = self.triple(member, bound.path[0], value)
            passing = self.triple(member, bound.path[0], value, values=True)
            passing += f" FILTER({self.notation.comparison(value, bound.comparison, step.when)})"
            lines += [f"FILTER(NOT EXISTS {{ {present} }} ||", f"  EXISTS {{ {passing} }})"]
        return lines

    def _match(self, number: int, step: Match, member: str) -> Lines:
        lines, end = self.chain(member, step.path)
        naming, name = name_of(self, end, walk(self.graph, self.members(number), step.path))
        text = quote_text(step.text)
        text = text if step.text == step.text.lower() else f"LCASE({text})"
        test = f"{TEXT_FUNCTIONS[step.test]}({name}, {text})"
        lines += [*naming, f"FILTER({test})"]
        return [f"FILTER NOT EXISTS {inline(lines)}"] if step.negated else lines

    def _typed(self, member: str, types: tuple[Term, ...]) -> Lines:
        if not self.graph.schema.type_relations:
            return [self.values(member, ())]
        type_, lines = self.constant(types, "type")
        return [*lines, f"{member} {self.notation.typing()} {type_} ."]
