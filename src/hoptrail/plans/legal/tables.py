"""The legal steps that group a set, rank its groups, put it in order and give it columns."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from hoptrail.graph.terms import Hop, Path, ValueKind
from hoptrail.plans.legal import expressions
from hoptrail.plans.legal.expressions import Wanted
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.side_paths import SidePathIndex, SidePaths
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Column, Everything, Group, Sort, Stop, TopBy
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.expressions import (
    Aggregate,
    DatePart,
    DateUnit,
    Ends,
    Expression,
    is_constant,
)

MAX_COLUMNS, MAX_SORTS = 12, 3

_STOP = LegalStep(Stop())
_GROUP_KEYS, _SORT_KEYS, _EVERYTHING = 56, 40, 40


class Members(NamedTuple):
    """The kind of a set's members, which is all that its table steps depend on.

    Attributes:
        hops: Those that are open to them. Values have none.
        kind: That of their own values, if they are numbers, dates or times.
        grouped: If they are groups, the hops that are open to what they group.
        unit: If they are groups by date, the part of the date.
    """

    hops: tuple[Hop, ...]
    kind: ValueKind | None = None
    grouped: tuple[Hop, ...] | None = None
    unit: DateUnit | None = None

    @property
    def itself(self) -> Expression:
        """The expression by which they are put in order of their own values or names."""
        return DatePart((), self.unit) if self.unit else Ends((), self.kind)


class _Columns(NamedTuple):
    """Column steps in the order that a plan takes them in, with the key of each."""

    steps: list[LegalStep]
    keys: list[tuple[object, ...]]


class TableSteps:
    """Lists one question's Group, TopBy, Sort, Column and Everything steps.

    Args:
        grammar: That of the graph.
        requests: The question's cues.
    """

    def __init__(self, grammar: Grammar, requests: Requests) -> None:
        self._grammar, self._index, self._requests = grammar, grammar.side_paths, requests
        counts = (
            "count" in requests.cues
            or "sum" in requests.cues
            or requests.asks("count", "frequency")
        )
        self.wanted = Wanted(counts, requests.functions, requests.operators, requests.date_units)
        self._shows = requests.asks("list", "each") or bool(self.wanted.operators)
        self._shows |= bool(self.wanted.date_units) or requests.follows_up
        self._groups = requests.wants_groups

    def members(self, state: State) -> Members:
        """Return the kind of a state's members."""
        grammar, arrival, number = self._grammar, state.arrival, last_move(state.plan)
        relation = grammar.graph.schema.relations.get(arrival.relation) if arrival else None
        if relation and arrival and arrival.direction == "forward" and relation.literal > 0.9:
            members = Members((), relation.kind)
        else:
            members = Members(tuple(grammar.available(state.typical, arrival).hops))
        if not isinstance(group := state.plan[number], Group):
            return members
        before = state.earlier(number)
        grouped = tuple(grammar.available(before.typical, before.arrival).hops)
        return members._replace(grouped=grouped, unit=group.unit)

    def paths(self, hops: tuple[Hop, ...]) -> SidePaths:
        """Return the side paths of the members that some hops are open to."""
        return self._index.of(hops)

    def groups(self, state: State) -> Sequence[LegalStep]:
        """Return a Group for each side path. A lone start is not grouped, nor are groups."""
        if not self._groups or (state.arrival is None and state.sets[0].size < 2):
            return ()
        members = self.members(state)
        if members.grouped is not None:
            return ()
        return _groups(self._index, members.hops, self.wanted.date_units)

    def ranks(
        self, state: State, first: int = 1, last: int = 1, mention: int = -1
    ) -> list[LegalStep]:
        """Return a TopBy, in each direction, for each key that Top cannot rank by."""
        if not (self._requests.ranks or mention >= 0):
            return []
        by_text = self._requests.asks("alphabet")
        return _ranks(self._index, self.members(state), self.wanted, by_text, first, last, mention)

    def columns(self, state: State) -> list[LegalStep]:
        """Return every Column that suits a state's members, in the order that plans take them."""
        return _columns(self._index, self.members(state), self.wanted).steps

    def first_layout(self, state: State) -> list[LegalStep]:
        """Return the steps that begin to lay out a set that has no order or column yet."""
        since = state.plan[last_move(state.plan) :]
        grouped = isinstance(since[0], Group)
        several = any(getattr(step, "last", 1) > 1 for step in since)
        legal: list[LegalStep] = []
        if self._requests.asks("order"):
            legal += _sorts(self._index, self.members(state), self.wanted)
        if self._shows or grouped or several:
            legal += self.columns(state)
        elif self._index.is_relational and self.wanted.functions:  # what Reduce does not reach
            legal += (x for x in self.columns(state) if _is_constant(x) and x.step.hops[1:])
        return legal + self._everything(state)

    def further_layout(self, state: State) -> list[LegalStep]:
        """Return every legal step after a Sort, a Column or Everything. Stop comes first."""
        last, members = state.plan[-1], self.members(state)
        columns = _columns(self._index, members, self.wanted)
        if isinstance(last, Sort):
            sorts = _sorts(self._index, members, self.wanted)
            if sum(isinstance(step, Sort) for step in state.plan) >= MAX_SORTS:
                sorts = []
            used = [step.expression for step in state.plan if isinstance(step, Sort)]
            others = (
                x for x in sorts if isinstance(x.step, Sort) and x.step.expression not in used
            )
            shown = (x for x in columns.steps if not _is_constant(x))
            return [_STOP, *others, *shown, *self._everything(state)]
        count = sum(isinstance(step, Column) for step in state.plan)
        if not isinstance(last, Column) or count >= MAX_COLUMNS:
            return [_STOP]
        place = bisect_right(columns.keys, self._index.column_order.key(last.expression))
        constant = is_constant(last.expression)
        later = [x for x in columns.steps[place:] if _is_constant(x) == constant]
        return (
            later if later and count == 1 and _needs_no_table(state, members) else [_STOP, *later]
        )

    def _everything(self, state: State) -> list[LegalStep]:
        if not self._requests.asks("everything"):
            return []
        return _everything(self._index, self.members(state).hops)


