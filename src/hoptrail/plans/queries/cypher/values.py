"""Expressions as Cypher. What takes an aggregate is computed by clauses, and left in a variable."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import assert_never

from hoptrail.graph.sources import Form
from hoptrail.graph.terms import Quantity
from hoptrail.plans.queries.cypher.clauses import (
    NULL,
    Clause,
    EdgeRef,
    Members,
    Ref,
    Value,
    ValueRef,
    own,
    render,
    variables,
    variables_in,
)
from hoptrail.plans.queries.cypher.patterns import Patterns
from hoptrail.plans.queries.cypher.terms import Terms, comparable, date_part
from hoptrail.plans.queries.translating import UntranslatableError, numeral
from hoptrail.plans.steps import Plan
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    Function,
    PlanValue,
    kind_of,
)

_COUNTS = ("count", "occurrences")
_ZERO = Value("0", form="integer")
_WORDS: dict[Function, str] = {
    "count": "number",
    "occurrences": "number",
    "sum": "total",
    "average": "mean",
    "minimum": "lowest",
    "maximum": "highest",
}


class Values:
    """Writes the values of expressions. Any method may raise `UntranslatableError`.

    Args:
        terms: Those of the query.
        patterns: Likewise.
        plan_value: Returns the members of another plan, and the aggregate of them that it gives.

    Attributes:
        first: The clauses that come before all others, and compute what is the same for each row.
    """

    def __init__(
        self, terms: Terms, patterns: Patterns, plan_value: Callable[[Plan], tuple[Members, Value]]
    ) -> None:
        self._terms, self._patterns, self._plan_value = terms, patterns, plan_value
        self.first: list[Clause] = []
        self._known: dict[Hashable, Value] = {}

    def value(self, members: Members, expression: Expression, largest: bool = True) -> Value:
        """Return an expression's value for each member. Of several ends it takes the `largest`."""
        match expression:
            case Ends():
                return self._of_member(members, "maximum" if largest else "minimum", expression)
            case DatePart(path, unit):
                return date_part(self.value(members, Ends(path, "date"), largest), unit)
            case Aggregate(function, of, "all") if not members.is_whole:
                return self.beforehand(
                    (members.steps, members.grouped is None, expression),
                    lambda: (others := members.again(), self.of_all(others, function, of)),
                )
            case Aggregate(function, of, "group" | "all") if members.grouped:
                return self._of_group(members, members.grouped, function, of)
            case Aggregate(function, of):
                return self._of_member(members, function, of)
            case Arithmetic():
                return self._arithmetic(members, expression)
            case PlanValue(plan):
                value = self.beforehand(plan, lambda: self._plan_value(plan))
                if value.kind != kind_of(self._terms.graph.schema, expression):
                    raise UntranslatableError("dates are added up")
                return value
            case Quantity("number", low):
                text = numeral(low)
                form: Form | None = "integer" if text.lstrip("-").isdigit() else None
                return Value(f"({text})" if low < 0 else text, form=form)
            case Quantity():
                raise UntranslatableError("the engines do not compute with dates alike")
            case _:
                assert_never(expression)

    def beforehand(
        self, key: Hashable, write: Callable[[], tuple[Members, Value]], word: str = "overall"
    ) -> Value:
        """Return a variable for an aggregate of a whole set, which is computed only once.

        Args:
            key: Tells it from any other.
            write: Returns the set, and the aggregate.
            word: What to call the variable.
        """
        if key not in self._known:
            members, value = write()
            last = Clause(one_row=not members.is_vital)
            self._known[key] = self._bound(last, word, value)
            if last.items:
                clauses = [*members.all_clauses(), last]
                # What must give a row can carry nothing, and so goes first if it can.
                earlier = {name for clause in self.first for name in clause.items}
                uses = not earlier.isdisjoint(variables_in(render(clauses)))
                self.first = (
                    clauses + self.first if last.one_row and not uses else self.first + clauses
                )
        return self._known[key]

    def settle(self, members: Members) -> list[str]:
        """Give each member one row, and return the variables that tell the rows apart."""
        if members.keys is None:
            members.ref, members.keys = self._patterns.once(members, [], members.ref)
        return members.keys

    def start(self, members: Members, ends: Ends) -> Ref:
        """Return the term at which a side path begins."""
        if members.dates and (ends.path or ends.kind is None):
            raise UntranslatableError("a group of dates is used as a term")
        return members.ref

    def of_all(self, members: Members, function: Function, of: Expression) -> Value:
        """Return an aggregate of a whole set, for the clause that ends the set's clauses."""
        keys = self.settle(members)
        if isinstance(of, Ends) and not members.dates:
            return self._of_ends(members, keys, members.ref, function, of)
        if of == Ends() and function in _COUNTS:
            return Value("count(*)", form="integer")
        return _folded(function, self.value(members, of))

    def _of_member(self, members: Members, function: Function, of: Expression) -> Value:
        if not isinstance(of, Ends):
            value = self.value(members, of)
        elif members.dates and members.grouped:
            self.start(members, of)
            earliest = _folded("minimum", members.dates if of.kind == "date" else Value(NULL))
            value = self._bound(members.clauses[0], "earliest", earliest)
        elif not (found := self._patterns.at_hand(members.ref, of.path)):
            self.settle(members)
            if (key := (members, members.ref, function, of)) not in self._known:
                self._known[key] = self._for_each(members, members.ref, function, of)
            return self._known[key]
        elif function in _COUNTS and of.kind is None:
            value = Value(own(found[0]))
        else:
            value = self._terms.value(found[0], of.kind)
        if function in _COUNTS:
            filled = f"CASE WHEN {value.text} IS NULL THEN 0 ELSE 1 END"
            return _ZERO if value.text == NULL else Value(filled, form="integer")
        if function in ("sum", "average"):
            _check_amount(value)
        return value

    def _for_each(
        self, members: Members, ref: Ref, function: Function, of: Ends, *before: Clause
    ) -> Value:
        """Return a variable for an aggregate of each member's ends, after some clauses."""
        keys = self.settle(members)
        aside = Members(list(before), ref, keys)
        folded = self._of_ends(aside, keys, ref, function, of, optional=True)
        value = self._bound(summing := Clause(keys=keys), _WORDS[function], folded)
        if summing.items:
            members.clauses += [*aside.clauses, summing]
        return value

    def _of_ends(
        self,
        members: Members,
        keys: list[str],
        ref: Ref,
        function: Function,
        of: Ends,
        optional: bool = False,
    ) -> Value:
        """Walk a path from each row, and return an aggregate of its ends."""
        patterns = self._patterns
        if function in ("occurrences", "sum", "average"):
            # Each item is one row, however many ways and parallel edges lead to it.
            for part in (of.path[:-1], of.path[-1:]):
                is_at_hand = patterns.at_hand(ref, part)
                ref = patterns.walk(members, ref, part, optional)
                if not is_at_hand:
                    ref, keys = patterns.once(members, keys, ref)
        else:
            ref = patterns.walk(members, ref, of.path, optional)
        return self._of_term(ref, function, of)

    def _of_term(self, end: Ref, function: Function, of: Ends) -> Value:
        if function in _COUNTS and of.kind is None:
            is_distinct = function == "count"
            return _folded(function, Value(self._terms.identity(end) if is_distinct else own(end)))
        return _folded(function, self._terms.value(end, of.kind))

    def _of_group(
        self, groups: Members, rows: Members, function: Function, of: Expression
    ) -> Value:
        if of == Ends() and function in _COUNTS:
            folded = Value("count(*)", form="integer")
        elif not isinstance(of, Ends):
            folded = _folded(function, self.value(rows, of))
        elif found := self._patterns.at_hand(rows.ref, of.path):
            folded = self._of_term(found[0], function, of)
        elif function == "count":
            return self._distinct_in_group(groups, rows, of)
        elif function == "average":
            total = self._of_group(groups, rows, "sum", of)
            return _ratio(total, self._of_group(groups, rows, "occurrences", of))
        else:
            folded = _folded(
                "sum" if function in _COUNTS else function, self._of_member(rows, function, of)
            )
            if function in _COUNTS:
                folded = replace(folded, text=f"coalesce({folded.text}, 0)")
        return self._bound(groups.clauses[0], _WORDS[function], folded)

    def _distinct_in_group(self, groups: Members, rows: Members, of: Ends) -> Value:
        """Count the distinct ends of a group's members, from a list of those members."""
        if groups.is_whole or isinstance(rows.ref, EdgeRef) or rows.ref is None:
            raise UntranslatableError("distinct ends are counted beside another aggregate")
        listed = self._bound(groups.clauses[0], "members", Value(f"collect({own(rows.ref)})"))
        one = self._terms.variable("member")
        ref = (
            replace(rows.ref, text=one)
            if isinstance(rows.ref, ValueRef)
            else replace(rows.ref, variable=one)
        )
        unwinding = Clause(f"UNWIND {listed.text} AS {one}", variables(ref))
        return self._for_each(groups, ref, "count", of, unwinding)

    def _bound(self, clause: Clause, word: str, value: Value) -> Value:
        """Return an aggregate as a variable that a WITH sets."""
        if value.text in (NULL, _ZERO.text):
            return value
        variable = next((name for name, text in clause.items.items() if text == value.text), None)
        clause.items[variable := variable or self._terms.variable(word)] = value.text
        clause.distinct = False
        return replace(value, text=variable)

    def _arithmetic(self, members: Members, arithmetic: Arithmetic) -> Value:
        sides = (arithmetic.left, arithmetic.right)
        if any(kind_of(self._terms.graph.schema, side) is None for side in sides):
            return Value(NULL)
        left, right = (self.value(members, side) for side in sides)
        if NULL in (left.text, right.text):
            return Value(NULL)
        _check_amount(left)
        _check_amount(right)
        operator = arithmetic.operator
        if operator in ("ratio", "percentage"):
            return _ratio(left, right, "100.0" if operator == "percentage" else "1.0")
        sign = {"sum": "+", "difference": "-", "product": "*"}[operator]
        text = f"({left.text} {sign} {right.text})"
        is_whole = left.form == right.form == "integer"
        return Value(text, form="integer") if is_whole else Value(text, computed=True)


