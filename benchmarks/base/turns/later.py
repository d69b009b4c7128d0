"""What people ask next after a plan."""

from dataclasses import replace

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Quantity
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.steps import (
    Combine,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Sort,
    Start,
    Top,
    TopBy,
)
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Aggregate, Ends, hops_of
from turns.earlier import Changes
from turns.parts import COUNT, GROUP_SIZE, MEMBERS, Parts, as_column, is_of_type, key_of, runs

_OPPOSITE = {"=": "!=", "!=": "=", "has": "has not", "has not": "has", "<": ">", ">": "<"}
_FUNCTIONS = ("average", "average", "sum", "minimum", "maximum")
_SAMPLE = 40


class Later(Changes):
    """Changes one thing in a plan."""

    def draw(self, parts):
        """Return the given parts with those of a follow-up, or None if the change is unfit."""
        ways = {self._narrow: 14, self._rank: 12, self._sort: 7, self._group: 9, self._move: 7}
        ways |= {self._other_columns: 3, self._further_column: 4, self._fewer_columns: 4}
        ways |= {self._count: 4, self._total: 5, self._list: 7, self._other_total: 10}
        ways |= {self._other_value: 14, self._opposite: 16, self._drop: 3, self._either: 2}
        ways |= {self._other_place: 3, self._other_key: 6, self._key: 8, self._one: 3}
        (way,) = self._rng.choices(list(ways), list(ways.values()))
        if way in (self._drop, self._opposite, self._either, self._narrow):
            parts = self._splitter.from_type(parts)
        later = way(parts)
        return (parts, later) if later and later != parts else None

    def _asked_anew(self, parts):
        """Return parts as they are, or with a count or other columns."""
        draw = self._rng.random()
        if draw < 0.62 or parts.group:
            return parts
        if draw < 0.8 and not parts.rank:
            return parts.showing(*(MEMBERS if parts.is_total else COUNT))
        return parts.showing(*self._columns(parts))

    def _value(self, handle, path):
        """Draw a named end of a path."""
        ends = self._graph.members(walk(self._graph, handle, path), _SAMPLE).items
        return self._pick(end for end in ends if 1 < len(self._graph.name(end) or "") < 40)

    def _number(self, handle, path):
        value = (end := self._value(handle, path)) and self._graph.value(end)
        if not value or value.kind != "number" or value.low < 2:
            return None
        number = round(value.low) if value.low < 2100 else int(float(f"{value.low:.2g}"))
        return Quantity("number", number, number, str(number))

    def _test(self, of):
        """Draw a condition for some members: that of a real question, or one on a value."""
        real = [x for x in self._phrases.filters[of.type] if not isinstance(x[0], Top | TopBy)]
        if real and self._rng.random() < 0.6:
            return self._rng.choice(real)
        if of.amounts and self._rng.random() < 0.45:
            number = self._number(of.handle, path := self._rng.choice(of.amounts).path)
            return number and (Keep(path, self._rng.choice(("<", ">", ">", ">=")), number),)
        path = self._pick([*self._categories(of), *((hop,) for hop in of.links)])
        value = path and self._value(of.handle, path)
        return value and (Keep(path, "=", (value,)),)

    def _categories(self, of):
        relations = self._graph.schema.relations
        own = ((x.path, relations[x.path[0].relation]) for x in of.columns if x.path)
        return [path for path, r in own if not r.kind and r.targets < 0.8 * r.sources]

    def _narrow(self, parts):
        at = last_move(parts.members) if parts.group else len(parts.members) - bool(parts.rank)
        before, after = parts.members[:at], parts.members[at:]
        if (of := self._splitter.members(before)).handle.size < 2:
            return None
        if (
            parts.group
            and not parts.filters
            and GROUP_SIZE in parts.shown
            and self._rng.random() < 0.6
        ):
            number = self._rng.choice((1, 1, 2, 2, 3))
            bound = Quantity("number", number, number, str(number))
            kept = parts.plus(KeepIf(GROUP_SIZE, self._rng.choice((">", ">=", "<")), bound))
            return self._rng.choice((kept, kept.showing(*MEMBERS)))
        if not (test := self._test(of)) or test[0].hops in [step.hops for step in before]:
            return None
        if not 0 < self._splitter.members((*before, *test)).handle.size < of.handle.size:
            return None
        later = replace(parts, members=(*before, *test, *after))
        return later if after else self._asked_anew(later)

    def _rank(self, parts):
        of, rng = self._of(parts), self._rng
        if parts.rank or of.handle.size < 2:
            return None
        last, descending = rng.choice((1, 1, 1, 1, 3, 3, 2, 5)), rng.random() < 0.65
        real = [x[0] for x in self._phrases.filters[of.type] if isinstance(x[0], Top | TopBy)]
        key = self._pick(x for x in parts.shown if getattr(x, "over", "") == "group")
        if parts.sorts:
            key, descending = key_of(parts.sorts[0])
        elif not parts.group:
            shown = [ends for ends in of.amounts if as_column(ends) in parts.shown]
            key = self._pick(shown or of.amounts)
        if real and not (parts.group or parts.sorts) and rng.random() < 0.4:
            step = rng.choice(real)
        elif isinstance(key, Ends) and key.kind:
            step = Top(Order(key.path, "value", descending, key.kind), 1, last)
        elif isinstance(key, Aggregate):
            step = TopBy(key, descending, 1, last)
        else:
            return None
        later = Parts((*parts.members, step), MEMBERS if parts.is_total else parts.shown)
        return (
            later.showing(*MEMBERS)
            if parts.group and rng.random() < 0.7
            else self._asked_anew(later)
        )

    def _sort(self, parts):
        of = self._of(parts)
        if parts.is_total or parts.rank or parts.sorts or of.handle.size < 3:
            return None
        keys = [x for x in parts.shown if getattr(x, "over", "") == "group"] * 4
        keys += [x for x in of.amounts if as_column(x) in parts.shown] * 3
        key = self._pick([*keys, *of.amounts, *[Ends()] * (Ends() in parts.shown)])
        return key and replace(parts, sorts=(Sort(key, self._rng.random() < 0.5),))

    def _group(self, parts):
        of = self._of(parts)
        if parts.group or parts.rank or of.handle.size < 4:
            return None
        paths = [*self._categories(of), *(group.path for group in self._phrases.groups[of.type])]
        paths = [path for path in paths if path not in [step.hops for step in parts.filters]]
        shown = [path for path in paths if Ends(path) in parts.shown]
        if not (path := self._pick(shown or paths)):
            return None
        members = (*parts.members, Group(path))
        if parts.is_total and all(isinstance(x, Aggregate) for x in parts.shown):
            return Parts(members, (Ends(), *(replace(x, over="group") for x in parts.shown)))
        if self._rng.random() < 0.4:
            return Parts((*members, TopBy(GROUP_SIZE, self._rng.random() < 0.8)))
        return Parts(members, (Ends(), GROUP_SIZE))

    def _move(self, parts):
        arrivals = [hop for step in parts.members for hop in step.hops]
        links = [hop for hop in self._of(parts).links if hop.reverse() not in arrivals]
        if len(parts.members) > 4 or not (hop := self._pick(links)):
            return None
        later = Parts((*parts.members, Follow(hop)))
        if self._grammar.unnamed(hop) > 0.5:
            onward = (x for x in self._of(later).links if x != hop.reverse())
            if not (hop := self._pick(x for x in onward if self._grammar.unnamed(x) < 0.5)):
                return None
            later = later.plus(Follow(hop))
        return self._asked_anew(later)

    def _other_columns(self, parts):
        if parts.group and not parts.filters:
            return None
        kind = self._of(parts).type
        if self._rng.random() < 0.1 and kind and (everything := self._splitter.everything(kind)):
            return parts.showing(*everything)
        return parts.showing(*self._columns(parts))

    def _further_column(self, parts):
        of = self._of(parts)
        if parts.is_total or parts.is_everything:
            return None
        if parts.group and self._rng.random() < 0.7:
            grouped = self._splitter.members(parts.members[: last_move(parts.members)])
            return parts.showing(*parts.shown, self._aggregate(grouped, "group") or GROUP_SIZE)
        column = self._pick(x for x in of.columns if x not in parts.shown)
        return column and parts.showing(*parts.shown, column)

    def _fewer_columns(self, parts):
        if parts.is_everything:
            return parts.showing(*self._columns(parts))
        if len(parts.shown) < 2 or parts.group:
            return None
        count = self._rng.choice((1, len(parts.shown) - 1))
        return parts.showing(*self._rng.sample(parts.shown, count))

    def _count(self, parts):
        if parts.is_total or parts.rank or self._of(parts).handle.size < 2:
            return None
        if parts.group and not parts.filters:
            return None
        path = self._rng.random() < 0.2 and self._pick(self._categories(self._of(parts)))
        return parts.showing(*([Aggregate("count", Ends(path), "all")] if path else COUNT))

    def _aggregate(self, of, over, shown=()):
        numbers = [ends for ends in of.amounts if ends.kind == "number"]
        ends = self._pick([x for x in numbers if as_column(x) in shown] or numbers)
        return ends and Aggregate(self._pick(self._functions(ends)), ends, over)

    def _functions(self, values):
        """Return the aggregates that make sense of some values. Nobody adds up years."""
        words = " ".join(self._graph.schema.relations[h.relation].words for h in hops_of(values))
        if "year" in words or getattr(values, "kind", None) == "date":
            return "minimum", "maximum"
        adds_up = not any(word in words for word in ("age", "rank", "rating", "height"))
        return [function for function in _FUNCTIONS if adds_up or function != "sum"]

    def _total(self, parts):
        of = self._of(parts)
        if parts.group or of.handle.size < 2:
            return None
        total = self._aggregate(of, "all", parts.shown)
        return total and parts.showing(total)

    def _list(self, parts):
        if parts.shown == COUNT:
            return parts.showing(*MEMBERS)
        match parts.shown:
            case (Aggregate("count", Ends() as values, "all"),):
                return parts.showing(values)
            case (Aggregate("minimum" | "maximum" as end, Ends(path, kind), "all"),) if kind:
                return Parts((*parts.members, Top(Order(path, "value", end == "maximum", kind))))
        return None

    def _other_total(self, parts):
        totals = [x for x in parts.shown if getattr(x, "function", "") in _FUNCTIONS]
        if len(totals) != 1 or (parts.filters[-1:] and parts.group):
            return None
        function = self._pick(x for x in self._functions(totals[0].of) if x != totals[0].function)
        other = replace(totals[0], function=function)
        if self._rng.random() < 0.25:
            return parts.showing(*parts.shown, other)
        return parts.showing(*(other if x == totals[0] else x for x in parts.shown))

    def _with_step(self, parts, at, *steps):
        return replace(parts, members=(*parts.members[:at], *steps, *parts.members[at + 1 :]))

    def _other_value(self, parts):
        members = parts.members
        if any(isinstance(step, Combine | Either) for step in members):
            return None
        named = [at for at, step in enumerate(members) if step.named_terms and not is_of_type(step)]
        named += [
            at for at, x in enumerate(members) if isinstance(getattr(x, "operand", 0), Quantity)
        ]
        if (at := self._pick(named)) is None:
            return None
        if isinstance(step := members[at], Start):
            hop = members[1].hops[:1] if members[1:] else getattr(parts.shown[0], "path", ())[:1]
            others = self._graph.holders(hop[0], _SAMPLE) if hop else ()
            other = self._pick(x for x in others if 1 < len(self._graph.name(x) or "") < 40)
            return other and self._with_step(parts, at, Start((other,)))
        handle = self._splitter.members(members[:at]).handle
        if isinstance(step, Keep) and isinstance(step.operand, Quantity):
            number = self._number(handle, step.path)
            return number and self._with_step(parts, at, replace(step, operand=number))
        if isinstance(step, Keep) and step.test in ("=", "!=") and isinstance(step.operand, tuple):
            other = self._value(handle, step.path)
            return other and self._with_step(parts, at, replace(step, operand=(other,)))
        return None

    def _opposite(self, parts):
        if parts.sorts:
            sort = parts.sorts[0]
            return replace(parts, sorts=(replace(sort, descending=not sort.descending),))
        match parts.members[-1]:
            case Top(order) as step:
                other = replace(step, order=order._replace(descending=not order.descending))
            case TopBy() as step:
                other = replace(step, descending=not step.descending)
            case Match() as step:
                other = replace(step, negated=not step.negated)
            case Keep() | KeepIf() as step if step.test in _OPPOSITE:
                other = replace(step, test=_OPPOSITE[step.test])
            case _:
                return None
        return self._with_step(parts, len(parts.members) - 1, other)

    def _drop(self, parts):
        tests = [x for x in runs(parts.members) if not isinstance(parts.members[x[0]], Top | TopBy)]
        if not is_of_type(parts.members[0]) or not (bounds := self._pick(tests)):
            return None
        return replace(parts, members=parts.members[: bounds[0]] + parts.members[bounds[1] :])

    def _either(self, parts):
        match parts.members[-1]:
            case Keep(path, "=", tuple(terms)) if path:
                other = self._value(self._splitter.members(parts.members[:-1]).handle, path)
                return (
                    other and other not in terms and parts.plus(Either(Keep(path, "=", (other,))))
                )
        return None

    def _other_place(self, parts):
        if not parts.rank:
            return None
        first, last = self._rng.choice(((1, 3), (1, 3), (1, 5), (1, 2), (2, 2)))
        other = replace(parts.rank, first=first, last=last)
        return self._with_step(parts, len(parts.members) - 1, other)

    def _other_key(self, parts):
        if parts.group and not parts.filters:
            grouped = self._splitter.members(parts.members[:-1])
            path = Ends() in parts.shown and self._pick(self._categories(grouped))
            return path and self._with_step(parts, len(parts.members) - 1, Group(path))
        key = parts.sorts and self._pick(self._of(parts).amounts)
        return key and replace(parts, sorts=(Sort(key, self._rng.random() < 0.4),))

    def _one(self, parts):
        """Ask the same of one member or group, by its name."""
        of = self._of(parts)
        if of.handle.size < 3 or parts.is_total or not (name := self._value(of.handle, ())):
            return None
        if not parts.group:
            is_unnamed = parts.shown == MEMBERS or parts.is_everything
            fit = is_of_type(parts.members[0]) and not is_unnamed
            return fit and Parts((Start((name,)),), parts.shown)
        totals = [replace(x, over="all") for x in parts.shown if getattr(x, "over", "") == "group"]
        if parts.filters or parts.group.unit or not totals:
            return None
        return Parts((*parts.members[:-1], Keep(parts.group.path, "=", (name,))), tuple(totals))

    def _key(self, parts):
        """Ask for the value by which the members were ranked."""
        if not parts.rank or (key := as_column(key_of(parts.rank)[0])) in parts.shown:
            return None
        return parts.showing(Ends(), key) if parts.group else parts.showing(key)
