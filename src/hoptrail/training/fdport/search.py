"""The search half of a round: from questions with answers to examples."""

from __future__ import annotations

import copy
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question
from hoptrail.search.beam import beam_search
from hoptrail.search.guided import guided_search
from hoptrail.search.mcts import Statistics, tree_search
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import batches_by_length, parallel_map
from hoptrail.training.objectives.examples import (
    PlanQuality,
    TrainingExample,
    make_example,
    reward,
    split,
)
from hoptrail.training.settings import Settings

_PLANS_REMEMBERED = 3
_GUIDED_ATTEMPTS = 3
_LEAST_F1 = 0.1
_NOT_GOLD = 0.02
_GOLD_F1 = 0.5  # of the best found: below that, the gold query does not suit this graph


@dataclass(frozen=True, slots=True)
class TrainingQuestion:
    """A training question, and what search has found for it so far.

    Attributes:
        gold: The plan of its SPARQL.
        plans: The best plans found.
        f1: Theirs.
        attempts: How often guided search has been run.
        problem: Why it cannot be solved, where that is known.
        made: The run made it from its gold plan, so there is nothing to search for but rivals.
    """

    question: Question
    gold: Plan | None = None
    plans: tuple[Plan, ...] = ()
    f1: float = 0.0
    visits: int = 0
    attempts: int = 0
    problem: str | None = None
    made: bool = False


