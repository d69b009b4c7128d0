"""A plan as a standard SPARQL 1.1 query, which gives the plan's answers on the graph's export."""

import collections
from dataclasses import replace
from typing import assert_never

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph, Handle, Order
from hoptrail.graph.terms import AMOUNTS, Comparison, Hop, Path, Quantity, Term, ValueKind
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.queries.sparql.writing.notation import Lines, Notation, block, inline, subquery
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Stop, Top, ValueOf


def to_sparql(graph: Graph, plan: Plan) -> str:
    """Write a plan as a SELECT query with one column, or as an ASK query for a yes or no.

    Args:
        graph: The query runs on its export, and may hold a table of its values as they are now.
        plan: A finished plan.

    Raises:
        InputError: The plan orders by a sum of dates or times, which SPARQL cannot add.
    """
    writer = _Writer(graph, plan)
    lines = writer.step(len(plan) - 1, "?answer")
    return "\n".join(writer.notation.prologue() + lines)


class _Writer:
    """Writes the pattern of each step's set, binding a given variable to its members."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph, self._plan = graph, plan
        self.notation = Notation(graph.schema)
        self._used: collections.Counter[str] = collections.Counter()
        self._excluded = {step.exclude for step in plan if isinstance(step, Follow)}
        # Where a variable came from, while both are in scope: its subject and its hop.
        self._arrivals: dict[str, tuple[str, Hop]] = {}

    def step(self, number: int, member: str) -> Lines:
        """Return the pattern that binds `member` to a step's set; for the last step, the query."""
        match step := self._plan[number]:
            case Start():
                return self._start(step, member)
            case Follow():
                return self._follow(number, step, member)
            case Keep():
                return self._set_before(number, member) + self._keep(number - 1, step, member)
            case During():
                return self._set_before(number, member) + self._during(step, member)
            case Top():
                return self._top(number, step, member)
            case Reduce():
                return self._reduce(number - 1, step)
            case Stop():
                return block(f"SELECT DISTINCT {member} WHERE", self.step(number - 1, member))
            case _:
                assert_never(step)

    def _set_before(self, number: int, member: str) -> Lines:
        body = self.step(number - 1, member)
        if number - 1 in self._excluded and number > 1:  # keep the excluded set recognisable
            body = subquery(f"DISTINCT {member}", body)
            self._arrivals.pop(member, None)
        return body

    def _reduce(self, number: int, step: Reduce) -> Lines:
        if step.reduction in ("minimum", "maximum"):
            return self._extreme(number, step)
        body = self.step(number, member := self._fresh("x"))
        if step.reduction == "exists":
            return block("ASK", body)
        if step.reduction == "count":
            return block(f"SELECT (COUNT(DISTINCT {member}) AS ?count) WHERE", body)
        order = Order(step.path, kind=self._graph.schema.summed_kind(step.path[-1]))
        rows, value = self._addends(number, member, body, order, by_member=False)
        if step.reduction == "sum":
            return block(f"SELECT (SUM({value}) AS ?sum) WHERE", rows)
        if step.reduction == "average":
            return block(f"SELECT (AVG({value}) AS ?average) WHERE", rows, "HAVING (COUNT(*) > 0)")
        assert_never(step.reduction)

    def _start(self, step: Start, member: str) -> Lines:
        if step.instances:
            return self._typed(member, step.terms)
        terms = step.terms
        if not any(isinstance(other, Follow) for other in self._plan):
            terms = tuple(term for term in terms if self._graph.degree(term))
        return [self._values(member, terms)]

    def _follow(self, number: int, step: Follow, member: str) -> Lines:
        before = self._plan[number - 1]
        if isinstance(before, Start) and not before.instances and not self._needs_values(number):
            subject, body = self._constant(before.terms, "x")
        else:
            subject = self._fresh("x")
            body = self.step(number - 1, subject)
        body.append(self._triple(subject, step.hop, member))
        if step.exclude is not None:
            earlier = self._plan[step.exclude]
            if isinstance(earlier, Start) and not earlier.instances:
                body.append(f"FILTER({self.notation.among(member, earlier.terms, negated=True)})")
            else:
                body += block("MINUS", self.step(step.exclude, member))
        self._arrivals[member] = subject, step.hop
        return body

    def _needs_values(self, number: int) -> bool:
        """Return whether a step compares the members themselves, before the next hop is taken."""
        for step in self._plan[number + 1 :]:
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
            bound = step.bound(self._graph, self._graph.select(operand.terms))
            operand = operand.terms if test == "=" else bound or ()
        if not path and operand is None:
            return [f"FILTER({self.notation.among(member, ())})"] if negated else []
        if step.test == "is a":
            lines, end = self._chain(member, path)
            return lines + self._typed(end, step.named_terms)
        if not path and isinstance(operand, tuple):
            return [f"FILTER({self.notation.among(member, operand, negated)})"]
        if isinstance(operand, Quantity):
            if negated and not path:
                self._arrivals.pop(member, None)
            lines, value = self._to_values(number, member, path)
            lines.append(f"FILTER({self.notation.comparison(value, test, operand)})")
        elif isinstance(operand, ValueOf):
            lines = self._against(number, member, path, test, operand)
        elif operand is not None and len(operand) == 1:
            lines, _ = self._chain(member, path, self.notation.term(operand[0]))
        else:
            lines, end = self._chain(member, path)
            lines += [] if operand is None else [f"FILTER({self.notation.among(end, operand)})"]
        return [f"FILTER NOT EXISTS {inline(lines)}"] if negated else lines

    def _against(
        self, number: int, member: str, path: Path, test: Comparison, operand: ValueOf
    ) -> Lines:
        other, theirs = self._constant(operand.terms, "other")
        if test == "=":
            own, end = self._chain(member, path)
            return own + theirs + self._chain(other, path, end)[0]
        own, value = self._to_values(number, member, path)
        lines, bound = self._to_values(number, other, path)
        of_kind = self.notation.of_kind(bound, path_kind(self._graph, path))
        return [*own, *theirs, *lines, f"FILTER({of_kind} && {value} {test} {bound})"]

    def _during(self, step: During, member: str) -> Lines:
        lines = []
        for bound in step.bounds():
            value = self._fresh("value")
            present = self._triple(member, bound.path[0], value)
            passing = self._triple(member, bound.path[0], value, values=True)
            passing += f" FILTER({self.notation.comparison(value, bound.comparison, step.when)})"
            lines += [f"FILTER(NOT EXISTS {{ {present} }} ||", f"  EXISTS {{ {passing} }})"]
        return lines

    def _top(self, number: int, step: Top, member: str) -> Lines:
        """Return a pattern for the members whose key lies between the first and last place's."""
        own, key = self._keyed(number - 1, step.order, member)
        rivals, rival = self._keyed(number - 1, step.order, self._fresh("rival"))
        self._arrivals.pop(member, None)
        if step.last == 1:
            best, function = self._fresh("best"), "MAX" if step.order.descending else "MIN"
            bounds = subquery(f"({function}({rival}) AS {best})", rivals)
            return [*own, *bounds, f"FILTER({key} = {best})"]
        low, high = self._fresh("low"), self._fresh("high")
        window = f"ORDER BY {'DESC' if step.order.descending else 'ASC'}({rival})"
        window += f" OFFSET {step.first - 1}" if step.first > 1 else ""
        places = subquery(rival, rivals, f"{window} LIMIT {step.last - step.first + 1}")
        bounds = subquery(f"(MIN({rival}) AS {low}) (MAX({rival}) AS {high})", places)
        return [*own, *bounds, f"FILTER({key} >= {low} && {key} <= {high})"]

    def _keyed(self, number: int, order: Order, member: str) -> tuple[Lines, str]:
        """Return a subquery with a row for each member that has a key, and the key's variable."""
        body = self.step(number, member)
        if order.by == "count":
            lines, end = self._chain(member, order.path)
            body += [f"OPTIONAL {inline(lines)}"] if lines else []
            aggregate = f"COUNT(DISTINCT {end})"
        elif order.by == "sum":
            body, value = self._addends(number, member, body, order, by_member=True)
            aggregate = f"SUM({value})"
        else:
            lines, value = self._to_values(number, member, order.path)
            body += lines + self._of_kind(value, order.kind)
            aggregate = f"{'MAX' if order.descending else 'MIN'}({value})"
        key = self._fresh("key")
        return subquery(f"{member} ({aggregate} AS {key})", body, f"GROUP BY {member}"), key

    def _addends(
        self, number: int, member: str, body: Lines, order: Order, by_member: bool
    ) -> tuple[Lines, str]:
        """Return a subquery with a row for each last subject and number, and the term to add.

        Equal numbers of different subjects thus each count. SPARQL cannot add durations, so the
        query carries a table of their seconds.
        """
        if order.kind not in AMOUNTS:
            raise InputError(f"SPARQL cannot add {order.kind}s.\nOnly sum numbers.")
        lines, subject = self._chain(member, order.path[:-1])
        columns = [member, subject] if by_member else [subject]
        if order.kind == "duration":
            ends: Handle | None = walk(self._graph, self._members(number), order.path)
        else:
            ends = self._respelled(number, order.path) if order.path else None
        if ends is not None:
            last, spelled = self._chain(subject, order.path[-1:])
            table, value = self._table(spelled, ends, seconds=order.kind == "duration")
            lines += last + table
            columns.append(spelled)
        else:
            last, value = self._to_values(number, subject, order.path[-1:])
            lines += last
        projection = " ".join(dict.fromkeys(["DISTINCT", *columns, value]))
        addend = self.notation.addend(value, order.path[-1]) if order.path else value
        return subquery(projection, body + lines + self._of_kind(value, "number")), addend

    def _respelled(self, number: int, path: Path) -> Handle | None:
        """Return the path's ends if a subject may hold two spellings of one number, or None."""
        graph, relation = self._graph, self._graph.schema.relations.get(path[-1].relation)
        if relation is None or relation.native:
            return None
        if relation.triples == relation.sources and not path[-1].repeat:
            return None
        ends = walk(graph, self._members(number), path)
        values = [value.low for value in self._parsed(ends).values() if value.kind == "number"]
        return ends if len(set(values)) < len(values) else None

    def _extreme(self, number: int, step: Reduce) -> Lines:
        """Return a query for the literals at the path's end that equal the best of its values."""
        *before, last = step.path
        if last.direction == "both" and not last.repeat:
            last = Hop(last.relation)  # only a forward hop arrives at a literal
        member, rival, path = self._fresh("x"), self._fresh("rival"), (*before, last)
        body = self.step(number, member)
        lines, subject = self._chain(member, path[:-1])
        body += [*lines, self._triple(subject, last, "?answer")]
        self._arrivals["?answer"] = subject, last
        lines, value = self._own_value(number, path, "?answer")
        rivals = self.step(number, rival)
        ends, end = self._to_values(number, rival, path)
        rivals += ends + self._of_kind(end, path_kind(self._graph, path))
        best, function = self._fresh("best"), "MAX" if step.reduction == "maximum" else "MIN"
        body += lines + subquery(f"({function}({end}) AS {best})", rivals)
        return block("SELECT DISTINCT ?answer WHERE", [*body, f"FILTER({value} = {best})"])

    def _to_values(self, number: int, member: str, path: Path) -> tuple[Lines, str]:
        """Return a pattern from a step's members to a path's typed values, and their variable."""
        if not path:
            return self._own_value(number, (), member)
        lines, subject = self._chain(member, path[:-1])
        value = self._fresh("value")
        return [*lines, self._triple(subject, path[-1], value, values=True)], value

    def _own_value(self, number: int, path: Path, literal: str) -> tuple[Lines, str]:
        """Return a pattern and a variable for the typed value of a literal at the end of a path.

        The export ties a typed value to the subject, not to the spelling. Where the subject may
        have several, the query carries a table from each spelling to its value.
        """
        moves = [step.hop for step in self._plan[: number + 1] if isinstance(step, Follow)]
        if moves := [*moves, *path]:
            relation = self._graph.schema.relations.get(moves[-1].relation)
            if relation is None or relation.native or moves[-1].direction == "backward":
                return [], literal
            subject, hop = self._arrivals.get(literal, ("", None))
            if hop == Hop(relation.id) and relation.triples == relation.sources:
                return self._to_values(number, subject, (Hop(relation.id),))
        return self._table(literal, walk(self._graph, self._members(number), path))

    def _table(self, literal: str, literals: Handle, seconds: bool = False) -> tuple[Lines, str]:
        """Return a table of some literals' values, or of only the durations' `seconds`."""
        value, notation, parsed = self._fresh("value"), self.notation, self._parsed(literals)
        if seconds:
            parsed = {
                t: replace(v, kind="number") for t, v in parsed.items() if v.kind == "duration"
            }
        rows = [f"({notation.term(term)} {notation.point(own)})" for term, own in parsed.items()]
        return block(f"VALUES ({literal} {value})", rows), value

    def _parsed(self, handle: Handle) -> dict[Term, Quantity]:
        terms = self._graph.members(handle, handle.size).items
        return {term: value for term in terms if (value := self._graph.value(term))}

    def _members(self, number: int) -> Handle:
        return run_steps(self._graph, self._plan[: number + 1])[-1]

    def _chain(self, start: str, path: Path, end: str = "") -> tuple[Lines, str]:
        lines = []
        for count, hop in enumerate(path, 1):
            subject, start = start, end if end and count == len(path) else self._fresh("y")
            lines.append(self._triple(subject, hop, start))
        return lines, start

    def _triple(self, source: str, hop: Hop, target: str, values: bool = False) -> str:
        if hop.direction == "backward":
            return f"{target} {self.notation.hop(hop.reverse())} {source} ."
        path = self.notation.hop_to_values(hop) if values else self.notation.hop(hop)
        return f"{source} {path} {target} ."

    def _typed(self, member: str, types: tuple[Term, ...]) -> Lines:
        if not self._graph.schema.type_relations:
            return [self._values(member, ())]
        type_, lines = self._constant(types, "type")
        return [*lines, f"{member} {self.notation.typing()} {type_} ."]

    def _constant(self, terms: tuple[Term, ...], stem: str) -> tuple[str, Lines]:
        if len(terms) == 1:
            return self.notation.term(terms[0]), []
        variable = self._fresh(stem)
        return variable, [self._values(variable, terms)]

    def _values(self, variable: str, terms: tuple[Term, ...]) -> str:
        return f"VALUES {variable} {inline([self.notation.term(term) for term in terms])}"

    def _of_kind(self, value: str, kind: ValueKind) -> Lines:
        return [f"FILTER({self.notation.of_kind(value, kind)})"]

    def _fresh(self, stem: str) -> str:
        self._used[stem] += 1
        return f"?{stem}{self._used[stem] if self._used[stem] > 1 else ''}"
