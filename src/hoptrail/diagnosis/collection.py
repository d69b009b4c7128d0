"""Collect a model's errors by sampling its plans (DR², eq. 1)."""

from __future__ import annotations

import math
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.ranking import plan_probabilities, propose
from hoptrail.diagnosis.cases import Case, Interpretation, interpret
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.plans.space import Space
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search, worth
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import by_length, spread

LEAST_GOLD_F1 = 0.5  # for a plan that search found to count as gold

_GUIDED_WIDTH = 3


class Slip(NamedTuple):
    """A wrong plan, and the share of the samples that had its structure."""

    wrong: Interpretation
    share: float


@dataclass(frozen=True, slots=True)
class Finding:
    """What a model makes of a question whose gold plan is known.

    Attributes:
        probability: The model's, for the gold plan.
        chosen: Its likeliest plan.
    """

    case: Case
    probability: float
    chosen: Interpretation
    slips: tuple[Slip, ...]


@dataclass(frozen=True)
class Collector:
    """Examines one model.

    Attributes:
        deadline: On the monotonic clock. Questions not reached by then are left out.
    """

    answerer: Answerer
    settings: DiagnosisSettings
    seed: int = 0
    deadline: float = math.inf

    def run(
        self, items: Sequence[tuple[Question, Plan | None]]
    ) -> Iterator[tuple[int, Finding | None]]:
        """Each question's position and finding, in no set order.

        Where no gold plan is given, search finds one from the answers. Failing that, the finding
        is None.
        """
        jobs = by_length([question.text for question, _ in items], self.answerer.job, self.seed)
        for found in spread(lambda job: self._job(items, job), jobs):
            yield from found.items()

    def _job(
        self, items: Sequence[tuple[Question, Plan | None]], job: Sequence[int]
    ) -> dict[int, Finding | None]:
        found: dict[int, Finding | None] = {}
        spaces = {}
        for i in job if time.monotonic() < self.deadline else ():
            try:
                spaces[i] = self.answerer.space(items[i][0], gold=items[i][1] or ())
            except InputError:
                found[i] = None
        readings = self.answerer.policy.read(list(spaces.values()))
        for (i, space), reading in zip(spaces.items(), readings, strict=True):
            if time.monotonic() < self.deadline:
                rng = random.Random(f"{self.seed}/{i}")
                found[i] = self.examine(*items[i], space, Tree(space, reading), rng)
        return found

    def examine(
        self, question: Question, plan: Plan | None, space: Space, tree: Tree, rng: random.Random
    ) -> Finding | None:
        """One question's finding, on a tree that may have been searched already."""
        search, settings = self.answerer.settings, self.settings
        proposed = propose(tree, search)
        gold = (tree.walk(plan) if plan else None) or self._find_gold(question, space, tree)
        if gold is None:
            return None
        plans = list(dict.fromkeys([*proposed, gold]))
        case = Case(question, interpret(space, gold.state))
        meanings = [interpret(space, branch.state) for branch in plans]
        same = [meaning.structure == case.gold.structure for meaning in meanings]
        right = [_outcome(branch) == _outcome(gold) for branch in plans]
        probabilities = plan_probabilities(tree, plans, search)

        # Another structure does no harm if it gives the gold plan's answers, or better ones.
        heated = plan_probabilities(tree, plans, search, settings.temperature).tolist()
        drawn = rng.choices(range(len(plans)), heated, k=settings.samples)
        errors = sorted((i for i in drawn if not same[i] and not right[i]), key=heated.__getitem__)
        if errors and question.answers is not None:
            promise = Target(space, self.answerer.linker, question).promise
            errors = [i for i in errors if promise(plans[i].state) <= promise(gold.state)]
        likeliest = {meanings[i].structure: meanings[i] for i in errors}
        counts = Counter(meanings[i].structure for i in errors)
        return Finding(
            case,
            float(sum(p for p, *both in zip(probabilities, same, right, strict=True) if all(both))),
            meanings[int(probabilities.argmax())],
            tuple(Slip(likeliest[key], n / settings.samples) for key, n in counts.most_common()),
        )

    def _find_gold(self, question: Question, space: Space, tree: Tree) -> Branch | None:
        if question.answers is None or not tree.root.options:
            return None
        target = Target(space, self.answerer.linker, question)
        if target.reachable and not any(target.complete(plan.state) for plan in tree.finished):
            guided_search(tree, target, _GUIDED_WIDTH)
        fitting = [plan for plan in tree.finished if target.promise(plan.state) >= LEAST_GOLD_F1]
        return max(fitting, key=lambda plan: worth(plan, target.merit(plan.state)), default=None)


def _outcome(plan: Branch) -> object:
    return plan.state.result and plan.state.result.outcome
