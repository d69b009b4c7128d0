"""Draw the steps that narrow a set."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import permutations

from hoptrail.english.words import END_RELATION, START_RELATION
from hoptrail.graph.terms import Hop, Literal, Node, Path, ValueKind
from hoptrail.plans import steps
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.listing import MAX_STEPS
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import During, Either, Follow, Keep, KeepIf, Match, Start, Top, ValueOf
from hoptrail.plans.steps.match import TextTest
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import Aggregate, DatePart, Ends, Expression, Function
from hoptrail.synthesis.sampling.operands import OperandSampler
from hoptrail.synthesis.sampling.walker import DeadEnd, Walker, pick
from hoptrail.synthesis.suitability import namesakes

# Draws one condition on a state's set, and returns the state after it.
Narrowing = Callable[[State], State]

_MOST_IN_A_ROW = 2  # which leaves room for a ranking
_COMPARISONS: tuple[ValueTest, ...] = ("<", "<", ">", ">", ">", "<=", ">=", "=")
_COUNT_TESTS: tuple[ValueTest, ...] = (">", ">", ">", ">=", ">=", "<", "<=", "=")
_TEXT_TESTS: tuple[TextTest, ...] = ("contains", "contains", "starts with", "ends with")
_TOTALS: tuple[Function, ...] = ("sum", "average")


class ConditionSampler:
    """Draws the conditions of one question. A `Narrowing` raises `DeadEnd` where it does not suit.

    Attributes:
        in_chains: The weight of each `Narrowing` on a walk from a name.
        in_records: The same on the members of a type.
    """

    def __init__(self, walker: Walker, rng: random.Random) -> None:
        self._walker, self._grammar, self._graph = walker, walker.grammar, walker.graph
        self._rng, self.operands = rng, OperandSampler(walker, rng)
        kinds: dict[Narrowing, tuple[float, float]] = {
            self.comparison: (25, 26),
            self.top: (25, 0),
            self._presence: (8, 9),
            self._equality: (42, 22),
            self._range: (2, 7),
            self._either: (1, 8),
            self._text: (1, 9),
            self._calendar: (1, 12),
            self._against_average: (0.5, 6),
            self._against_attribute: (0, 2),
            self._by_neighbours: (1, 10),
        }
        self.in_chains = {kind: weight for kind, (weight, _) in kinds.items()}
        self.in_records = {kind: weight for kind, (_, weight) in kinds.items()}

    def narrowed(self, state: State, chance: float, kinds: Mapping[Narrowing, float]) -> State:
        """Return a state with some more conditions or none, which still has members.

        Args:
            state: Its set is left alone if it is one term, or of values.
            chance: Of trying a first condition. Each further one is less likely.
            kinds: `in_chains` or `in_records`.
        """
        while self._rng.random() < chance and len(state.plan) < MAX_STEPS - 2:
            members, chance = state.sets[-1], chance * 0.3
            if members.size < 2 or isinstance(self._graph.members(members, 1).items[0], Literal):
                break
            with suppress(DeadEnd):
                child = self._rng.choices(list(kinds), list(kinds.values()))[0](state)
                few = len(child.plan) - last_move(child.plan) <= _MOST_IN_A_ROW + 1
                if few and child.sets[-1].size and child.plan[-1] not in state.plan:
                    state = child
        return state

    def comparison(self, state: State) -> State:
        """Compare a number or a date with a quantity, or with that of a named member."""
        rng, members, (path, kind) = self._rng, state.sets[-1], self._valued(state)
        if period := self._period(state):
            return self._walker.take(state, period)
        if len(path) == 1 and rng.random() < 0.12:
            if not (terms := namesakes(self._graph, self._walker.any_of(members, rng))):
                raise DeadEnd
            return self._walker.take(state, Keep(path, rng.choice(("<", ">")), ValueOf(terms)))
        return self._walker.take(state, self._compared(state, path, kind))

    def opposed(self, state: State) -> tuple[Keep, Keep]:
        """Return tests of one value that no member meets both of: "below 5" and "above 9"."""
        path, kind = self._valued(state)
        ends = [self.operands.quantity(state.sets[-1], path, kind) for _ in "ab"]
        low, high = sorted(ends, key=lambda end: end.low)
        if low.high >= high.low:
            raise DeadEnd
        first, second = self._rng.sample([Keep(path, "<", low), Keep(path, ">", high)], 2)
        return first, second

    def top(self, state: State) -> State:
        """Keep the first, the first few or the nth, by a value, a sum or a count."""
        rng = self._rng
        listed = Conditions(self._grammar, state.sets[-1], state.arrival).superlatives()
        orders = [legal.step.order for legal in listed if isinstance(legal.step, Top)]
        orders = [order for order in orders if order.by == "count" or self._is_measure(order.path)]
        if not orders or any(isinstance(step, Top) for step in state.plan):
            raise DeadEnd
        weights = [
            (4 if order.by == "value" else 1)
            * (2 if order.descending else 1)
            / len(order.path) ** 4
            for order in orders
        ]
        order = rng.choices(orders, weights)[0]
        return self._walker.take(state, Top(order, *self.places(state)))

    def places(self, state: State) -> tuple[int, int]:
        """Draw the first and the last place to keep: mostly the first alone."""
        place, draw = self._rng.choice((2, 3, 3, 4, 5, 5, 10)), self._rng.random()
        if draw < 0.27 and place < state.sets[-1].size:
            return place if draw < 0.07 and place <= 5 else 1, place
        return 1, 1

    def against_number(self, state: State, aggregate: Expression) -> State:
        """Compare an aggregate of each member, or of each group, with a number."""
        counted = isinstance(aggregate, Aggregate) and aggregate.function == "count"
        test = self._rng.choice(_COUNT_TESTS if counted else _COUNT_TESTS[:-1])
        number = self.operands.threshold(state, aggregate)
        if counted and number.low == 1 and test != "=":  # "has" and "has not" say the others
            test = ">"
        return self._walker.take(state, KeepIf(aggregate, test, number))

    def of_neighbours(self, state: State) -> Aggregate:
        """Draw the number of each member's neighbours by some hop, or a total of their values."""
        rng, attributes = self._rng, self._walker.attributes
        path = pick(rng, attributes.of(state).many)
        amounts = attributes.beyond(path[0]).amounts
        if amounts and rng.random() < 0.35:
            return Aggregate(rng.choice(_TOTALS), self._walker.values(path + rng.choice(amounts)))
        return Aggregate("count", Ends(path))

    def _is_measure(self, path: Path) -> bool:
        return path[-1].relation not in self._walker.attributes.identifiers

    def _valued(self, state: State) -> tuple[Path, ValueKind]:
        valued = self._grammar.available(state.sets[-1], state.arrival).valued
        valued = [entry for entry in valued if self._is_measure(entry[0])]
        near = [entry for entry in valued if len(entry[0]) == 1]
        return pick(self._rng, near if self._rng.random() < 0.9 else valued)

    def _compared(self, state: State, path: Path, kind: ValueKind) -> Keep:
        quantity = self.operands.quantity(state.sets[-1], path, kind)
        could_start = _is_whole_type(state) and quantity.low == quantity.high
        return Keep(path, self._rng.choice(_COMPARISONS[: -1 if could_start else None]), quantity)

    def _period(self, state: State) -> During | None:
        relations = self._graph.schema.relations
        valued = self._grammar.available(state.sets[-1], state.arrival).valued
        near = [(path[0], kind) for path, kind in valued if len(path) == 1]
        for (begin, kind), (end, other) in permutations(near, 2):
            if (
                kind == other != "duration"
                and START_RELATION.search(relations[begin.relation].words)
                and END_RELATION.search(relations[end.relation].words)
            ):
                when = self.operands.quantity(state.sets[-1], (begin,), kind)
                return During(begin, end, when) if self._rng.random() < 0.7 else None
        return None

    def _range(self, state: State) -> State:
        path, kind = self._valued(state)
        period = self.operands.range(state.sets[-1], path, kind)
        return self._walker.take(state, Keep(path, "=", period))

    def _calendar(self, state: State) -> State:
        """Keep those of a year or the like, of a month of any year, or of a time near today."""
        members, draw = state.sets[-1], self._rng.random()
        path = pick(self._rng, self._walker.attributes.of(state).dates)
        step: steps.Condition
        if draw < 0.25:
            step = KeepIf(DatePart(path, "month"), "=", self.operands.month(members, path))
        elif draw < 0.55:
            step = Keep(path, "=", self.operands.relative_date(members, path))
        else:
            step = Keep(path, "=", self.operands.quantity(members, path, "date"))
        return self._walker.take(state, step)

    def _text(self, state: State) -> State:
        rng, texts = self._rng, self._walker.attributes.of(state).texts
        named = self._graph.schema.mapping is None  # a table's names are in a column
        path, test = pick(rng, [*texts, *[()] * 2 * named]), rng.choice(_TEXT_TESTS)
        text = self.operands.fragment(state.sets[-1], path, test)
        return self._walker.take(state, Match(path, test, text, rng.random() < 0.12))

    def _either(self, state: State) -> State:
        """Keep those that meet one of two conditions, which may be the ends of one scale."""
        rng = self._rng
        if rng.random() < 0.25:
            first, second = self.opposed(state)
        else:
            first, second = (
                self._compared(state, *self._valued(state))
                if rng.random() < 0.5
                else self._equal(state)
                for _ in "ab"
            )
            if first.path == second.path:
                raise DeadEnd
        return self._walker.take(state, first, Either(second))

    def _against_average(self, state: State) -> State:
        amount = self._walker.values(pick(self._rng, self._walker.attributes.of(state).amounts))
        test = self._rng.choice(_COMPARISONS[1:5])
        return self._walker.take(state, KeepIf(amount, test, Aggregate("average", amount, "all")))

    def _against_attribute(self, state: State) -> State:
        rng, attributes = self._rng, self._walker.attributes.of(state)
        paths = pick(rng, [own for own in (attributes.amounts, attributes.dates) if len(own) > 1])
        left, right = map(self._walker.values, rng.sample(paths, 2))
        return self._walker.take(state, KeepIf(left, ">", right))

    def _by_neighbours(self, state: State) -> State:
        return self.against_number(state, self.of_neighbours(state))

    def _presence(self, state: State) -> State:
        listed = Conditions(self._grammar, state.sets[-1], state.arrival).presence()
        keeps = [legal.step for legal in listed if isinstance(legal.step, Keep)]
        keeps = [keep for keep in keeps if self._leads_onward(state, keep.path[0])]
        # Of a few, one that tells the members apart: nobody asks for what every member has.
        for keep in self._rng.sample(keeps, min(len(keeps), 6)):
            if 0 < (child := self._walker.take(state, keep)).sets[-1].size < state.sets[-1].size:
                return child
        raise DeadEnd

    def _leads_onward(self, state: State, hop: Hop) -> bool:
        back = self._grammar.reverse_hops(state.arrival) if state.arrival else ()
        return hop not in back and hop.direction != "both"

    def _equality(self, state: State) -> State:
        keep = self._equal(state)
        if len(keep.path) == 1 and self._rng.random() < 0.12:
            return self._walker.take(state, Keep(keep.path, "!=", keep.operand))
        if _is_whole_type(state):
            raise DeadEnd
        return self._walker.take(state, keep)

    def _equal(self, state: State) -> Keep:
        graph, walker, rng = self._graph, self._walker, self._rng
        hops = [hop for hop in walker.single_hops(state) if self._leads_onward(state, hop)]
        path: Path = (pick(rng, hops),)
        end = walker.any_of(graph.follow(state.sets[-1], path[0]), rng)
        if isinstance(end, Node) and not graph.name(end):
            onward = [h for h in graph.hops(graph.select([end])) if h.direction == "forward"]
            onward = [h for h in onward if h.relation not in graph.schema.type_relations]
            path += (pick(rng, onward),)
            end = walker.any_of(graph.follow(graph.select([end]), path[1]), rng)
        terms = namesakes(graph, end)
        relation = graph.schema.relations[path[-1].relation]
        is_name = relation.label or walker.name_relations.get(relation.id)
        if not terms or is_name or relation.kind or terms == state.plan[0].named_terms:
            raise DeadEnd
        return Keep(path, "=", terms)


def _is_whole_type(state: State) -> bool:
    """Return whether nothing has narrowed a type. "Every X whose R is Y" then starts at Y."""
    every = isinstance(start := state.plan[0], Start) and start.instances
    return every and all(isinstance(step, Follow) for step in state.plan[1:])