class ExampleSearch:
    """Searches with the policy as it stands.

    Args:
        trained: The policy has learned something, so its own proposals are worth a look.
        seed: Differs from round to round.
    """

    def __init__(self, answerer: Answerer, settings: Settings, trained: bool, seed: str) -> None:
        self._answerer, self._settings = answerer, settings
        self._trained, self._seed = trained, seed

    def explore(
        self, lessons: Sequence[TrainingQuestion], deadline: float
    ) -> Iterator[tuple[int, TrainingQuestion, TrainingExample | None]]:
        """For each lesson reached in time: its position, its new state, and its example."""
        jobs = batches_by_length([x.question.text for x in lessons], self._answerer.job, self._seed)
        for found in parallel_map(lambda job: list(self._job(lessons, job, deadline)), jobs):
            yield from found

    def _job(
        self, lessons: Sequence[TrainingQuestion], job: Sequence[int], deadline: float
    ) -> Iterator[tuple[int, TrainingQuestion, TrainingExample | None]]:
        posed = []
        for position in job if time.monotonic() < deadline else ():
            lesson, rng = lessons[position], random.Random(f"{self._seed}/{position}")
            try:
                posed.append((position, self._space(lesson, rng), rng))
            except InputError as error:
                problem = str(error).splitlines()[0]
                yield position, replace(lesson, visits=lesson.visits + 1, problem=problem), None
        scorers = self._answerer.policy.read([space for _, space, _ in posed])
        for (position, space, rng), scorer in zip(posed, scorers, strict=True):
            if time.monotonic() < deadline:
                lesson = lessons[position]
                tree = Tree(space, scorer if lesson.made else self._answerer.blend(space, scorer))
                yield position, *self._search(lesson, space, tree, rng)

    def _space(self, lesson: TrainingQuestion, rng: random.Random) -> PlanSpace:
        """Some questions come without their topics, so that the policy learns to choose a start."""
        question, gold = lesson.question, lesson.gold or ()
        space = self._answerer.space(question, gold=gold)
        if space.topics and self._trained and rng.random() < self._settings.linked_share:
            linked = self._answerer.space(question, link=True, gold=gold)
            found = {term for mention in linked.mentions for term in mention.terms}
            if all(found.intersection(m.terms) for m in space.mentions if m.topics and m.terms):
                return linked
        return space

    def _search(
        self, lesson: TrainingQuestion, space: PlanSpace, tree: Tree, rng: random.Random
    ) -> tuple[TrainingQuestion, TrainingExample | None]:
        settings = self._settings
        lesson = replace(lesson, visits=lesson.visits + 1)
        target = Target(space, self._answerer.linker, lesson.question)
        tree.expand(tree.root)
        if not tree.root.legal_steps:
            return replace(lesson, problem="no entity of the graph was found in it"), None
        if not target.reachable:
            return replace(lesson, problem="none of its answers is in the graph"), None
        if target.is_uninformative and not (self._trained or lesson.gold):
            return lesson, None

        gold = tree.walk(lesson.gold) if lesson.gold else None
        if lesson.made and gold is None:
            return lesson, None
        beamed = self._trained or lesson.made
        search = settings.drill_search if lesson.made else settings.training_search
        proposed = beam_search(tree, search) if beamed else []
        settled = any(target.complete(plan.state) for plan in (*proposed, *filter(None, [gold])))
        for plan in lesson.plans:
            tree.walk(plan)
        if not (lesson.made or (settled and self._trained)) and lesson.attempts < _GUIDED_ATTEMPTS:
            if settings.guided_width:
                known = any(target.complete(plan.state) for plan in tree.finished)
                width = settings.guided_width * (1 if known else 1 + lesson.attempts)
                guided_search(tree, target, width)
            lesson = replace(lesson, attempts=lesson.attempts + 1)

        judge = _Judge(target, gold, tree)
        statistics = self._simulate(tree, judge, rng)
        verdicts = {plan: judge(plan) for plan in tree.finished}
        if not any(verdict.f1 >= _LEAST_F1 for verdict in verdicts.values()):
            return lesson, None
        right = split(tree, verdicts, settings)[0][:_PLANS_REMEMBERED]
        f1, linked = verdicts[right[0]].f1, lesson.question.topics and not space.topics
        if linked and f1 < lesson.f1:  # the known plan is out of reach without the topics
            return lesson, None
        plans = tuple(plan.state.plan for plan in right)
        lesson = replace(lesson, plans=plans, f1=f1, problem=None)
        return lesson, make_example(tree, verdicts, statistics, settings, rng)

    def _simulate(self, tree: Tree, judge: _Judge, rng: random.Random) -> Statistics:
        """Grow the trees, each seeded with the right plans known, and pool their returns."""
        settings, seeds = self._settings, Statistics()
        verdicts = {plan: judge(plan) for plan in tree.finished}
        best = 1.0
        if any(verdict.weight for verdict in verdicts.values()):
            right = split(tree, verdicts, settings)[0][: settings.paths]
            best = verdicts[right[0]].weight
            for plan in right:
                seeds.back_up(plan, reward(verdicts[plan], best))
        pooled = _copy(seeds)
        for _ in range(settings.trees):
            for outcome in tree_search(
                tree,
                lambda plan: reward(judge(plan), best),
                settings.simulations,
                settings.search,
                rng,
                _copy(seeds),
            ):
                pooled.back_up(*outcome)
        return pooled


class _Judge:
    """Weighs finished plans. A gold plan that suits the graph outweighs those that merely fit."""

    def __init__(self, target: Target, gold: Branch | None, tree: Tree) -> None:
        self._target, self._gold = target, None
        self._verdicts: dict[Branch, PlanQuality] = {}
        best = max((target.answer_f1(plan.state) for plan in tree.finished), default=0.0)
        if gold is not None and target.answer_f1(gold.state) >= max(_GOLD_F1 * best, _LEAST_F1):
            self._gold = gold

    def __call__(self, plan: Branch) -> PlanQuality:
        if plan not in self._verdicts:
            f1, weight = self._target.answer_f1(plan.state), self._target.penalised_f1(plan.state)
            if self._gold is not None:
                same = plan.state.sets[-1] == self._gold.state.sets[-1]
                weight = 1.0 if plan is self._gold else weight * (0.2 if same else _NOT_GOLD)
            self._verdicts[plan] = PlanQuality(f1, weight)
        return self._verdicts[plan]


def _copy(statistics: Statistics) -> Statistics:
    twin = Statistics()
    twin.visits, twin.q = copy.copy(statistics.visits), copy.copy(statistics.q)
    return twin
