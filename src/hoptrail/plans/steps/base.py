"""What every kind of step provides, and the result of a plan.

These classes do not derive from `ABC`, whose `isinstance` is several times slower, and search calls
that for every legal step. mypy refuses a kind that lacks an abstract member all the same.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path, Term
from hoptrail.plans.parts.fields import Record
from hoptrail.plans.parts.paths import HopMap
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.tables.expressions import (
    Expression,
    GroupKey,
    SortKey,
)


class Grouping(NamedTuple):
    """How the members of a set were made as groups: by which key, and of which earlier set."""

    key: GroupKey
    members: Handle


class Layout(NamedTuple):
    """How a set is shown. `plans.tables.rows` lists it.

    Attributes:
        columns: With none, and no `facts`, the answer is the members themselves.
        order: The most significant key first.
        grouping: What aggregates over "group" take.
        facts: In place of columns, the hops whose every triple gets a row.
    """

    columns: tuple[Expression, ...] = ()
    order: tuple[SortKey, ...] = ()
    grouping: Grouping | None = None
    facts: Path = ()


@dataclass(frozen=True, slots=True)
class Result:
    """What a plan gave: a computed `value`, or else `members`.

    Attributes:
        sets: The set after each step before the last.
        members: The answers, where they are terms of the graph.
        value: The answer, where it is a count, a sum, an average or a yes or no.
        layout: Where the members are put in order, or shown as a table.
    """

    sets: tuple[Handle, ...]
    members: Handle | None = None
    value: int | float | bool | None = None
    layout: Layout | None = None

    @property
    def is_table(self) -> bool:
        """Whether the answer is rows, and not a set or one value."""
        return self.layout is not None and bool(self.layout.columns or self.layout.facts)

    @property
    def outcome(self) -> object:
        """A hashable key. Results with equal keys have the same answers."""
        if self.layout is not None:
            return self.members, self.layout
        return self.members if self.value is None else (isinstance(self.value, bool), self.value)


class BaseStep:
    """Any step. A kind is a frozen dataclass that derives from one of the classes below."""

    __slots__ = ()

    @property
    @abstractmethod
    def kind(self) -> str:
        """The kind's name, as a class attribute. Saved models hold it, so it never changes."""

    @property
    @abstractmethod
    def hops(self) -> Path:
        """Every hop that the step uses, side paths included."""

    @property
    @abstractmethod
    def named_terms(self) -> tuple[Term, ...]:
        """The entities, values or types that the step names. Namesakes are all listed."""

    @property
    def prefetch_hop(self) -> Hop | None:
        """The hop that running the step follows first from the current set. It is only a hint."""
        return None

    @property
    def group_key(self) -> GroupKey | None:
        """What the step groups the members by, if it does."""
        return None

    @property
    def sort_key(self) -> SortKey | None:
        """What the step ranks the members by, if it does. A table keeps that order."""
        return None

    def canonical(self, canonical_hop: HopMap) -> Self:
        """Return a form that is equal for steps which are the same choice of the policy.

        Args:
            canonical_hop: `Grammar.canonical`, which picks one side of a relation stored both ways.
        """
        return self

    @abstractmethod
    def words(self, graph: Graph, plan: Sequence["BaseStep"]) -> str:
        """Return the step as a line of plain words, or "" if it has no line.

        Saved language-model policies were trained on these lines, so they must not change.

        Args:
            graph: Supplies the names of relations and nodes.
            plan: The whole plan, for a step that refers to an earlier one by its number.
        """

    @abstractmethod
    def structure(self, canonical_hop: HopMap) -> str:
        """Return the step's part of a structure key, which has no entity, value or exclusion.

        Args:
            canonical_hop: `Grammar.canonical`, which picks one side of a relation stored both ways.
        """

    @abstractmethod
    def masked(self) -> Self:
        """Return a copy for wording a structure: X in place of a start, Y of any other value."""

    @abstractmethod
    def to_record(self) -> Record:
        """Return the step's JSON fields, without its kind. Fields not in use are left out."""

    @staticmethod
    @abstractmethod
    def from_record(record: Record) -> "BaseStep":
        """Read what `to_record` wrote, in this release or an earlier one.

        Raises:
            KeyError: A field is missing.
            ValueError: A field has a value that this release does not know.
        """


class SetStep(BaseStep):
    """A step that makes a set, after which the plan goes on."""

    __slots__ = ()

    @abstractmethod
    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        """Return the set that the step makes.

        Args:
            graph: The graph that the sets belong to.
            sets: The set after each earlier step. The last is the current one.
            plan: Those earlier steps.
        """

    @abstractmethod
    def trace(
        self, trail: Trail, sets: Sequence[Handle], plan: Sequence[BaseStep], members: Handle
    ) -> Handle:
        """Add the evidence for some members of the step's set to a trail.

        Args:
            trail: Collects the evidence, from the answers back to the start.
            sets: The set after each earlier step.
            plan: Those earlier steps.
            members: Those of the step's own set that lead to an answer.

        Returns:
            The members of the previous set that they came from.
        """


class FilterStep(SetStep):
    """A step that keeps a part of the current set, and does not move to other terms."""

    __slots__ = ()


class LayoutStep(SetStep):
    """A step that leaves the set as it is, and says how to show it. Only Stop comes after these."""

    __slots__ = ()

    def apply(self, graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Handle:
        return sets[-1]

    @abstractmethod
    def lay_out(self, layout: Layout) -> Layout:
        """Return the layout of the earlier steps, with this one's part added."""


class EndStep(BaseStep):
    """A step that ends a plan, and turns its last set into the result."""

    __slots__ = ()

    @abstractmethod
    def finish(self, graph: Graph, sets: tuple[Handle, ...], plan: Sequence[BaseStep]) -> Result:
        """Return the plan's result.

        Args:
            graph: The graph that the sets belong to.
            sets: The set after each earlier step.
            plan: Those earlier steps.
        """

    @abstractmethod
    def trace(self, trail: Trail, result: Result, members: Handle) -> Handle:
        """Add the evidence for what some members of the last set contribute to the result.

        Args:
            trail: Collects the evidence, from the answers back to the start.
            result: What `finish` returned.
            members: All of the last set, or one of its members.

        Returns:
            Those of the members that contribute.
        """
