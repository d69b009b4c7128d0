"""Draw what is asked of a set of records: their attributes, totals or groups, maybe as a table."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Path
from hoptrail.plans.legal.listing import aggregates
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.states import State
from hoptrail.plans.legal.tables import TableSteps
from hoptrail.plans.steps import Column, Follow, Group, Reduce, Sort, Stop, Top, TopBy
from hoptrail.plans.tables import expressions
from hoptrail.plans.tables.expressions import Aggregate, Arithmetic, Ends, Expression, PlanValue
from hoptrail.synthesis.sampling.conditions import ConditionSampler
from hoptrail.synthesis.sampling.records import RecordSampler
from hoptrail.synthesis.sampling.walker import DeadEnd, Walker, pick

_TRIES = 6  # of one form, so that those which need more of the graph are not drawn less
_FUNCTIONS: tuple[expressions.Function, ...] = ("sum", "average", "maximum", "minimum")
_OPERATORS: tuple[expressions.Operator, ...] = ("sum", "difference", "product", "product", "ratio")
_SUMMED: tuple[expressions.Operator, ...] = ("product", "product", "difference")
_UNITS: tuple[expressions.DateUnit, ...] = ("year", "year", "month", "year and month")
_ITSELF, _GROUP_SIZE = Ends(), Aggregate("count", over="group")


class ReportSampler:
    """Draws one question's plan: first the form of its answer, and then a set that suits that."""

    def __init__(self, walker: Walker, conditions: ConditionSampler, rng: random.Random) -> None:
        self._walker, self._graph, self._attributes = walker, walker.graph, walker.attributes.of
        self._conditions, self._rng = conditions, rng
        self._identifiers = walker.attributes.identifiers
        self._records = RecordSampler(walker, conditions, rng)

    def sample(self) -> State | None:
        """Return a finished plan, or None where the graph has nothing for the drawn form."""
        forms: dict[Callable[[], State], float] = {
            self._listed: 6,
            self._counted: 7,
            self._attribute: 9,
            self._reduced: 5,
            self._ranked: 8,
            self._groups: 7,
            self._shared: 2,
            self._columns: 16,
            self._sorted: 9,
            self._each_with_total: 6,
            self._totals: 4,
            self._group_totals: 18,
            self._everything: 2,
            self._calculated: 5,
        }
        form = self._rng.choices(list(forms), list(forms.values()))[0]
        for _ in range(_TRIES):
            try:
                state = form()
            except DeadEnd:
                continue
            if state.sets[-1].size:
                return state if state.finished else self._walker.take(state, Stop())
        return None

    def _listed(self) -> State:
        return self._named(self._records.members(0.2))

    def _counted(self) -> State:
        return self._walker.take(self._records.members(0.3), Reduce("count"))

    def _attribute(self) -> State:
        """One attribute of the members, or the number of its distinct values."""
        state = self._records.members(0.4)
        if self._rng.random() < 0.3:
            key = pick(self._rng, [path for path in self._attributes(state).keys if len(path) == 1])
            return self._walker.take(state, Follow(key[0]), Reduce("count"))
        return self._walker.take(state, Follow(self._own(state, 1)[0][0]))

    def _reduced(self) -> State:
        state = self._records.members(0.45)
        attributes = self._attributes(state)
        values = self._walker.values(pick(self._rng, attributes.amounts * 4 + attributes.dates))
        step = self._rng.choice(aggregates(values.path, values.kind or "number")).step
        return self._walker.take(state, step)

    def _ranked(self) -> State:
        return self._described(self._conditions.top(self._records.members(0.75)))

    def _groups(self) -> State:
        """The groups that pass a test or come first, without their totals."""
        state, total = self._grouped()
        ranked = self._rng.random() < 0.6
        state = self._top(state, total) if ranked else self._conditions.against_number(state, total)
        if not ranked and self._rng.random() < 0.15:
            return self._walker.take(state, Reduce("count"))
        return self._described(state) if self._has_attributes(state) else state

    def _shared(self) -> State:
        return self._records.both()

    def _columns(self) -> State:
        state = self._records.two()[0] if self._rng.random() < 0.15 else self._records.members(0.4)
        return self._showing(state, self._shown(state))

    def _sorted(self) -> State:
        rng, state = self._rng, self._records.members(0.65)
        attributes, draw = self._attributes(state), rng.random()
        shown = self._shown(state) if draw < 0.45 else [Ends(self._own(state, 1)[0])] * (draw < 0.8)
        paths = [column.path for column in shown] or [()]
        measures = attributes.amounts + attributes.dates
        keys = measures + [path for path in paths if path in measures] * 4
        keys += [path for path in paths if path in attributes.texts or not path][:1] * 2
        key = pick(rng, keys)
        by = self._walker.values(key) if key else _ITSELF
        state = self._walker.take(state, Sort(by, rng.random() < (0.55 if by.kind else 0.2)))
        return self._showing(state, shown) if shown else self._named(state)

    def _each_with_total(self) -> State:
        """Each member beside a count or a total of its neighbours."""
        state = self._records.members(0.75)
        total = self._conditions.of_neighbours(state)
        return self._showing(self._arranged(state, total), [*self._labels(state), total])

    def _totals(self) -> State:
        state = self._records.members(0.55)
        return self._showing(state, self._aggregates(state, "all", self._rng.choice((2, 2, 3))))

    def _group_totals(self) -> State:
        rng, members = self._rng, self._records.members(0.72)
        totals = self._aggregates(members, "group", rng.choices((1, 2, 3), (80, 16, 4))[0])
        state = self._group(members, totals)
        tested = totals[0] if rng.random() < 0.8 else _GROUP_SIZE
        labels: list[Expression] = []
        if self._has_attributes(state) and rng.random() < 0.25:
            labels += (label for label in self._labels(state) if label.path)
        return self._showing(self._arranged(state, tested), labels + totals)

    def _everything(self) -> State:
        state = self._records.two()[0] if self._rng.random() < 0.4 else self._records.members(0.3)
        tables = TableSteps(self._walker.grammar, Requests(frozenset({"asks everything"})))
        listed = [x.step for x in tables.first_layout(state) if x.step.kind == "everything"]
        return self._walker.take(state, pick(self._rng, listed))

    def _calculated(self) -> State:
        """Arithmetic: for each member, to rank them, on extremes, between two, or a percentage."""
        rng, walker, draw = self._rng, self._walker, self._rng.random()
        if draw > 0.9:
            state, other = self._records.two()
            amount = walker.values(pick(rng, self._attributes(state).amounts))
            theirs = PlanValue((*other.plan, Reduce("maximum", amount.path)))
            return self._showing(state, [Arithmetic("difference", amount, theirs)])
        if draw < 0.2:
            every = self._records.every()
            if every.arrival is not None:
                raise DeadEnd
            state = rng.choice((self._records.narrowed, self._records.having))(every)
            whole = PlanValue((*every.plan, Reduce("count")))
            share = Arithmetic("percentage", Aggregate("count", over="all"), whole)
            return self._showing(state, [share])
        state = self._records.members(0.6)
        if draw < 0.3:
            amount = walker.values(pick(rng, self._attributes(state).amounts))
            ends = Aggregate("maximum", amount, "all"), Aggregate("minimum", amount, "all")
            return self._showing(state, [Arithmetic("difference", *ends)])
        if draw < 0.45:
            value = self._arithmetic(state, _SUMMED)
            return self._showing(state, [Aggregate(rng.choice(_FUNCTIONS[:2]), value, "all")])
        value = self._arithmetic(state, _OPERATORS)
        if draw < 0.58:
            return self._top(self._named(state), value)
        return self._showing(state, [*self._labels(state), value])

    def _named(self, state: State) -> State:
        """Return the state, if its members have names to list."""
        if not any(map(self._graph.name, self._graph.members(state.sets[-1], 1).items)):
            raise DeadEnd
        return state

    def _has_attributes(self, state: State) -> bool:
        """Return whether the groups of a plan are nodes."""
        group = next(step for step in state.plan if isinstance(step, Group))
        return not self._graph.schema.holds_values(group.path[-1].relation)

    def _described(self, state: State) -> State:
        """Ask for the members themselves, for one of their attributes, or for several."""
        draw = self._rng.random()
        if draw < 0.3:
            return self._walker.take(state, Follow(self._own(state, 1)[0][0]))
        return self._showing(state, self._shown(state)) if draw < 0.55 else self._named(state)

    def _own(self, state: State, count: int) -> list[Path]:
        """Draw up to so many different attributes. Names are likelier, and come first."""
        own, names = self._attributes(state).own, self._walker.name_relations
        if state.arrival is None and state.sets[0].size == 1:  # the question has its name
            own = [path for path in own if path[0].relation not in names]
        if self._rng.random() < 0.75:
            own = [path for path in own if path[0].relation not in self._identifiers]
        if not own:
            raise DeadEnd
        weights = [4 if hop.relation in names else 1 for (hop,) in own]
        drawn = dict.fromkeys(self._rng.choices(own, weights, k=9))
        return sorted(list(drawn)[:count], key=lambda path: path[0].relation not in names)

    def _labels(self, state: State) -> list[Ends]:
        """Draw the columns that say whose a computed value is."""
        paths = self._own(self._named(state), self._rng.choice((1, 1, 2)))
        named = paths[0][0].relation in self._walker.name_relations
        return list(map(Ends, paths)) if named and self._rng.random() < 0.5 else [_ITSELF]

    def _shown(self, state: State) -> list[Ends]:
        """Draw two to four columns."""
        rng, far = self._rng, self._attributes(state).far
        count = rng.choices((2, 3, 4), (62, 28, 10))[0]
        paths, names = self._own(state, count), self._walker.name_relations
        far = [path for path in far if path[-1].relation not in self._identifiers]
        if far and rng.random() < 0.3:
            weights = [8 if path[-1].relation in names else 1 for path in far]
            added = rng.choices(far, weights)[0]
            paths = [*(path for path in paths[: count - 1] if path != added[:1]), added]
        unnamed = all(path[0].relation not in names for path in paths)
        if unnamed and state.sets[0].size + len(state.plan) > 2 and rng.random() < 0.55:
            self._named(state)
            paths = [(), *paths[-(count - 1) :]]
        if len(paths) < 2:
            raise DeadEnd
        return list(map(Ends, paths))

    def _showing(self, state: State, columns: Sequence[Expression]) -> State:
        ordered = sorted(columns, key=self._walker.grammar.side_paths.column_order.key)
        return self._walker.take(state, *map(Column, ordered))

    def _arithmetic(self, state: State, operators: Sequence[expressions.Operator]) -> Arithmetic:
        """Draw arithmetic on two amounts of a member, or the days between two of its dates."""
        rng, attributes = self._rng, self._attributes(state)
        paths = pick(rng, [x for x in (attributes.amounts, attributes.dates) if len(x) > 1][:1])
        operator = rng.choice(operators) if paths is attributes.amounts else "difference"
        pair = rng.sample(paths, 2)
        if operator in ("sum", "product"):
            pair.sort(key=paths.index)
        return Arithmetic(operator, *map(self._walker.values, pair))

    def _aggregates(self, state: State, over: expressions.Extent, count: int) -> list[Expression]:
        """Draw so many different aggregates of a set's members, mostly of one amount."""
        rng, attributes = self._rng, self._attributes(state)
        found: dict[Expression, None] = {}
        measures = attributes.amounts * 5 + attributes.dates
        path = rng.choice(measures) if measures else ()
        for _ in range(3 * count):
            draw = rng.random()
            if draw < 0.06 and (keys := [key for key in attributes.keys if len(key) == 1]):
                found[Aggregate("count", Ends(rng.choice(keys)), over)] = None
            elif draw < (0.45 if count == 1 else 0.2) or not path:
                found[Aggregate("count", over=over)] = None
            elif draw > 0.93 and count == 1 and len(attributes.amounts) > 1:
                found[Aggregate("sum", self._arithmetic(state, _SUMMED), over)] = None
            else:
                values = self._walker.values(path)
                functions = _FUNCTIONS[2:] if values.kind == "date" else _FUNCTIONS + _FUNCTIONS[:2]
                found[Aggregate(rng.choice(functions), values, over)] = None
                path = rng.choice(measures) if rng.random() < 0.25 else path
            if len(found) == count:
                return list(found)
        raise DeadEnd

    def _grouped(self) -> tuple[State, Expression]:
        """Return some groups, and an aggregate to test or rank them by."""
        members = self._records.members(0.75)
        counted = self._rng.random() < 0.5
        totals = [_GROUP_SIZE] if counted else self._aggregates(members, "group", 1)
        return self._group(members, [*totals]), totals[0]

    def _group(self, state: State, totals: list[Expression]) -> State:
        """Group by an attribute that the plan has not used, or by a part of a date."""
        rng, attributes = self._rng, self._attributes(state)
        used = {*expressions.hops_of(*totals), *(hop for step in state.plan for hop in step.hops)}
        keys = [path for path in attributes.keys if path[-1] not in used]
        keys = [path for path in keys if len(path) == 1 or rng.random() < 0.3]
        if attributes.dates and rng.random() < 0.22:
            step = Group(rng.choice(attributes.dates), rng.choice(_UNITS))
        else:
            step = Group(pick(rng, keys))
        grouped = self._walker.take(state, step)
        if grouped.sets[-1].size < 2:
            raise DeadEnd
        return grouped

    def _top(self, state: State, by: Expression) -> State:
        descending, places = self._rng.random() < 0.75, self._conditions.places(state)
        match by:
            case Aggregate("count" | "sum" as how, Ends(path, kind), "member"):
                order = Order(path, how, descending, kind or "number")
                return self._walker.take(state, Top(order, *places))
        return self._walker.take(state, TopBy(by, descending, *places))

    def _arranged(self, state: State, total: Expression) -> State:
        """Sometimes keep the members that a total picks out, or put them in its order."""
        draw = self._rng.random()
        if draw < 0.12:
            return self._conditions.against_number(state, total)
        if draw < 0.24:
            return self._top(state, total)
        if draw < 0.42:
            return self._walker.take(state, Sort(total, self._rng.random() < 0.75))
        return state
