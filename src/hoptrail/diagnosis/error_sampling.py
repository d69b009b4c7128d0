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
from hoptrail.answering.ranking import outcome_of, plan_probabilities, propose_plans
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan, structured_plan
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.graph.protocol import Graph
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Plan, Sort
from hoptrail.plans.tables.rows import rows_of
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search, log_posterior
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import batches_by_length, parallel_map

LEAST_GOLD_F1 = 0.5  # for a plan that search found to count as gold

_GUIDED_WIDTH = 3
_COMPARED_ROWS = 500


def same_answers(graph: Graph, state: State, gold: State) -> bool:
    """Return whether a finished plan gives what the gold one does.

    Two tables may be laid out by other steps, and still hold the same rows. Their columns may come
    in any order, and so may their rows unless the gold plan sorts them.
    """
    if outcome_of(state) == outcome_of(gold):
        return True
    if not (state.result and gold.result and (state.result.layout or gold.result.layout)):
        return False
    tables = []
    for plan, result in ((state.plan, state.result), (gold.plan, gold.result)):
        listed = rows_of(graph, plan, result, _COMPARED_ROWS)
        if not listed.complete:
            return False
        rows = [tuple(sorted(map(repr, row))) for row in listed.rows]
        tables.append(rows if any(isinstance(step, Sort) for step in gold.plan) else sorted(rows))
    return tables[0] == tables[1]


class SampledError(NamedTuple):
    """A wrong plan, and the share of the samples that had its structure."""

    wrong: StructuredPlan
    share: float


@dataclass(frozen=True, slots=True)
class QuestionErrors:
    """What sampling found for a question whose gold plan is known.

    Attributes:
        case: The question and its gold plan.
        probability: The model's probability of the gold plan.
        chosen: The model's likeliest plan.
        errors: One for each wrong structure that was sampled, the most frequent first.
    """

    case: GoldExample
    probability: float
    chosen: StructuredPlan
    errors: tuple[SampledError, ...]


@dataclass(frozen=True)
class ErrorSampler:
    """Samples one model's plans for questions, and keeps the wrong ones.

    Attributes:
        answerer: The model on its graph.
        settings: How many plans to sample, and at what temperature.
        seed: For the samples.
        deadline: On the monotonic clock. Questions not reached by then are left out.
    """

    answerer: Answerer
    settings: DiagnosisSettings
    seed: int = 0
    deadline: float = math.inf

    def run(
        self, items: Sequence[tuple[Question, Plan | None]]
    ) -> Iterator[tuple[int, QuestionErrors | None]]:
        """Yield each question's position and errors, in no set order, using all worker processes.

        Args:
            items: Questions with their gold plans. Where the plan is None, search finds one from
                the answers. Failing that, the errors are None.
        """
        texts = [question.text for question, _ in items]
        jobs = batches_by_length(texts, self.answerer.job, self.seed)
        for found in parallel_map(lambda job: self._job(items, job), jobs):
            yield from found.items()

    def _job(
        self, items: Sequence[tuple[Question, Plan | None]], job: Sequence[int]
    ) -> dict[int, QuestionErrors | None]:
        found: dict[int, QuestionErrors | None] = {}
        spaces = {}
        for i in job if time.monotonic() < self.deadline else ():
            try:
                spaces[i] = self.answerer.space(items[i][0], gold=items[i][1] or ())
            except InputError:
                found[i] = None
        scorers = self.answerer.policy.read(list(spaces.values()))
        for (i, space), scorer in zip(spaces.items(), scorers, strict=True):
            if time.monotonic() < self.deadline:
                rng = random.Random(f"{self.seed}/{i}")
                found[i] = self.examine(*items[i], space, Tree(space, scorer), rng)
        return found

    def examine(
        self,
        question: Question,
        plan: Plan | None,
        space: PlanSpace,
        tree: Tree,
        rng: random.Random,
    ) -> QuestionErrors | None:
        """Sample plans for one question, and return its errors, or None if it has no gold plan.

        Args:
            question: With its answers, if they are known.
            plan: Its gold plan, or None to search for one.
            space: The question's plans and mentions.
            tree: Its search tree, which may have been searched already.
            rng: Draws the samples.
        """
        search, settings = self.answerer.settings, self.settings
        proposed = propose_plans(tree, search)
        gold = (tree.walk(plan) if plan else None) or self._find_gold(question, space, tree)
        if gold is None:
            return None
        plans = list(dict.fromkeys([*proposed, gold]))
        case = GoldExample(question, structured_plan(space, gold.state))
        described = [structured_plan(space, branch.state) for branch in plans]
        same = [structured.structure == case.gold.structure for structured in described]
        right = [same_answers(space.graph, branch.state, gold.state) for branch in plans]
        probabilities = plan_probabilities(tree, plans, search)

        # Another structure does no harm if it gives the gold plan's answers, or better ones.
        tempered = plan_probabilities(tree, plans, search, settings.temperature).tolist()
        drawn = rng.choices(range(len(plans)), tempered, k=settings.samples)
        wrong = (i for i in drawn if not same[i] and not right[i])
        errors = sorted(wrong, key=tempered.__getitem__)
        if errors and question.answers is not None:
            answer_f1 = Target(space, self.answerer.linker, question).answer_f1
            errors = [i for i in errors if answer_f1(plans[i].state) <= answer_f1(gold.state)]
        likeliest = {described[i].structure: described[i] for i in errors}
        counts = Counter(described[i].structure for i in errors).most_common()
        sampled = (SampledError(likeliest[key], n / settings.samples) for key, n in counts)
        probability = sum(probabilities[i] for i in range(len(plans)) if same[i] and right[i])
        chosen = described[int(probabilities.argmax())]
        return QuestionErrors(case, float(probability), chosen, tuple(sampled))

    def _find_gold(self, question: Question, space: PlanSpace, tree: Tree) -> Branch | None:
        if question.answers is None or not tree.root.legal_steps:
            return None
        target = Target(space, self.answerer.linker, question)
        if target.reachable and not any(target.complete(plan.state) for plan in tree.finished):
            guided_search(tree, target, _GUIDED_WIDTH)
        fitting = [plan for plan in tree.finished if target.answer_f1(plan.state) >= LEAST_GOLD_F1]
        return max(
            fitting,
            key=lambda plan: log_posterior(plan, target.penalised_f1(plan.state)),
            default=None,
        )
