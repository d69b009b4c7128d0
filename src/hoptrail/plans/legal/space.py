"""Every plan that one question could have: its states, and their legal next steps."""

import typing
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import AMOUNTS, Literal, Path, Quantity, Term, ValueKind
from hoptrail.plans import steps
from hoptrail.plans.execution import run_steps
from hoptrail.plans.legal.compound import CompoundSteps
from hoptrail.plans.legal.conditions import Conditions, places
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.legal.tables import TableSteps
from hoptrail.plans.mentions import Mention, overlap
from hoptrail.plans.steps import (
    Condition,
    Either,
    EndStep,
    Follow,
    Group,
    Keep,
    LayoutStep,
    Plan,
    Reduce,
    Start,
    Step,
)
from hoptrail.plans.steps.running import last_move

# What a model's Follow steps exclude: nothing; the set that a hop came from, when it goes back
# along the same relation; the start, after every hop but the first; or the start, from the answer.
ExclusionMode = typing.Literal["never", "back", "start", "answer"]

MAX_STEPS = 8
_MAX_CONDITIONS_IN_A_ROW = 3
_IMPLIED_TYPES = 24
_CLEAR_MATCH = 0.5
_ENDINGS = (LegalStep(steps.Stop()), LegalStep(Reduce("count")), LegalStep(Reduce("exists")))
_AGGREGATES: tuple[steps.Reduction, ...] = ("minimum", "maximum", "sum", "average")


