"""The search half of a round (FD-PORT, eq. 3-7): from questions with answers to examples.

The policy's beam and a search guided by the answers seed each tree. `search.mcts` then grows it.
With `training_beam` and `guided_width` at 0, tree search works alone, as in the paper.
"""

import copy
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.plans.legal.idle import without_idle_steps
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.search.beam import beam_search
from hoptrail.search.guided import guided_search
from hoptrail.search.mcts import Statistics, tree_search
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import batches_by_length, parallel_map
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.objectives.examples import (
    PlanQuality,
    TrainingExample,
    make_example,
    reward,
    right_and_wrong,
)
from hoptrail.training.settings import Settings

# A question's position, its new state, and its example if search found a plan that fits.
SearchResult = tuple[int, TrainingQuestion, TrainingExample | None]

_PLANS_REMEMBERED = 3
_GUIDED_ATTEMPTS = 3
_MIN_F1 = 0.1
_SAME_SET, _NOT_GOLD = 0.2, 0.02  # factors on the weights of a gold plan's rivals
_IDLE = 0.01  # on that of a plan with idle steps, which makes it a wrong one
_GOLD_F1 = 0.5  # of the best found: below that, the gold query does not suit this graph


class ExampleSearch:
    """Searches for the plans that give each question's answers, with the policy as it stands.

    Args:
        answerer: Holds the policy.
        settings: The run's.
        trained: The policy has learned something, so its own proposals are worth a look.
        seed: Differs from round to round.
    """

    def __init__(self, answerer: Answerer, settings: Settings, trained: bool, seed: str) -> None:
        self._answerer, self._settings = answerer, settings
        self._trained, self._seed = trained, seed

    def run(self, items: Sequence[TrainingQuestion], deadline: float) -> Iterator[SearchResult]:
        """Yield a result for each question that is reached before the deadline, in any order."""
        jobs = batches_by_length([x.question.text for x in items], self._answerer.job, self._seed)
        for found in parallel_map(lambda job: list(self.job(items, job, deadline)), jobs):
            yield from found

    def job(
        self, items: Sequence[TrainingQuestion], job: Sequence[int], deadline: float
    ) -> Iterator[SearchResult]:
        """Do `run` for the questions at some positions, in this process."""
        asked = []
        for position in job if time.monotonic() < deadline else ():
            item, rng = items[position], random.Random(f"{self._seed}/{position}")
            try:
                asked.append((position, self._space(item, rng), rng))
            except InputError as error:
                problem = str(error).splitlines()[0]
                yield position, replace(item, visits=item.visits + 1, problem=problem), None
        scorers = self._answerer.policy.read([space for _, space, _ in asked])
        for (position, space, rng), scorer in zip(asked, scorers, strict=True):
            if time.monotonic() < deadline:
                item = items[position]
                blended = scorer if item.generated else self._answerer.blend(space, scorer)
                yield position, *self._search(item, space, Tree(space, blended), rng)

    def _space(self, item: TrainingQuestion, rng: random.Random) -> PlanSpace:
        """Return a question's plan space. Some lose their topics, to teach choosing a start."""
        question, gold = item.question, item.gold or ()
        space = self._answerer.space(question, gold=gold)
        if space.topics and self._trained and rng.random() < self._settings.no_topics_share:
            linked = self._answerer.space(question, link=True, gold=gold)
            found = {term for mention in linked.mentions for term in mention.terms}
            if all(found.intersection(m.terms) for m in space.mentions if m.topics and m.terms):
                return linked
        return space

    def _search(
        self, item: TrainingQuestion, space: PlanSpace, tree: Tree, rng: random.Random
    ) -> tuple[TrainingQuestion, TrainingExample | None]:
        settings = self._settings
        item = replace(item, visits=item.visits + 1)
        tree.expand(tree.root)
        gold = tree.walk(item.gold) if item.gold else None
        known = gold.state.result if gold else None
        target = Target(space, self._answerer.linker, item.question, known)
        if not tree.root.legal_steps:
            return replace(item, problem="no entity of the graph was found in it"), None
        if not target.reachable:
            return replace(item, problem="none of its answers is in the graph"), None
        if target.is_uninformative and not (self._trained or item.gold):
            return item, None

        if item.generated and gold is None:
            return item, None
        beamed = item.generated or (self._trained and settings.training_beam)
        search = settings.generated_search if item.generated else settings.training_search
        proposed = beam_search(tree, search) if beamed else []
        settled = any(target.complete(plan.state) for plan in (*proposed, *filter(None, [gold])))
        for plan in item.plans if settings.training_beam or settings.guided_width else ():
            tree.walk(plan)
        needless = item.generated or bool(known and known.layout)
        needless |= settled and (self._trained or not settings.training_beam)
        if not needless and item.attempts < _GUIDED_ATTEMPTS:
            if settings.guided_width:
                solved = any(target.complete(plan.state) for plan in tree.finished)
                width = settings.guided_width * (1 if solved else 1 + item.attempts)
                guided_search(tree, target, width)
            item = replace(item, attempts=item.attempts + 1)

        quality_of = _plan_quality(space, target, gold, tree)
        statistics = self._simulate(tree, quality_of, rng)
        qualities = {plan: quality_of(plan) for plan in tree.finished}  # which may grow meanwhile
        if not any(quality.f1 >= _MIN_F1 for quality in qualities.values()):
            return item, None
        right = right_and_wrong(tree, qualities, settings)[0][:_PLANS_REMEMBERED]
        f1, linked = qualities[right[0]].f1, item.question.topics and not space.topics
        if linked and f1 < item.f1:  # the known plan is out of reach without the topics
            return item, None
        plans = tuple(plan.state.plan for plan in right)
        item = replace(item, plans=plans, f1=f1, problem=None)
        return item, make_example(tree, qualities, statistics, settings, rng)

    def _simulate(
        self, tree: Tree, quality_of: Callable[[Branch], PlanQuality], rng: random.Random
    ) -> Statistics:
        """Grow the trees, each seeded with the right plans known, and pool their returns."""
        settings, seeds = self._settings, Statistics()
        qualities = {plan: quality_of(plan) for plan in tree.finished}
        best = 1.0
        if any(quality.weight for quality in qualities.values()):
            right = right_and_wrong(tree, qualities, settings)[0][: settings.paths]
            best = qualities[right[0]].weight
            for plan in right:
                seeds.back_up(plan, reward(qualities[plan], best, settings))
        pooled = _copy(seeds)

        def terminal_reward(plan: Branch) -> float:  # eq. 5
            return reward(quality_of(plan), best, settings)

        for _ in range(settings.trees):
            for outcome in tree_search(
                tree, terminal_reward, settings.simulations, settings.search, rng, _copy(seeds)
            ):
                pooled.back_up(*outcome)
        return pooled


def _plan_quality(
    space: PlanSpace, target: Target, gold: Branch | None, tree: Tree
) -> Callable[[Branch], PlanQuality]:
    """Return what weighs finished plans. A gold plan that suits the graph outweighs the rest."""
    best = max((target.answer_f1(plan.state) for plan in tree.finished), default=0.0)
    if gold is not None and target.answer_f1(gold.state) < max(_GOLD_F1 * best, _MIN_F1):
        gold = None

    @cache
    def quality(plan: Branch) -> PlanQuality:
        f1, weight = target.answer_f1(plan.state), target.penalised_f1(plan.state)
        if gold is not None:
            same = plan.state.sets[-1] == gold.state.sets[-1]
            weight = 1.0 if plan is gold else weight * (_SAME_SET if same else _NOT_GOLD)
        if f1 and plan is not gold and (shorter := without_idle_steps(space, plan.state)):
            weight *= _IDLE if tree.walk(shorter) else 1.0
        return PlanQuality(f1, weight)

    return quality


def _copy(statistics: Statistics) -> Statistics:
    copied = Statistics()
    copied.visits, copied.q = copy.copy(statistics.visits), copy.copy(statistics.q)
    return copied
