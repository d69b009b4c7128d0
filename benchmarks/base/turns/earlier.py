"""What people may have asked before a plan."""

from dataclasses import replace

from hoptrail.plans.steps import (
    Combine,
    Follow,
    Sort,
    Start,
    Stop,
)
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Ends
from turns.parts import COUNT, MEMBERS, Parts, as_column, is_of_type, key_of, runs


class Changes:
    """The base of the changes, each of which gives an earlier and a later `Parts`.

    The two are in forms that differ only in that change.
    """

    def __init__(self, splitter, phrases, rng):
        self._splitter, self._phrases, self._rng = splitter, phrases, rng
        self._graph, self._grammar = splitter.graph, splitter.grammar

    def _pick(self, items):
        return self._rng.choice(items) if (items := list(items)) else None

    def _of(self, parts):
        return self._splitter.members(parts.members)

    def _columns(self, parts):
        """Draw columns for some members: those of a real question, or one or two of their own."""
        of, rng = self._of(parts), self._rng
        real = [x for x in self._phrases.shown[of.type] if all(isinstance(c, Ends) for c in x)]
        if real and rng.random() < 0.6:
            return rng.choice(real)
        return (
            tuple(rng.sample(of.columns, min(len(of.columns), rng.choice((1, 1, 1, 2))))) or MEMBERS
        )

    def _broad(self, members):
        """Return some members with the columns that an earlier turn might have asked for."""
        parts, draw = Parts(members), self._rng.random()
        of = self._of(parts)
        if isinstance(members[-1], Start) and not is_of_type(members[-1]):
            return parts.showing(*self._columns(parts))
        if draw < 0.2 and of.type and (everything := self._splitter.everything(of.type)):
            return parts.showing(*everything)
        if draw < 0.35 and not parts.rank:
            return parts.showing(*COUNT)
        return parts.showing(*self._columns(parts)) if draw < 0.6 else parts


class Earlier(Changes):
    """Takes one thing out of a plan, so that a conversation can build it up."""

    def draw(self, parts):
        """Return an earlier turn's parts with the given ones, or None."""
        ways = {self._filter: 6, self._sort: 6, self._group: 5, self._move: 3, self._combine: 9}
        ways |= {self._column: 1, self._shown: 2}
        found = [(pair, weight) for way, weight in ways.items() if (pair := way(parts))]
        return self._rng.choices(*zip(*found, strict=True))[0] if found else None

    def _filter(self, parts):
        parts, rng = self._splitter.from_type(parts), self._rng
        members, move = parts.members, last_move(parts.members)
        bounds = [(begin, end) for begin, end in runs(members) if begin > move]
        if parts.group and (not bounds or rng.random() < 0.3):
            bounds = [(begin, end) for begin, end in runs(members) if end == move]
        if not bounds:
            return None
        begin, end = bounds[-1] if rng.random() < 0.7 else rng.choice(bounds)
        earlier, step = replace(parts, members=members[:begin] + members[end:]), members[begin]
        if end < len(members):
            return earlier, parts
        key = key_of(step)[0] if parts.rank else getattr(step, "left", None)
        if parts.group and key is not None:
            earlier = Parts(earlier.members, (Ends(), as_column(key)))
        elif parts.rank and rng.random() < 0.5:
            own = MEMBERS if parts.is_total or parts.is_everything else parts.shown
            earlier = earlier.showing(*own, *[as_column(key)] * (rng.random() < 0.6))
        elif rng.random() < 0.45:
            earlier = self._broad(earlier.members)
        if parts.rank and not earlier.is_total and rng.random() < 0.25:
            earlier = replace(earlier, sorts=(Sort(*key_of(step)),))
        return earlier, parts

    def _sort(self, parts):
        if len(parts.sorts) != 1:
            return None
        earlier, key = replace(parts, sorts=()), as_column(parts.sorts[0].expression)
        if parts.group and key not in parts.shown:
            return earlier.showing(*parts.shown, key), parts
        return self._broad(
            parts.members
        ) if self._rng.random() < 0.15 and not parts.group else earlier, parts

    def _group(self, parts):
        if not parts.group or parts.sorts or (parts.filters and self._rng.random() < 0.5):
            return None
        members, draw = parts.members[: last_move(parts.members)], self._rng.random()
        totals = [replace(x, over="all") for x in parts.shown if getattr(x, "over", "") == "group"]
        kind = self._grammar.target_type(parts.group.path[-1])
        if totals and not parts.filters and draw < 0.45:
            return Parts(members, tuple(totals)), parts
        if kind and len(members) == 1 and draw < 0.75:
            return self._broad((Start((kind,), True),)), parts
        if draw < 0.75:
            return Parts(members, (Ends(parts.group.path),)), parts
        return self._broad(members), parts

    def _move(self, parts):
        for count in (1, 2):
            members, moves = parts.members[:-count], parts.members[-count:]
            if members and all(isinstance(move, Follow) for move in moves):
                of = self._splitter.members(members)
                is_named = any(map(self._graph.name, self._graph.members(of.handle, 2).items))
                is_bare_name = len(members) == 1 and not (is_of_type(members[0]) or of.columns)
                if is_named and of.links and not is_bare_name:
                    return self._broad(members), parts
        return None

    def _combine(self, parts):
        if not isinstance(step := parts.members[-1], Combine) or parts.shown != MEMBERS:
            return None
        is_other = step.operation == "all but" and self._rng.random() < 0.6
        return self._splitter.split(
            (*(step.other if is_other else parts.members[:-1]), Stop())
        ), parts

    def _column(self, parts):
        if len(parts.shown) < 2:
            return None
        return parts.showing(*parts.shown[: self._rng.randint(1, len(parts.shown) - 1)]), parts

    def _shown(self, parts):
        if (parts.group and not parts.filters) or self._rng.random() < 0.4:
            return None
        values = getattr(parts.shown[0], "of", None) if parts.is_total else None
        if isinstance(values, Ends) and values.path and self._rng.random() < 0.6:
            return parts.showing(Ends(values.path)), parts
        if parts.group:
            return parts.showing(*MEMBERS), parts
        earlier = self._broad(parts.members)
        return (earlier if earlier.is_total else replace(earlier, sorts=parts.sorts)), parts