def _folded(function: Function, value: Value) -> Value:
    """Return the aggregate of a value over some rows."""
    if value.text == NULL:
        return _ZERO if function in _COUNTS else value
    match function:
        case "count":
            return Value(f"count(DISTINCT {comparable(value)})", form="integer")
        case "occurrences":
            return Value(f"count({value.text})", form="integer")
        case "sum":
            _check_amount(value)
            total = f"CASE WHEN count({value.text}) > 0 THEN sum({value.text}) END"  # and not 0
            return Value(total, form=value.form, computed=value.form != "integer")
        case "average":
            _check_amount(value)
            return Value(f"avg({value.text})", computed=True)
        case "minimum" | "maximum":
            shown = None if value.kind is None else ""
            return replace(value, text=f"{function[:3]}({value.text})", shown=shown)
        case _:
            assert_never(function)


def _ratio(left: Value, right: Value, factor: str = "1.0") -> Value:
    if NULL in (left.text, right.text):
        return Value(NULL)
    ratio = f"{factor} * {left.text} / {right.text}"
    if right.text.strip("(-)").replace(".", "").isdigit():
        return Value(f"({ratio})", computed=True) if float(right.text.strip("()")) else Value(NULL)
    return Value(f"CASE WHEN {right.text} <> 0 THEN {ratio} END", computed=True)


def _check_amount(value: Value) -> None:
    if value.text != NULL and (value.kind != "number" or value.pattern):
        raise UntranslatableError("the engines do not compute with dates alike")
