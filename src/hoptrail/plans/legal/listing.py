"""List the legal next steps of one question's plans."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import AMOUNTS, Literal, Path, Quantity, Term, ValueKind
from hoptrail.plans import steps
from hoptrail.plans.legal.compound import CompoundSteps
from hoptrail.plans.legal.conditions import Conditions, places
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.legal.tables import TableSteps
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import (
    Condition,
    Either,
    Follow,
    Group,
    Keep,
    LayoutStep,
    Reduce,
    Start,
    Step,
)
from hoptrail.plans.steps.running import last_move

MAX_STEPS = 8
_MAX_CONDITIONS_IN_A_ROW = 3
_IMPLIED_TYPES = 24
_ENDINGS = (LegalStep(steps.Stop()), LegalStep(Reduce("count")), LegalStep(Reduce("exists")))
_AGGREGATES: tuple[steps.Reduction, ...] = ("minimum", "maximum", "sum", "average")


class StepLister:
    """Lists the legal steps of one question's states.

    Args:
        grammar: That of the graph.
        mentions: What linking found in the question. Legal steps refer to them by position.
        requests: Its cues. They say whether the steps of tables are offered at all.

    Attributes:
        tables: Lists the steps of tables; None if they are not offered.
        topics: The positions of the given topics that some mention stands for.
    """

    def __init__(self, grammar: Grammar, mentions: Sequence[Mention], requests: Requests) -> None:
        self.grammar, self.graph = grammar, grammar.graph
        self.mentions, self.requests = mentions, requests
        self.topics = frozenset[int]().union(*(mention.topics for mention in mentions))
        self.tables = TableSteps(grammar, requests) if requests.tables else None
        self._compound = self.tables and CompoundSteps(grammar, requests, self.tables)
        self._is_relational = requests.tables and grammar.side_paths.is_relational

    def starts(self) -> Iterator[LegalStep]:
        """Yield the first steps."""
        types: set[Term] = set()
        for position, mention in enumerate(self.mentions):
            if mention.kind == "type":
                types.update(mention.terms)
                yield LegalStep(Start(mention.terms, instances=True), position)
            if self._is_startable(mention):
                yield LegalStep(Start(mention.terms), position)
        if not self.topics:
            implied = self.graph.schema.types[:_IMPLIED_TYPES]
            yield from (LegalStep(Start((t,), instances=True)) for t in implied if t not in types)

    def _is_startable(self, mention: Mention) -> bool:
        return (
            bool(mention.terms and (mention.topics or not self.topics)) and mention.kind != "text"
        )

    def after(self, state: State) -> list[LegalStep]:
        """Return the steps that may follow a state's. Those that end the plan come first."""
        tables, last = self.tables, state.plan[-1]
        if tables and isinstance(last, LayoutStep):
            return tables.further_layout(state)
        legal = list(_ENDINGS)
        if self.topics and not state.topics:  # a start at a type must turn to a topic at once
            mentioned = (x for x in self._conditions(state) if x.mention >= 0)
            return legal + [x for x in mentioned if self.mentions[x.mention].topics]
        group = state.plan[last_move(state.plan)].group_key
        if group and (group.unit or isinstance(last, Group)):
            # Until a step has used what the groups hold, anything else would only be a Follow.
            return legal[: 2 * bool(group.unit)] + self._table_steps(state)
        available = self.grammar.available(self._typical(state), state.arrival)
        for path, kind in available.valued:
            if len(path) == 1:
                legal += aggregates(path, kind)
        if len(state.plan) < MAX_STEPS:
            follows = self.grammar.follows(available)
            if tables and self._is_at_named_type(state):  # a start at its instances is the one form
                typing = self.graph.schema.type_relations
                follows = (x for x in follows if x.step.hops[0].relation not in typing)
            legal += follows
            legal += self._conditions(state)
        return legal + self._table_steps(state)

    def _is_at_named_type(self, state: State) -> bool:
        mention = state.legal_step.mention if state.legal_step else -1
        return len(state.plan) == 1 and mention >= 0 and self.mentions[mention].kind == "type"

    def _typical(self, state: State) -> Handle:
        """Return the set whose hops are offered. Models without tables learned on the last one."""
        return state.typical if self.tables else state.sets[-1]

    def _table_steps(self, state: State) -> list[LegalStep]:
        """Return the steps that are offered only where the question's words ask for them."""
        tables, compound = self.tables, self._compound
        if not (tables and compound):
            return []
        unspent, legal = state.unspent(self.mentions), tables.first_layout(state)
        legal += compound.arithmetic(state, unspent)
        if len(state.plan) >= MAX_STEPS:
            return legal
        legal += [
            *tables.groups(state),
            *compound.combinations(state, unspent),
            *compound.unions(state, unspent),
            *self._others(state),
        ]
        earlier = state.plan[last_move(state.plan) + 1 :]
        if len(earlier) >= _MAX_CONDITIONS_IN_A_ROW:
            return legal
        tests = [LegalStep(s, i) for i, m in unspent for s in compound.mentioned(state, i, m)]
        legal += (
            x for x in (*tests, *compound.comparisons(state, unspent)) if x.step not in earlier
        )
        if not any(step.sort_key for step in earlier):
            legal += tables.ranks(state)
            for position, mention in unspent:
                legal += tables.ranks(state, *ranks, position) if (ranks := places(mention)) else ()
        return legal

    def _others(self, state: State) -> Iterator[LegalStep]:
        """Yield an Either for each condition that the last one could have been."""
        if not (self.requests.asks("or") and isinstance(state.plan[-1], Condition | Either)):
            return
        before = state.earlier(first := Either.first_condition(state.plan))
        conditions = Conditions(self.grammar, before.typical, before.arrival)
        again = state.legal_step.mention if state.legal_step else -1  # as in "from or to Paris"
        taken = [getattr(step, "condition", step) for step in state.plan[first:]]
        for position, mention in enumerate(self.mentions):
            if self._compound and (position == again or not state.spent >> position & 1):
                tests = self._compound.mentioned(before, position, mention)
                for step in (*self._mentioned(before, conditions, mention), *tests):
                    if isinstance(step, Condition) and step not in taken:
                        yield LegalStep(Either(step), position)

    def _mentioned(self, state: State, conditions: Conditions, mention: Mention) -> Iterable[Step]:
        """Return the Keep and During steps that use a mention."""
        steps = conditions.mentioned(mention)
        if not (self._compound and self._is_relational):
            return steps
        return dict.fromkeys(chain(steps, self._compound.through_joins(state, mention)))

    def _could_start(self, legal_step: LegalStep) -> bool:
        """Return whether a plan could start at the Keep's terms instead. One form is enough."""
        step, mention = legal_step.step, self.mentions[legal_step.mention]
        if self.requests.asks("or"):  # a Start cannot be one side of an Either
            return False
        if not isinstance(step, Keep) or (self.tables and isinstance(step.operand, Quantity)):
            return False  # the number may be stored, and yet not in this relation
        return step.test == "=" and self._is_startable(mention)

    def _holds_values(self, state: State) -> bool:
        start, hop = state.plan[0], state.arrival
        if hop is None:
            return isinstance(start, Start) and all(isinstance(t, Literal) for t in start.terms)
        relation = self.graph.schema.relations.get(hop.relation)
        return relation is not None and hop.direction == "forward" and relation.literal > 0.9

    def _conditions(self, state: State) -> list[LegalStep]:
        earlier = state.plan[last_move(state.plan) + 1 :]
        if len(earlier) >= _MAX_CONDITIONS_IN_A_ROW:
            return []
        conditions = Conditions(self.grammar, self._typical(state), state.arrival)
        unspent = state.unspent(self.mentions)
        if self._holds_values(state):  # a value has no facts of its own to test
            return [LegalStep(step, i) for i, m in unspent for step in conditions.on_values(m)]
        legal = [LegalStep(s, i) for i, m in unspent for s in self._mentioned(state, conditions, m)]
        unnarrowed = state.arrival is None or all(isinstance(s, Follow) for s in state.plan[1:])
        if unnarrowed and not state.starts_at_terms:
            legal = [x for x in legal if not self._could_start(x)]
        legal += conditions.presence()
        if state.arrival is not None or state.sets[0].size > 1:
            implied = list(conditions.implied(self.mentions))
            if self._is_relational:
                common = {x.step for x in implied}
                implied += (LegalStep(step) for step in conditions.flags() if step not in common)
            offered = {x.step for x in legal if x.mention >= 0} if implied else set()
            legal += [x for x in implied if x.step not in offered]
            if not any(step.sort_key for step in earlier):
                legal += conditions.superlatives()
                legal += (x for i, m in unspent for x in conditions.superlatives(m, i))
        if not earlier:
            return legal
        kinds = set(map(type, earlier))  # spares most steps the slower comparison
        return [x for x in legal if type(x.step) not in kinds or x.step not in earlier]


@lru_cache(1 << 12)
def aggregates(path: Path, kind: ValueKind) -> list[LegalStep]:
    """Return the Reduce steps over a side path's values.

    Args:
        path: Leads from the members to the values.
        kind: That of the values. Only numbers and durations have a sum and an average.
    """
    return [LegalStep(Reduce(how, path)) for how in _AGGREGATES[: 4 if kind in AMOUNTS else 2]]
