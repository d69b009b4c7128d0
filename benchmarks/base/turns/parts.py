"""A plan in the three parts that a follow-up may change, and what its members are like."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from hoptrail.english.morphology import with_number
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.parts.paths import reverse
from hoptrail.plans.steps import (
    Column,
    Combine,
    Either,
    Everything,
    FilterStep,
    Follow,
    Group,
    Keep,
    LayoutStep,
    Reduce,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
)
from hoptrail.plans.steps.running import last_move, run_steps
from hoptrail.plans.tables.expressions import Aggregate, Ends, is_constant, is_of_group

MEMBERS, COUNT = (Ends(),), (Aggregate("count", over="all"),)
GROUP_SIZE = Aggregate("count", over="group")

_PERSONAL = re.compile(r"\b(birth|born|spouse|first ?name|fname|salary|occupation)")
_PEOPLE = re.compile(
    r"\b(person|people|student|employee|customer|staff|member|author|actor|artist|player|driver"
    r"|pilot|teacher|instructor|professor|physician|doctor|patient|nurse|manager|editor|architect"
    r"|scientist|captain|coach|owner|director|reviewer|painter|judge|engineer|researcher)s?$"
)


@dataclass(frozen=True)
class Parts:
    """A plan that can be changed one part at a time.

    Attributes:
        members: The steps that find its set.
        shown: What it says of them: expressions, or one Everything step.
        sorts: Its Sort steps.
    """

    members: tuple
    shown: tuple = MEMBERS
    sorts: tuple = ()

    @property
    def filters(self):
        """The steps after its last move."""
        return self.members[last_move(self.members) + 1 :]

    @property
    def rank(self):
        """Its last step, if that keeps the first one or few."""
        return last if isinstance(last := self.members[-1], Top | TopBy) else None

    @property
    def group(self):
        """Its Group step, if the members are groups."""
        return move if isinstance(move := self.members[last_move(self.members)], Group) else None

    @property
    def is_total(self):
        """Whether it gives only values of the whole set, such as a count."""
        return all(map(is_constant, self.shown))

    @property
    def is_everything(self):
        return isinstance(self.shown[0], Everything)

    def plus(self, *steps):
        """Return it with more steps after those of its members."""
        return replace(self, members=(*self.members, *steps))

    def showing(self, *shown):
        """Return it with other columns. Totals have no order."""
        other = replace(self, shown=tuple(dict.fromkeys(shown)))
        return replace(other, sorts=()) if other.is_total else other


class Members(NamedTuple):
    """What a set is like.

    Attributes:
        handle: The set.
        type: That of its members, or None.
        noun: That type's name in the singular, or "".
        is_person: They seem to be people.
        paths: Its `SidePaths`.
        columns: The members' own attributes. `Ends()` stands for the one that names them.
        amounts: Those that are dates, or numbers other than keys.
        links: The hops that lead to other nodes.
    """

    handle: object
    type: object
    noun: str
    is_person: bool
    paths: object
    columns: list
    amounts: list
    links: list


def runs(steps):
    """Yield the bounds of each filter, with the Either steps that belong to it."""
    for at, step in enumerate(steps):
        if isinstance(step, FilterStep) and not isinstance(step, Either):
            others = takewhile(lambda later: isinstance(later, Either), steps[at + 1 :])
            yield at, at + 1 + len(list(others))


def is_named_value(step):
    """Return whether a step keeps the members that have some terms."""
    return isinstance(step, Keep) and step.test == "=" and isinstance(step.operand, tuple)


def is_of_type(step):
    return isinstance(step, Start) and step.instances


def key_of(step):
    """Return what a Top, TopBy or Sort goes by, and whether the largest comes first."""
    if not isinstance(step, Top):
        return step.expression, step.descending
    path, by, descending, kind = step.order
    if by == "count":
        return Aggregate("count", Ends(path)), descending
    return Ends(path, kind) if by == "value" else Aggregate("sum", Ends(path, kind)), descending


def as_column(key):
    """Return the expression that shows a key."""
    return Ends(key.path) if isinstance(key, Ends) else key


class Splitter:
    """Takes the plans of one graph apart, and puts them together.

    Attributes:
        members: Gives the `Members` of some steps.
        everything: Gives the Everything step of a type, in a tuple that may be empty.
    """

    def __init__(self, grammar):
        self.grammar, self.graph = grammar, grammar.graph
        self.members, self.everything = cache(self._members), cache(self._everything)

    def split(self, plan):
        """Return a plan's parts, or None if it asks for yes or no."""
        *steps, end = plan
        members = tuple(step for step in steps if not isinstance(step, LayoutStep))
        sorts = tuple(step for step in steps if isinstance(step, Sort))
        shown = [getattr(x, "expression", x) for x in steps if isinstance(x, Column | Everything)]
        own = Ends()
        if len(members) == len(steps) > 1 and self._is_to_values(last := members[-1]):
            members, own = members[:-1], Ends((last.hop,))
        if isinstance(end, Reduce):
            if end.reduction == "exists":
                return None
            if end.path:
                own = Ends(end.path, self.graph.schema.relations[end.path[-1].relation].kind)
            shown = [Aggregate(end.reduction, own, "all")]
        elif shown and all(map(is_of_group, shown)) and not all(map(is_constant, shown)):
            shown.insert(0, Ends())
        return Parts(members, tuple(shown or [own]), sorts)

    def joined(self, parts):
        """Return the plan of some parts, in the simplest form that it has."""
        members, (first, *others) = parts.members, parts.shown
        if parts.is_everything:
            return (*members, *parts.sorts, first, Stop())
        if parts.shown == MEMBERS:
            return (*members, *parts.sorts, Stop())
        ordered = parts.sorts or (parts.rank and parts.rank.last > 1)
        match None if others else first:
            case Ends(path) if not ordered:
                return (*members, *map(Follow, path), Stop())
            case Aggregate("count", Ends(path), "all"):
                return (*members, *map(Follow, path), Reduce("count"))
            case Aggregate(function, Ends((hop,)), "all") if function != "occurrences":
                return (*members, Reduce(function, (hop,)))
        columns = [column for column in parts.shown if column != Ends()]
        if not (parts.group and all(map(is_of_group, columns))):
            columns = parts.shown
        order = self.grammar.side_paths.column_order
        return order.arranged((*members, *parts.sorts, *map(Column, columns), Stop()))

    def from_type(self, parts):
        """Return parts that start at a type, with a named start as their first condition."""
        start, *rest = parts.members
        moves = list(takewhile(lambda step: isinstance(step, Follow), rest))
        excludes = any(isinstance(step, Follow) and step.exclude is not None for step in rest)
        if start.instances or not 0 < len(moves) < 4 or excludes:
            return parts
        if (kind := self.grammar.target_type(moves[-1].hop)) is None:
            return parts
        test = Keep(reverse(tuple(move.hop for move in moves)), "=", start.terms)
        return replace(parts, members=(Start((kind,), True), test, *rest[len(moves) :]))

    def from_name(self, parts):
        """Return parts that start at the terms of their first condition, as search has it."""
        start, *rest = parts.members
        if not (start.instances and (0, 1) in runs(rest) and is_named_value(test := rest[0])):
            return parts
        back = map(Follow, reverse(test.path))
        return replace(parts, members=(Start(test.operand), *back, *rest[1:]))

    def _is_to_values(self, step):
        relation = isinstance(step, Follow) and self.graph.schema.relations[step.hop.relation]
        return relation and step.hop.direction == "forward" and relation.literal > 0.9

    def _members(self, steps):
        graph, index, move = self.graph, self.grammar.side_paths, steps[last_move(steps)]
        handle = run_steps(graph, steps)[-1]
        arrival = move.hops[-1] if move.hops and not isinstance(move, Combine) else None
        kind = move.terms[0] if is_of_type(move) else arrival and self.grammar.target_type(arrival)
        present = graph.hops(handle)
        holds_values = arrival and self._is_to_values(Follow(arrival))
        available = {} if holds_values else self.grammar.available(handle, arrival).hops
        paths = index.of(tuple(available))
        near = [
            ends for ends in paths.comparable if len(ends.path) == 1 and ends.path[0] in present
        ]
        if kind is None and near and isinstance(move, Start):
            kind = self.grammar.target_type(near[0].path[0].reverse())
        own = [ends for ends in near if self._is_to_values(Follow(ends.path[0]))]
        names = [ends for ends in own if ends.path[0].relation in index.names]
        columns = [Ends() if [ends] == names else Ends(ends.path) for ends in own]
        words = {ends: graph.schema.relations[ends.path[0].relation].words for ends in own}
        codes = re.compile(r"(id|code|number|no|num|phone|zip|ssn)$|^(phone|zip)")
        amounts = [
            ends
            for ends in own
            if (ends.kind == "date" or ends in paths.amounts) and not codes.search(words[ends])
        ]
        noun = with_number((graph.name(kind) or "").lower(), False) if kind else ""
        about = " ".join(graph.schema.relations[ends.path[0].relation].words for ends in near)
        is_person = bool(_PEOPLE.search(noun) or _PERSONAL.search(about))
        links = [ends.path[0] for ends in near if ends not in own]
        return Members(handle, kind, noun, is_person, paths, columns, amounts, links)

    def _everything(self, kind):
        space = PlanSpace(self.grammar, "everything", (), "back")
        state = space.advance(space.root, LegalStep(Start((kind,), True)), 0)
        return tuple(x.step for x in space.legal_steps(state) if isinstance(x.step, Everything))
