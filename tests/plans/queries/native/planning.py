"""Random plans of every kind of step, which mostly fit the sets that they are applied to."""

from dataclasses import replace

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Quantity
from hoptrail.plans.parts.paths import path_kind, walk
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
    Reduce,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.steps.running import grouping_of, run_steps
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    PlanValue,
    kind_of,
)
from hoptrail.plans.tables.values import Calculation

UNITS = ["year", "month", "year and month"]
TESTS = ["=", "!=", "<", "<=", ">", ">="]
SPANS = {"number": 1.5, "date": 365 * 86_400, "time": 3600, "duration": 60}


class Planner:
    def __init__(self, rng, graph):
        self.rng, self.graph = rng, graph

    def plan(self):
        steps = self._steps(self.rng.randint(0, 4))
        return (*steps, *self._ending(steps))

    def _steps(self, count, nested=False):
        rng, steps = self.rng, [self._start()]
        for _ in range(count):
            makers = [self._keep_if, self._top_by]
            if not self._is_dated(steps):
                makers += [self._follow] * 4 + [self._keep] * 3 + [self._match, self._during]
                makers += [self._top] + [self._group, self._group, self._combine] * (not nested)
            if isinstance(steps[-1], Keep | Match | KeepIf | During | Either):
                makers += [self._either] * 2
            make = rng.choice(makers)
            for _ in range(4):
                if self._set([*steps, step := make(steps)]).size:
                    break
            steps.append(step)
        return steps

    def _set(self, steps):
        return run_steps(self.graph, steps)[-1]

    def _grouping(self, steps):
        return grouping_of(run_steps(self.graph, steps), steps)

    def _is_dated(self, steps):
        return bool((grouping := self._grouping(steps)) and grouping.key.unit)

    def _some(self, members, most=2):
        terms = self.graph.members(members, 99).items
        count = min(len(terms), self.rng.choice([1, 1, most]))
        return tuple(self.rng.sample(terms, count)) or (Literal("nothing"),)

    def _start(self):
        every = Start((self.rng.choice(self.graph.schema.types),), instances=True)
        members = self._set([every])
        if (chance := self.rng.random()) < 0.6:
            return every
        path = self._path(members, 1) if chance > 0.9 else ()
        return Start(self._some(walk(self.graph, members, path), 3))

    def _path(self, members, length, kinds=()):
        """Some hops that lead somewhere. With `kinds`, the last has such values if any does."""
        graph, path = self.graph, ()
        relations = graph.schema.relations
        for number in range(length):
            hops = [
                hop
                for hop in graph.hops(walk(graph, members, path))
                if hop.relation not in graph.schema.type_relations
            ] or [Hop("missing")]
            known = [hop for hop in hops if hop.relation in relations]
            if number < length - 1:
                fitting = [h for h in known if relations[h.relation].literal < 1]
                fitting = fitting if self.rng.random() < 0.8 else []
            else:
                fitting = [h for h in known if relations[h.relation].kind in kinds]
                fitting = [hop for hop in fitting if hop.direction == "forward"]
            hop = self.rng.choice(fitting or hops)
            if hop in known and relations[hop.relation].links_similar_nodes:
                direction = "both" if self.rng.random() < 0.25 else hop.direction
                hop = Hop(hop.relation, direction, self.rng.random() < 0.25)
            path += (hop,)
        return path

    def _side(self, members, kinds=()):
        return self._path(members, self.rng.choice([1, 1, 1, 2, 2, 3]), kinds)

    def _valued(self, members, kinds=("number", "number", "date", "time")):
        kind = self.rng.choice(kinds)
        if self.graph.extreme(members, kind, True):
            return Ends((), kind)
        path = self._side(members, (kind,))
        found = path_kind(self.graph, path)
        return Ends(path, found if found in kinds else kind)

    def _follow(self, steps):
        exclude = self.rng.randrange(len(steps)) if self.rng.random() < 0.25 else None
        if exclude is not None and self._is_dated(steps[: exclude + 1]):
            exclude = None
        return Follow(self._path(self._set(steps), self.rng.choice([1, 2]))[0], exclude)

    def _quantity(self, members, path):
        ends = self._some(walk(self.graph, members, path), 9)
        values = [value for term in ends if (value := self.graph.value(term))]
        point = self.rng.choice(values or [Quantity("number", 2.0, 2.0, "2")])
        low = point.low + self.rng.choice([0, 0, 0, 0.5])
        return Quantity(point.kind, low, low + self.rng.choice([0, SPANS[point.kind]]), point.text)

    def _keep(self, steps):
        rng, members = self.rng, self._set(steps)
        test = rng.choice([*TESTS, "=", "=", "!=", "has", "has not", "is a"])
        path = self._side(members) if rng.random() < 0.9 else ()
        if test in ("has", "has not", "is a"):
            return Keep(
                path, test, (rng.choice(self.graph.schema.types),) if test == "is a" else None
            )
        if test in ("=", "!=") and rng.random() < 0.7:
            named = self._some(walk(self.graph, members, path))
            return Keep(path, test, rng.choice([named, named, ValueOf(self._some(members))]))
        path = self._valued(members).path
        quantity = self._quantity(members, path)
        return Keep(path, test, rng.choice([quantity, quantity, ValueOf(self._some(members))]))

    def _match(self, steps):
        rng, members = self.rng, self._set(steps)
        path = self._path(members, rng.choice([0, 1, 1, 2]), (None,))
        name = self.graph.name(self._some(walk(self.graph, members, path))[0]) or "a%"
        size, start = rng.randint(1, 4), rng.randrange(len(name))
        pieces = {"starts with": name[:size], "ends with": name[-size:]}
        test = rng.choice(["contains", *pieces])
        text = pieces.get(test, name[start : start + size])
        return Match(path, test, rng.choice([text, text.upper()]), rng.random() < 0.25)

    def _during(self, steps):
        members = self._set(steps)
        begin, end = (self._path(members, 1, ("date",))[0] for _ in range(2))
        when = self._quantity(members, (begin,))
        return During(*self.rng.choice([(begin, end), (begin, None), (None, end)]), when)

    def _either(self, steps):
        before = steps[: Either.first_condition(steps)]
        makers = [self._keep, self._keep, self._match, self._during] * (not self._is_dated(before))
        return Either(self.rng.choice([*makers, self._keep_if])(before))

    def _places(self):
        first = self.rng.choice([1, 1, 1, 2, 3])
        return first, first + self.rng.choice([0, 0, 1, 2])

    def _top(self, steps):
        members, by = self._set(steps), self.rng.choice(["value", "value", "count", "sum"])
        ends = self._valued(members) if by == "value" else self._valued(members, ("number",))
        path = self._side(members) if by == "count" else ends.path
        return Top(Order(path, by, self.rng.random() < 0.5, ends.kind), *self._places())

    def _top_by(self, steps):
        return TopBy(self._key(steps), self.rng.random() < 0.5, *self._places())

    def _keep_if(self, steps):
        rng, left = self.rng, self._computed(steps)
        kind = kind_of(self.graph.schema, left)
        calculation = Calculation.after(self.graph, run_steps(self.graph, steps), steps)
        low = rng.choice([v for v in calculation.cells(left).values.tolist() if v == v] or [1.0])
        constant = Quantity(kind, low, low + rng.choice([0, 0, SPANS[kind]]), "Y")
        functions = ["minimum", "maximum"] + ["average"] * 2 * (kind == "number")
        rights = [constant, constant, Aggregate(rng.choice(functions), left, "all")]
        if kind == "number":
            rights += [self._plan_value(), self._number(steps)]
        return KeepIf(left, rng.choice(TESTS), rng.choice(rights))

    def _plan_value(self):
        steps = self._steps(self.rng.randint(0, 1), nested=True)
        reduction = self.rng.choice(["count", "sum", "average", "minimum", "maximum"])
        path = self._side(self._set(steps), ("number",))
        if reduction == "count" or path_kind(self.graph, path) != "number":
            return PlanValue((*steps, Reduce("count")))
        return PlanValue((*steps, Reduce(reduction, path)))

    def _group(self, steps):
        members = self._set(steps)
        if self.rng.random() < 0.25:
            return Group(self._valued(members, ("date",)).path, self.rng.choice(UNITS))
        return Group(self._side(members))

    def _combine(self, steps):
        operation = self.rng.choice(["and", "or", "all but"])
        for _ in range(4):
            other = self._steps(self.rng.randint(0, 2), nested=True)
            if self.graph.intersect(self._set(other), self._set(steps)).size:
                return Combine(operation, tuple(other))
        alike = [step for step in steps if isinstance(step, Start | Follow | Group)]
        alike = [replace(s, exclude=None) if isinstance(s, Follow) else s for s in alike]
        return Combine(operation, (*alike, self._keep(alike)))

    def _aggregate(self, steps, over=None, kinds=("number", "date")):
        rng, grouping = self.rng, self._grouping(steps)
        over = over or ("group" if grouping and rng.random() < 0.8 else "member")
        if over == "member" and self._is_dated(steps):
            over = "group"
        function = rng.choice(
            ["count", "count", "occurrences", "sum", "average", "minimum", "maximum"]
        )
        if over == "all" and grouping and (grouping.key.unit or rng.random() < 0.5):
            return Aggregate(function, self._aggregate(steps, "group", ("number",)), over)
        members = grouping.members if over == "group" else self._set(steps)
        if function in ("count", "occurrences"):
            is_bare = over != "member" and rng.random() < 0.5
            return Aggregate(function, Ends(() if is_bare else self._side(members)), over)
        if over != "member" and rng.random() < 0.2:
            sides = (self._valued(members, ("number",)) for _ in range(2))
            return Aggregate(function, Arithmetic(rng.choice(["product", "ratio"]), *sides), over)
        kinds = kinds if function in ("minimum", "maximum") else ("number",)
        if None in kinds and rng.random() < 0.3:
            return Aggregate(function, Ends(self._side(members, (None,))), over)
        return Aggregate(function, self._valued(members, tuple(filter(None, kinds))), over)

    def _number(self, steps):
        if self._is_dated(steps) or self.rng.random() < 0.5:
            return self._aggregate(steps, self.rng.choice([None, None, "all"]), ("number",))
        return self._valued(self._set(steps), ("number",))

    def _computed(self, steps):
        rng, chance = self.rng, self.rng.random()
        if chance < 0.25:
            operator = rng.choice(["sum", "difference", "product", "ratio", "percentage"])
            right = rng.choice([self._number(steps), Quantity("number", -2.0, -2.0, "-2")])
            return Arithmetic(operator, self._number(steps), right)
        if self._is_dated(steps):
            return self._aggregate(steps) if chance < 0.9 else self._grouping(steps).key.shown
        dates = [self._valued(self._set(steps), ("date",)) for _ in range(2)]
        if chance < 0.3:
            return Arithmetic("difference", *dates)
        return (
            DatePart(dates[0].path, rng.choice(UNITS)) if chance < 0.4 else self._aggregate(steps)
        )

    def _key(self, steps):
        if self._is_dated(steps) or (chance := self.rng.random()) < 0.5:
            return self._computed(steps)
        members = self._set(steps)
        if chance < 0.8:
            return self._valued(members)
        return Ends(self._path(members, self.rng.choice([0, 1, 1, 2]), (None,)))

    def _ending(self, steps):
        rng, members, dated = self.rng, self._set(steps), self._is_dated(steps)
        chance = rng.random()
        if chance < 0.2:
            kinds = ["count"] + ["exists", "sum", "average", "minimum", "maximum"] * (not dated)
            if (kind := rng.choice(kinds)) in ("count", "exists"):
                return [Reduce(kind)]
            wanted = ("number",) if kind in ("sum", "average") else ("number", "date")
            return [Reduce(kind, self._side(members, wanted))]
        if chance < 0.3:
            every = ("number", "date", None)
            return [*(Column(self._aggregate(steps, "all", every)) for _ in range(2)), Stop()]
        sorts = [
            Sort(self._key(steps), rng.random() < 0.5) for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        if chance < 0.55:
            return [*sorts, Stop()]
        if chance < 0.6 and not dated:
            hops = dict.fromkeys(self._path(members, 1)[0] for _ in range(3))
            return [*sorts, Everything(tuple(hops), wide=rng.random() < 0.5), Stop()]
        return [*sorts, *(Column(self._column(steps)) for _ in range(rng.randint(1, 3))), Stop()]

    def _column(self, steps):
        chance = self.rng.random()
        if chance < 0.2:
            return self._aggregate(steps, kinds=("number", "date", None))
        if chance < 0.45 or self._is_dated(steps):
            return self._computed(steps)
        return Ends(self._path(self._set(steps), self.rng.choice([0, 1, 1, 1, 2])))