def _is_constant(legal_step: LegalStep) -> bool:
    return isinstance(legal_step.step, Column) and is_constant(legal_step.step.expression)


def _needs_no_table(state: State, members: Members) -> bool:
    """Return whether a plan's one column says what Follow or Reduce does."""
    *steps, column = state.plan
    assert isinstance(column, Column)
    if isinstance(shown := column.expression, Aggregate):
        return shown.over == "all" and isinstance(shown.of, Ends) and len(shown.of.path) < 2
    since = steps[last_move(steps) :]
    ordered = any(isinstance(step, Sort) or getattr(step, "last", 1) > 1 for step in since)
    return isinstance(shown, Ends) and (not ordered or not shown.path) and not members.unit


@lru_cache(256)
def _groups(
    index: SidePathIndex, hops: tuple[Hop, ...], units: tuple[DateUnit, ...]
) -> list[LegalStep]:
    keys = index.of(hops).comparable[:_GROUP_KEYS]
    dated = (Group(ends.path, unit) for ends in keys if ends.kind == "date" for unit in units)
    return [*(_group(ends.path) for ends in keys), *map(LegalStep, dated)]


# Many kinds of member share a side path. A step that is the same object is featurized only once.
@lru_cache(1 << 13)
def _group(path: Path) -> LegalStep:
    return LegalStep(Group(path))


@lru_cache(1 << 13)
def _plain_column(order: ColumnOrder, path: Path) -> tuple[tuple[object, ...], LegalStep]:
    return order.key(Ends(path)), LegalStep(Column(Ends(path)))


def computed_keys(index: SidePathIndex, members: Members, wanted: Wanted) -> Iterator[Expression]:
    """Yield the computed values that members, or groups, may be ranked or tested by."""
    if members.grouped is not None:
        return expressions.totals(index.of(members.grouped), wanted, "group")
    return expressions.own_values(index.of(members.hops), wanted._replace(date_units=()))


@lru_cache(256)
def _ranks(
    index: SidePathIndex,
    members: Members,
    wanted: Wanted,
    by_text: bool,
    first: int,
    last: int,
    mention: int,
) -> list[LegalStep]:
    keys = [
        key
        for key in computed_keys(
            index, members, wanted._replace(counts=members.grouped is not None and wanted.counts)
        )
        if not (isinstance(key, Aggregate) and key.over == "member" and key.function != "average")
    ]
    if by_text:
        texts = (e for e in index.of(members.hops).comparable if not e.kind and len(e.path) == 1)
        keys += [members.itself, *texts]
    return [
        LegalStep(TopBy(key, descending, first, last), mention)
        for key in keys
        for descending in (True, False)
    ]


@lru_cache(256)
def _sorts(index: SidePathIndex, members: Members, wanted: Wanted) -> list[LegalStep]:
    paths = index.of(members.hops)
    own = (e for e in paths.comparable if len(e.path) == 1 or e.path not in paths.fanning)
    keys = [members.itself, *list(own)[:_SORT_KEYS]]
    keys += computed_keys(index, members, wanted._replace(counts=True))
    return [LegalStep(Sort(key, descending)) for key in keys for descending in (False, True)]


@lru_cache(256)
def _columns(index: SidePathIndex, members: Members, wanted: Wanted) -> _Columns:
    paths = index.of(members.hops)
    shown: list[Expression] = [members.itself if members.unit else Ends()]
    if members.grouped is None:
        shown += [*expressions.own_values(paths, wanted), *expressions.totals(paths, wanted, "all")]
    else:
        shown += computed_keys(index, members, wanted)
    keyed = [(index.column_order.key(x), LegalStep(Column(x))) for x in shown]
    keyed[1:1] = (_plain_column(index.column_order, path) for path in paths.shown)
    keyed.sort(key=itemgetter(0))
    return _Columns([step for _, step in keyed], [key for key, _ in keyed])


@lru_cache(256)
def _everything(index: SidePathIndex, hops: tuple[Hop, ...]) -> list[LegalStep]:
    own = (p for p in index.of(hops).shown if len(p) == 1 and p[0].direction != "backward")
    ordered = sorted(own, key=lambda path: index.column_order.key(Ends(path)))[:_EVERYTHING]
    shown = index.without_edge_tables([path[0] for path in ordered])
    wide = not any(map(index.fans_out, shown))
    return [LegalStep(Everything(shown, wide))] if shown else []
