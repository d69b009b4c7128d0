"""A query's clauses. Each WITH carries along the variables that later clauses use."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hoptrail.graph.sources import Form, Naming, SourceProperty
from hoptrail.graph.terms import ValueKind
from hoptrail.plans.queries.translating import ALWAYS, NEVER, Condition, UntranslatableError
from hoptrail.plans.steps import Plan

NULL = "null"

_NO_VARIABLE = re.compile(r"'(?:[^'\\]|\\.)*'|`[^`]*`|AS \w+")
_VARIABLE = re.compile(r"(?<![\w.:])[a-z]\w*")


@dataclass(frozen=True)
class NodeRef:
    """A node, by its variable and by what may name it."""

    variable: str
    naming: Naming | None


@dataclass(frozen=True)
class EdgeRef:
    """A relationship with properties, which the graph has as a mediator.

    Attributes:
        optional_at: The node that it was matched from, if optionally. That is never null with it.
    """

    variable: str
    type: str
    start: NodeRef
    end: NodeRef
    optional_at: NodeRef | None = None


@dataclass(frozen=True)
class ValueRef:
    """A literal.

    Attributes:
        text: What gives it: a property, or a variable.
        held: How that property is held.
        relation: The property's in the graph.
        kind: What its literals were parsed as, if any of them was.
    """

    text: str
    held: SourceProperty
    relation: str
    kind: ValueKind | None


# The term that each row stands for. None is where a hop cannot lead anywhere.
Ref = NodeRef | EdgeRef | ValueRef | None


def own(ref: Ref) -> str:
    """Return what gives a term."""
    return NULL if ref is None else ref.text if isinstance(ref, ValueRef) else ref.variable


def variables(ref: Ref) -> list[str]:
    """Return the variables that must be carried for a term. A literal must be one already."""
    if isinstance(ref, EdgeRef):
        return [ref.start.variable, ref.variable, ref.end.variable]
    return [] if ref is None else [own(ref)]


@dataclass(frozen=True)
class Value:
    """What an expression gives.

    Attributes:
        text: It compares and sorts as the value does.
        kind: None for text.
        form: For a date, that of its property. For a number, "integer" if it is sure to be one.
        pattern: Where a date or a part of one is a string, its digits and marks: "0000-00".
        computed: It is a number whose last bits may depend on the engine.
        shown: What a column shows in place of `text`; None if nothing gives that.
    """

    text: str
    kind: ValueKind | None = "number"
    form: Form | None = None
    pattern: str = ""
    computed: bool = False
    shown: str | None = ""


@dataclass(eq=False)
class Clause:
    """A MATCH, an UNWIND or a RETURN; or else, with no `head`, a WITH.

    Attributes:
        defines: The variables that `head` binds.
        keys: The variables that a WITH keeps, whether or not they are used again.
        items: By its variable, each expression that a WITH adds.
        distinct: A WITH has DISTINCT.
        ending: A WITH's ORDER BY and LIMIT.
        one_row: A WITH must give a row even if it is given none, so it can carry no variable.
    """

    head: str = ""
    defines: Sequence[str] = ()
    where: list[str] = field(default_factory=list)
    keys: Sequence[str] = ()
    items: dict[str, str] = field(default_factory=dict)
    distinct: bool = False
    ending: str = ""
    one_row: bool = False


@dataclass(eq=False)
class Members:
    """A plan's set, as the rows that some clauses give.

    Attributes:
        ref: The member of each row.
        keys: Variables that no two rows agree in; None while a member may have several rows.
        steps: Those that made the set.
        again: Writes the same set anew.
        is_vital: If it is empty, so is the last set of the whole query.
        grouped: Where the members are groups, the members of each. The first of `clauses`
            adds them up.
        dates: Where those are groups of dates, the date of each member.
        is_whole: The whole set is the one group.
        earlier: The members of the last groups that there were, whose clauses come first.
    """

    clauses: list[Clause]
    ref: Ref
    keys: list[str] | None
    steps: Plan = ()
    again: Callable[[], Members] = field(init=False, repr=False)
    is_vital: bool = False
    grouped: Members | None = None
    dates: Value | None = None
    is_whole: bool = False
    earlier: Members | None = None

    def all_clauses(self) -> list[Clause]:
        """Return its clauses, after those of the members of its groups."""
        return [*(self.earlier.all_clauses() if self.earlier else ()), *self.clauses]

    def keep(self, condition: Condition) -> None:
        """Keep the rows that pass a test."""
        if condition == ALWAYS:
            return
        last = self.clauses[-1]
        if last.ending or last.head.startswith(("OPTIONAL", "UNWIND")):
            self.clauses.append(last := Clause(keys=tuple(self.keys or last.defines)))
        last.where.append("false" if condition == NEVER else condition.holds)


def render(clauses: Sequence[Clause]) -> str:
    """Return a query's text.

    Raises:
        UntranslatableError: A clause that must give one row has to carry a variable.
    """
    defined_at = {
        name: at for at, clause in enumerate(clauses) for name in (*clause.defines, *clause.items)
    }
    used, lines = set[str](), []
    for at, clause in reversed(list(enumerate(clauses))):
        where = " AND ".join(dict.fromkeys(clause.where))
        used |= variables_in(f"{where} {clause.ending}")
        head = clause.head
        if not head:
            used.update(clause.keys)
            carried = [name for name, place in defined_at.items() if place < at and name in used]
            if carried and clause.one_row:
                raise UntranslatableError("two sets that may be empty are added up")
            # Ladybug gets wrong any aggregate that comes after one with DISTINCT.
            added = sorted(clause.items.items(), key=lambda item: "(DISTINCT " in item[1])
            items = [*carried, *(f"{text} AS {name}" for name, text in added)]
            head = f"WITH {'DISTINCT ' * clause.distinct}{', '.join(items or ['1 AS one'])}"
        used |= variables_in(head)
        lines.append(" ".join(filter(None, [head, clause.ending, where and f"WHERE {where}"])))
    return "\n".join(reversed(lines))


def variables_in(text: str) -> set[str]:
    """Return the words of some Cypher that may be variables."""
    return set(_VARIABLE.findall(_NO_VARIABLE.sub("", text)))
