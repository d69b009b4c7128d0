"""Every plan that one question could have: its states, and their legal next steps."""

from __future__ import annotations

import typing
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from hoptrail.graph.terms import Literal, Path, Term
from hoptrail.plans.execution import apply, execute, finish
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.prefetch import first_moves, sets_to_expand
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Follow, Keep, Plan, Reduce, Reduction, Start, Step, Stop, Top

# What a model's Follow steps exclude: nothing; the set that a hop came from, when it goes back
# along the same relation; the start, after every hop but the first; or the start, from the answer.
ExclusionMode = typing.Literal["never", "back", "start", "answer"]

MAX_STEPS = 8
_MAX_CONDITIONS_IN_A_ROW = 3
_IMPLIED_TYPES = 24
_CLEAR_MATCH = 0.5
_ENDINGS = (LegalStep(Stop()), LegalStep(Reduce("count")), LegalStep(Reduce("exists")))
_AGGREGATES: tuple[Reduction, ...] = ("minimum", "maximum", "sum", "average")


class PlanSpace:
    """The plans of one question on one graph.

    Args:
        gold: A known plan, whose steps are then always among the legal ones.
    """

    def __init__(
        self,
        grammar: Grammar,
        text: str,
        mentions: Sequence[Mention],
        exclusion_mode: ExclusionMode,
        gold: Plan = (),
    ) -> None:
        self.grammar, self.graph = grammar, grammar.graph
        self.text, self.mentions, self.exclusion_mode = text, mentions, exclusion_mode
        self.topics = frozenset[int]().union(*(mention.topics for mention in mentions))
        self.root = State()
        self._gold = gold
        self._rivals = [
            sum(1 << i for i, other in enumerate(mentions) if _clash(mention, other))
            for mention in mentions
        ]
        named = {mention.span for mention in mentions if mention.exact}
        self._respellings = {
            position
            for position, mention in enumerate(mentions)
            if mention.span in named and not mention.topics and mention.misspelt
        }
        self._clear = [
            (position, mention)
            for position, mention in enumerate(mentions)
            if mention.kind != "type" and not mention.topics and mention.match[0] >= _CLEAR_MATCH
        ]

    def legal_steps(self, state: State) -> list[LegalStep]:
        """The legal next steps of an unfinished state."""
        legal_steps = self._continuations(state) if state.plan else list(self._starts())
        depth = len(state.plan)
        if self._gold and [*map(self._gist, self._gold[:depth])] == [*map(self._gist, state.plan)]:
            step = self._gold[depth]
            if self.position(legal_steps, step) is None:
                legal_step = LegalStep(step, self._mention_of(state, step))
                legal_steps.insert(
                    0 if isinstance(step, Stop | Reduce) else len(legal_steps), legal_step
                )
        return legal_steps

    def prefetch(self, states: Sequence[State], steps: Iterable[tuple[State, Step]]) -> None:
        """Hint that some states' options will be listed, and that some steps will be taken."""
        self.graph.prefetch(sets_to_expand(self.grammar, self.mentions, states), first_moves(steps))

    def position(self, legal_steps: Sequence[LegalStep], step: Step) -> int | None:
        """Where a step, or one that means the same, stands among the options."""
        gist, kind = self._gist(step), type(step)
        alike = (i for i, legal_step in enumerate(legal_steps) if type(legal_step.step) is kind)
        return next((i for i in alike if self._gist(legal_steps[i].step) == gist), None)

    def _gist(self, step: Step) -> Step:
        """A step without its exclusion, which is the model's habit, and with twin hops made one."""
        if isinstance(step, Follow):
            return Follow(self.grammar.canonical(step.hop))
        if isinstance(step, Keep):
            return Keep(tuple(map(self.grammar.canonical, step.path)), step.test, step.operand)
        return step

    def _mention_of(self, state: State, step: Step) -> int:
        named = step.terms if isinstance(step, Start) else getattr(step, "operand", None)
        for position, mention in enumerate(self.mentions):
            shared = isinstance(named, tuple) and not set(named).isdisjoint(mention.terms)
            if shared and not state.spent >> position & 1:
                return position
        return -1

    def advance(self, state: State, legal_step: LegalStep, choice: int) -> State:
        """Take a legal step, the `choice`th of its state."""
        step = legal_step.step
        child = State(
            state,
            choice,
            legal_step,
            state.plan,
            state.sets,
            state.spent,
            state.topics,
            state.arrival,
        )
        child.respelled = state.respelled or legal_step.mention in self._respellings
        if legal_step.mention >= 0:
            child.spent |= self._rivals[legal_step.mention]
            child.topics |= self.mentions[legal_step.mention].topics
        if isinstance(step, Stop | Reduce):
            self._end(child, step)
            return child
        members = apply(self.graph, state.sets, step)
        if isinstance(step, Follow):
            child.arrival = step.hop
            exclude = self._exclusion(state, step)
            if exclude is not None:
                rest = self.graph.subtract(members, state.sets[exclude])
                if rest.size < members.size:
                    step, members = Follow(step.hop, exclude), rest
        child.plan += (step,)
        child.sets += (members,)
        return child

    def used(self, state: State) -> list[Mention]:
        """The mentions that a plan's steps have used, in their order."""
        return [self.mentions[o.mention] for o in state.steps_taken() if o.mention >= 0]

    def ignored(self, state: State) -> list[Mention]:
        """The clear mentions, given topics apart, whose words a plan has not used."""
        found, spent = [], state.spent
        for position, mention in self._clear:
            if not spent >> position & 1:
                found.append(mention)
                spent |= self._rivals[position]
        return found

    def _end(self, state: State, step: Step) -> None:
        plan, sets = state.plan, state.sets
        if (
            self.exclusion_mode == "answer"
            and state.arrival is not None
            and _starts_at_terms(plan)
            and self.graph.intersect(sets[0], sets[-1]).size
        ):
            last = max(i for i, earlier in enumerate(plan) if isinstance(earlier, Follow))
            plan = (*plan[:last], Follow(state.arrival, exclude=0), *plan[last + 1 :])
            sets = execute(self.graph, (*plan, Stop())).sets
        state.plan, state.sets, state.result = (*plan, step), sets, finish(self.graph, sets, step)

    def _exclusion(self, state: State, step: Follow) -> int | None:
        if state.arrival is None:
            return None
        if self.exclusion_mode == "start" and _starts_at_terms(state.plan):
            return 0
        if self.exclusion_mode == "back" and step.hop in self.grammar.reverse_hops(state.arrival):
            origin = max(i for i, s in enumerate(state.plan) if isinstance(s, Follow)) - 1
            if _starts_at_terms(state.plan) or state.sets[origin].size == 1:
                return origin
        return None

    def _starts(self) -> Iterator[LegalStep]:
        types: set[Term] = set()
        for position, mention in enumerate(self.mentions):
            if mention.kind == "type":
                types.update(mention.terms)
                yield LegalStep(Start(mention.terms, instances=True), position)
            if mention.terms and (mention.topics or not self.topics):
                yield LegalStep(Start(mention.terms), position)
        if not self.topics:
            implied = self.graph.schema.types[:_IMPLIED_TYPES]
            yield from (LegalStep(Start((t,), instances=True)) for t in implied if t not in types)

    def _continuations(self, state: State) -> list[LegalStep]:
        available, legal_steps = (
            self.grammar.available(state.sets[-1], state.arrival),
            list(_ENDINGS),
        )
        if self.topics and not state.topics:  # a start at a type must turn to a topic at once
            used = (legal_step for legal_step in self._conditions(state) if legal_step.mention >= 0)
            return legal_steps + [
                legal_step for legal_step in used if self.mentions[legal_step.mention].topics
            ]
        for path, kind in available.valued:
            if len(path) == 1:
                legal_steps += _aggregates(path, kind == "number")
        if len(state.plan) < MAX_STEPS:
            legal_steps += self.grammar.follows(available)
            legal_steps += self._conditions(state)
        return legal_steps

    def _could_start(self, legal_step: LegalStep) -> bool:
        """The films whose director is X are also a plan that starts at X: one form is enough."""
        step, mention = legal_step.step, self.mentions[legal_step.mention]
        startable = mention.terms and (mention.topics or not self.topics)
        return isinstance(step, Keep) and step.test == "=" and bool(startable)

    def _holds_values(self, state: State) -> bool:
        start, hop = state.plan[0], state.arrival
        if hop is None:
            return isinstance(start, Start) and all(isinstance(t, Literal) for t in start.terms)
        relation = self.graph.schema.relations.get(hop.relation)
        return relation is not None and hop.direction == "forward" and relation.literal > 0.9

    def _conditions(self, state: State) -> list[LegalStep]:
        since = max(i for i, step in enumerate(state.plan) if isinstance(step, Start | Follow))
        earlier = state.plan[since + 1 :]
        if len(earlier) >= _MAX_CONDITIONS_IN_A_ROW:
            return []
        conditions = Conditions(self.grammar, state.sets[-1], state.arrival)
        unspent = [(i, m) for i, m in enumerate(self.mentions) if not state.spent >> i & 1]
        if self._holds_values(state):  # a value has no facts of its own to test
            return [LegalStep(s, i) for i, m in unspent for s in conditions.on_values(m)]
        legal_steps = [LegalStep(step, i) for i, m in unspent for step in conditions.mentioned(m)]
        unnarrowed = state.arrival is None or all(isinstance(s, Follow) for s in state.plan[1:])
        if unnarrowed and not _starts_at_terms(state.plan):
            legal_steps = [
                legal_step for legal_step in legal_steps if not self._could_start(legal_step)
            ]
        legal_steps += conditions.presence()
        if state.arrival is not None or state.sets[0].size > 1:
            implied = list(conditions.implied(self.mentions))
            offered = {o.step for o in legal_steps if o.mention >= 0} if implied else set()
            legal_steps += [legal_step for legal_step in implied if legal_step.step not in offered]
            if not any(isinstance(step, Top) for step in earlier):
                legal_steps += conditions.superlatives()
                places = ((i, m) for i, m in unspent if m.quantity)
                legal_steps += (o for i, m in places for o in conditions.superlatives(m, i))
        if not earlier:
            return legal_steps
        kinds = set(map(type, earlier))
        return [o for o in legal_steps if type(o.step) not in kinds or o.step not in earlier]


@lru_cache(1 << 12)
def _aggregates(path: Path, numeric: bool) -> list[LegalStep]:
    return [LegalStep(Reduce(how, path)) for how in (_AGGREGATES if numeric else _AGGREGATES[:2])]


def _starts_at_terms(plan: Plan) -> bool:
    """Excluding a start makes sense for an entity, but not for a whole type."""
    return isinstance(plan[0], Start) and not plan[0].instances


def _clash(first: Mention, second: Mention) -> bool:
    if first is second or first.topics & second.topics:
        return True
    if first.span is None or second.span is None:
        return False
    return first.span[0] < second.span[1] and second.span[0] < first.span[1]