class PlanSpace:
    """The plans of one question on one graph.

    Args:
        grammar: That of the graph.
        text: The question.
        mentions: What linking found in it. Legal steps refer to them by position.
        exclusion_mode: Decides which earlier set a Follow drops.
        gold: A known plan, whose steps are then always among the legal ones.
        tables: Offer the steps of tables, text tests and either-or, where words ask for them.

    Attributes:
        requests: The question's cues.
        root: The state of the empty plan.
        topics: The positions of the given topics that some mention stands for.
    """

    def __init__(
        self,
        grammar: Grammar,
        text: str,
        mentions: Sequence[Mention],
        exclusion_mode: ExclusionMode,
        gold: Plan = (),
        tables: bool = True,
    ) -> None:
        self.grammar, self.graph = grammar, grammar.graph
        self.text, self.mentions, self.exclusion_mode = text, mentions, exclusion_mode
        self.topics = frozenset[int]().union(*(mention.topics for mention in mentions))
        self.root, self.requests = State(), Requests.of(text, mentions, tables)
        self.tables = TableSteps(grammar, self.requests) if tables else None
        self._compound = self.tables and CompoundSteps(grammar, self.requests, self.tables)
        self._gold, self._is_relational = gold, tables and grammar.side_paths.is_relational
        self._overlapping = [
            sum(1 << i for i, other in enumerate(mentions) if _overlap(mention, other))
            for mention in mentions
        ]
        named = {mention.span for mention in mentions if mention.exact}
        usable = (
            (i, m) for i, m in enumerate(mentions) if tables or m.kind not in ("text", "month")
        )
        found = [(i, mention) for i, mention in usable if not mention.topics]
        self._respellings = {i for i, m in found if m.span in named and m.misspelt}
        self._clear = [(i, m) for i, m in found if m.kind != "type" and m.match[0] >= _CLEAR_MATCH]

    def legal_steps(self, state: State) -> list[LegalStep]:
        """Return the legal next steps. Those that end the plan come first.

        Args:
            state: An unfinished state of this space.
        """
        legal = self._continuations(state) if state.plan else list(self._starts())
        taken = len(state.plan)
        if self._gold and self._canonical(self._gold[:taken]) == self._canonical(state.plan):
            step = self._gold[taken]
            if self.position(legal, step) is None:
                place = 0 if isinstance(step, EndStep) else len(legal)
                legal.insert(place, LegalStep(step, self._mention_of(state, step)))
        return legal

    def position(self, legal_steps: Sequence[LegalStep], step: Step) -> int | None:
        """Return where a step is among some legal steps, or None if it is not.

        Args:
            legal_steps: Those of one state.
            step: Compared by its canonical form, so its exclusion does not count.
        """
        canonical, kind = self.grammar.canonical, type(step)
        wanted = step.canonical(canonical)
        alike = ((i, x.step) for i, x in enumerate(legal_steps) if type(x.step) is kind)
        return next((i for i, other in alike if other.canonical(canonical) == wanted), None)

    def _canonical(self, plan: Plan) -> Plan:
        return tuple(step.canonical(self.grammar.canonical) for step in plan)

    def _mention_of(self, state: State, step: Step) -> int:
        """Return the position of an unspent mention of a step's terms, or -1."""
        named = set(step.named_terms)
        return next((i for i, m in self._unspent(state) if named.intersection(m.terms)), -1)

    def _unspent(self, state: State) -> list[tuple[int, Mention]]:
        return [(i, m) for i, m in enumerate(self.mentions) if not state.spent >> i & 1]

    def prefetch(self, states: Sequence[State], taken: Iterable[tuple[State, Step]]) -> None:
        """Tell the graph what a search is about to ask, so that a server is asked it all at once.

        The hints are generators, which cost nothing where the graph does not read them.

        Args:
            states: Their legal steps will be listed.
            taken: Each of these steps will be taken from its state.
        """
        hops = ((state.sets[-1], hop) for state, step in taken if (hop := step.prefetch_hop))
        self.graph.prefetch(self._sets_to_expand(states), hops)

    def _sets_to_expand(self, states: Sequence[State]) -> Iterator[Handle]:
        """Yield the sets whose hops `Grammar.available` and `Grammar.ends` will ask for."""
        yield from (state.sets[-1] for state in states if state.sets)
        for position, mention in enumerate(self.mentions):
            if mention.kind == "text":
                continue
            unspent = [state for state in states if not state.spent >> position & 1]
            if unspent and mention.terms and mention.kind != "type":
                yield (ends := self.graph.select(mention.terms))
                for hop in self.graph.hops(ends) if any(state.sets for state in unspent) else ():
                    if isinstance(mention.terms[0], Literal) or self.grammar.unnamed(hop) > 0.5:
                        yield self.graph.follow(ends, hop)

    def advance(self, state: State, legal_step: LegalStep, choice: int) -> State:
        """Take a step, add the exclusion that the mode asks for, and return the new state.

        Args:
            state: An unfinished state.
            legal_step: One of its legal steps.
            choice: That step's position among them.
        """
        step, mention, _ = legal_step
        child = State(state, choice, legal_step, state.plan, state.sets, state.spent, state.topics)
        child.arrival = state.arrival
        child.respelled = state.respelled or mention in self._respellings
        if mention >= 0:
            child.spent |= self._overlapping[mention]
            child.topics |= self.mentions[mention].topics
        if isinstance(step, EndStep):
            if self.exclusion_mode == "answer":
                self._exclude_start_from_answer(child)
            child.result = step.finish(self.graph, child.sets, child.plan)
            child.plan += (step,)
            return child
        members = step.apply(self.graph, state.sets, state.plan)
        if isinstance(step, Group):
            child.arrival = step.path[-1]
        elif isinstance(step, Follow):
            child.arrival = step.hop
            if (exclude := self._exclusion(state, step)) is not None:
                rest = self.graph.subtract(members, state.sets[exclude])
                if rest.size < members.size:
                    step, members = Follow(step.hop, exclude), rest
        child.plan += (step,)
        child.sets += (members,)
        return child

    def used(self, state: State) -> list[Mention]:
        """Return the mentions that a plan's steps have used, in the order of the steps.

        Args:
            state: Finished or not.
        """
        return [self.mentions[x.mention] for x in state.steps_taken() if x.mention >= 0]

    def ignored(self, state: State) -> list[Mention]:
        """Return the well-matched mentions whose words a plan has not used, given topics apart.

        Args:
            state: Finished or not. Of its unused mentions that overlap, only the first is returned.
        """
        found, spent = [], state.spent
        for position, mention in self._clear:
            if not spent >> position & 1:
                found.append(mention)
                spent |= self._overlapping[position]
        return found

    def _exclude_start_from_answer(self, state: State) -> None:
        plan, sets, hop = state.plan, state.sets, state.arrival
        if not (
            hop and _starts_at_terms(plan) and isinstance(plan[last := last_move(plan)], Follow)
        ):
            return
        if self.graph.intersect(sets[0], sets[-1]).size:
            state.plan = (*plan[:last], Follow(hop, exclude=0), *plan[last + 1 :])
            state.sets = run_steps(self.graph, state.plan, sets[:last])

    def _exclusion(self, state: State, step: Follow) -> int | None:
        if state.arrival is None:
            return None
        if self.exclusion_mode == "start" and _starts_at_terms(state.plan):
            return 0
        if self.exclusion_mode == "back" and step.hop in self.grammar.reverse_hops(state.arrival):
            origin = last_move(state.plan) - 1
            narrow = _starts_at_terms(state.plan) or state.sets[origin].size == 1
            if narrow and isinstance(state.plan[origin + 1], Follow):
                return origin
        return None

    def _starts(self) -> Iterator[LegalStep]:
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

    def _continuations(self, state: State) -> list[LegalStep]:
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
            if tables and not state.plan[1:] and any(m.kind == "type" for m in self.used(state)):
                typing = (
                    self.graph.schema.type_relations
                )  # a start at its instances is the one form
                follows = (x for x in follows if x.step.hops[0].relation not in typing)
            legal += follows
            legal += self._conditions(state)
        return legal + self._table_steps(state)

    def _typical(self, state: State) -> Handle:
        """Return the set whose hops are offered. Models without tables learned on the last one."""
        return state.typical if self.tables else state.sets[-1]

    def _table_steps(self, state: State) -> list[LegalStep]:
        """Return the steps that are offered only where the question's words ask for them."""
        tables, compound = self.tables, self._compound
        if not (tables and compound):
            return []
        unspent, legal = self._unspent(state), tables.first_layout(state)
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
        unspent = self._unspent(state)
        if self._holds_values(state):  # a value has no facts of its own to test
            return [LegalStep(step, i) for i, m in unspent for step in conditions.on_values(m)]
        legal = [LegalStep(s, i) for i, m in unspent for s in self._mentioned(state, conditions, m)]
        unnarrowed = state.arrival is None or all(isinstance(s, Follow) for s in state.plan[1:])
        if unnarrowed and not _starts_at_terms(state.plan):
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


def _starts_at_terms(plan: Plan) -> bool:
    """Return whether a plan starts at entities, which can be excluded, and not at a whole type."""
    return isinstance(plan[0], Start) and not plan[0].instances


def _overlap(first: Mention, second: Mention) -> bool:
    return first is second or bool(first.topics & second.topics) or overlap(first.span, second.span)
