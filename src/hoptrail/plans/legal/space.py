"""Every plan that one question could have: its states, and their legal next steps."""

import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from hoptrail.english.inflection import stem
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Literal
from hoptrail.plans.execution import run_steps
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.listing import StepLister
from hoptrail.plans.legal.previous import PreviousPlan
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.mentions import Mention, overlap
from hoptrail.plans.parts.paths import instances_of
from hoptrail.plans.steps import (
    Column,
    EndStep,
    Follow,
    Group,
    Plan,
    Reduce,
    Start,
    Step,
)
from hoptrail.plans.steps.running import last_move

# What a model's Follow steps exclude: nothing; the set that a hop came from, when it goes back
# along the same relation; the start, after every hop but the first; or the start, from the answer.
ExclusionMode = typing.Literal["never", "back", "start", "answer"]

_NAMED_TYPES = 3
_CLEAR_MATCH, _STATED_MATCH = 0.5, 0.8


class PlanSpace:
    """The plans of one question on one graph.

    Args:
        grammar: That of the graph.
        text: The question.
        mentions: What linking found in it. Legal steps refer to them by position.
        exclusion_mode: Decides which earlier set a Follow drops.
        gold: A known plan, whose steps are then always among the legal ones.
        tables: Offer the steps of tables, text tests and either-or, where words ask for them.
        previous: The plan of the last turn. With `tables`, its steps are offered too.

    Attributes:
        previous: Compares steps with that plan's; None if there is none.
        requests: The question's cues.
        root: The state of the empty plan.
        tables: Lists the steps of tables; None if they are not offered.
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
        previous: Plan = (),
    ) -> None:
        self.grammar, self.graph = grammar, grammar.graph
        self.text, self.mentions, self.exclusion_mode = text, mentions, exclusion_mode
        self.previous = PreviousPlan(grammar, previous) if previous and tables else None
        self.root = State()
        self.requests = Requests.of(text, mentions, tables)._replace(follows_up=bool(self.previous))
        self._lister, self._gold = StepLister(grammar, mentions, self.requests), gold
        self.topics, self.tables = self._lister.topics, self._lister.tables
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
        self._reached: dict[Handle, list[bool]] = {}
        clear = self._clear if tables else ()  # a model of version 0.1 keeps its ranking
        self._stated = {i for i, m in clear if m.quantity or m.match[0] >= _STATED_MATCH}

    def legal_steps(self, state: State) -> list[LegalStep]:
        """Return the legal next steps. Those that end the plan come first.

        Args:
            state: An unfinished state of this space.
        """
        legal = self._lister.after(state) if state.plan else list(self._lister.starts())
        if self.previous and self.tables:
            for step in self.previous.offers(state, self.tables):
                if self.position(legal, step) is None:
                    legal.insert(0 if isinstance(step, EndStep) else len(legal), LegalStep(step))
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
        return next((i for i, m in state.unspent(self.mentions) if named.intersection(m.terms)), -1)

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
        child.arrival, child.emptied_by = state.arrival, state.emptied_by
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
        if not members.size and mention in self._stated and state.sets and state.sets[-1].size:
            child.emptied_by = legal_step
        child.plan += (step,)
        child.sets += (members,)
        return child

    def used(self, state: State) -> list[Mention]:
        """Return the mentions that a plan's steps have used, in the order of the steps.

        Args:
            state: Finished or not.
        """
        return [self.mentions[x.mention] for x in state.steps_taken() if x.mention >= 0]

    @cached_property
    def named_types(self) -> list[Handle]:
        """The instances of the first few types that the question clearly names, in its order."""
        types = (m for m in self.mentions if m.kind == "type" and m.match[0] >= _CLEAR_MATCH)
        first = sorted(types, key=lambda mention: mention.span or (0, 0))[:_NAMED_TYPES]
        return [instances_of(self.graph, self.graph.select(mention.terms)) for mention in first]

    def types_reached(self, state: State) -> list[bool]:
        """Return whether a plan's set has members of each of `named_types`.

        Args:
            state: After at least one step. Conditions that have emptied its set do not count.
        """
        if (members := state.typical) not in self._reached:
            found = (self.graph.intersect(members, own).size > 0 for own in self.named_types)
            self._reached[members] = list(found)
        return self._reached[members]

    def carried(self, state: State) -> list[int]:
        """Return the positions of the steps that a plan has from the previous one.

        Args:
            state: Finished or not. A step that the question names again is not carried over.
        """
        if self.previous is None:
            return []
        relations, said = self.graph.schema.relations, _content_stems(self.text)

        def is_named(step: Step) -> bool:
            if isinstance(step, Start) and step.instances:
                return not said.isdisjoint(_content_stems(self.graph.name(step.terms[0]) or ""))
            if not isinstance(step, Follow | Column) or not step.hops:
                return isinstance(step, Reduce) and step.reduction in self.requests.cues
            relation = relations.get(step.hops[-1].relation)
            return bool(relation and said & _content_stems(relation.words))

        return [
            position
            for position, (step, mention, _) in enumerate(state.steps_taken())
            if mention < 0 and self.previous.likeness(step).same and not is_named(step)
        ]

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
            hop and state.starts_at_terms and isinstance(plan[last := last_move(plan)], Follow)
        ):
            return
        if self.graph.intersect(sets[0], sets[-1]).size:
            state.plan = (*plan[:last], Follow(hop, exclude=0), *plan[last + 1 :])
            state.sets = run_steps(self.graph, state.plan, sets[:last])

    def _exclusion(self, state: State, step: Follow) -> int | None:
        if state.arrival is None:
            return None
        if self.exclusion_mode == "start" and state.starts_at_terms:
            return 0
        if self.exclusion_mode == "back" and step.hop in self.grammar.reverse_hops(state.arrival):
            origin = last_move(state.plan) - 1
            narrow = state.starts_at_terms or state.sets[origin].size == 1
            if narrow and isinstance(state.plan[origin + 1], Follow):
                return origin
        return None


def _content_stems(text: str) -> set[str]:
    return set(map(stem, re.findall(r"[^\W_]+", text))) - STOP_WORDS


def _overlap(first: Mention, second: Mention) -> bool:
    return first is second or bool(first.topics & second.topics) or overlap(first.span, second.span)
