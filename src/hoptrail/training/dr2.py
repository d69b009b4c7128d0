"""DR²: induce a model, find the structures that it confuses, and repair them (section 4).

docs/training.md lists the stages beside the paper's sections, and the departures from it.
"""

import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.error_sampling import (
    LEAST_GOLD_F1,
    ErrorSampler,
    QuestionErrors,
    SampledError,
)
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan
from hoptrail.diagnosis.inverse_questions import Preference, inverse_preferences
from hoptrail.diagnosis.pairs import ConfusedPair, Judge, confused_pairs
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import Plan
from hoptrail.plans.structure import structure
from hoptrail.processes.group import process_group
from hoptrail.questions.fields import question_from_json, question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches_by_length, parallel_map
from hoptrail.training.context import Training
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.fdport.rounds import Rounds
from hoptrail.training.objectives.examples import TrainingExample, preference_example

_COLLECT, _JUDGE, _ABDUCE, _DPO = 0.3, 0.2, 0.2, 0.2  # of the time that is left when each begins

_log = logging.getLogger("hoptrail")


def gold_plan(item: TrainingQuestion) -> Plan | None:
    """Return the plan that search favours: the gold query's, wherever that suits the graph."""
    if item.plans:
        return item.plans[0] if item.f1 >= LEAST_GOLD_F1 else None
    return item.gold


def induce(training: Training) -> None:
    """Train the model "induced": one round of SFT on a share of every structure (section 4.1)."""
    groups: dict[str, list[TrainingQuestion]] = {}
    for item in training.questions:
        if plan := gold_plan(item):
            key = structure(training.answerer.grammar, plan)
            groups.setdefault(key, []).append(replace(item, gold=plan))
    rng, share = random.Random(training.settings.seed), training.settings.dr2.induce_share
    chosen = [
        x for group in groups.values() for x in rng.sample(group, math.ceil(share * len(group)))
    ]
    size = max(len(chosen), 1)
    changes = {"method": "sft", "rounds": 1, "guided_width": 0, "no_topics_share": 0.0}
    changes |= {"first_round": size, "round_questions": size}
    own = replace(training, questions=chosen, dev=(), warm=False, generator=None)
    own.settings = training.settings.model_copy(update=changes)
    Rounds(own, "induced").run()


class DefectRepair:
    """The stages after inducing: collect errors, judge, abduce and DPO (sections 4.2 and 4.3).

    Each leaves its results in the state's notes, where the next reads them, so any can resume.

    Args:
        training: The policy and the teacher.
        questions: To diagnose on. Those without a gold plan are left out.
    """

    def __init__(self, training: Training, questions: Sequence[TrainingQuestion]) -> None:
        self._training, self._questions, self._settings = training, questions, training.settings
        self._stages, self._notes = training.stages, training.stages.state.notes

    def run(self, diagnosed: str, start: str) -> None:
        """Find the defects of one named model, and train another into the model "repaired"."""
        self._training.learner(diagnosed)
        self._stages.run("collecting errors", _COLLECT, self._collect)
        try:
            if self._settings.dr2.summarise:
                self._consult_teacher()
        except TeacherError as error:
            self._stages.save()
            raise TeacherError(
                f"{error}\nThe finished work is kept: run the command again to resume, with this "
                "teacher or another."
            ) from error
        self._stages.run("DPO", _DPO, lambda: self._remedy(start))

    def _collect(self) -> None:
        """Sample plans, and note those of another structure than the gold plan's (eq. 1)."""
        answerer, settings, stages = self._training.answerer, self._settings, self._stages
        known = [i for i, item in enumerate(self._questions) if gold_plan(item)]
        items = [(self._questions[i].question, gold_plan(self._questions[i])) for i in known]
        sampler = ErrorSampler(answerer, settings.dr2, settings.seed, stages.deadline)
        notes = self._notes["findings"] = []
        for done, (i, found) in enumerate(sampler.run(items), 1):
            stages.report("collecting errors", done, len(items))
            if found is not None:
                gold, chosen = _to_json(found.case.gold), _to_json(found.chosen)
                errors = [[_to_json(wrong), share] for wrong, share in found.errors]
                notes.append([known[i], gold, found.probability, chosen, errors])

    @cached_property
    def _collected(self) -> list[QuestionErrors]:
        return [
            QuestionErrors(
                GoldExample(self._questions[position].question, _from_json(gold)),
                probability,
                _from_json(chosen),
                tuple(SampledError(_from_json(wrong), share) for wrong, share in errors),
            )
            for position, gold, probability, chosen, errors in self._notes["findings"]
        ]

    @cached_property
    def _pairs(self) -> Sequence[ConfusedPair]:
        return confused_pairs(self._collected)

    def _consult_teacher(self) -> None:
        training, dr2 = self._training, self._settings.dr2
        examples = (found.case for found in self._collected)
        judge = cache(lambda: Judge(training.answerer.graph, examples, training.teacher(), dr2))

        def note(name: str, work: Callable[[Judge], object]) -> None:
            self._notes[name] = process_group().run_on_main(lambda: work(judge()))

        if dr2.judge:
            self._stages.run("judging", _JUDGE, lambda: note("verdicts", self._judge))
        if dr2.inverse_questions:
            self._stages.run("abducing", _ABDUCE, lambda: note("inverse", self._abduce))

    def _judge(self, judge: Judge) -> object:
        """Return each confused pair's verdict (eq. 2 and 3)."""
        pairs, verdicts = self._pairs, self._notes.setdefault("verdicts", [])
        for pair in judge.run(pairs[len(verdicts) :], self._settings.seed, self._stages.deadline):
            verdicts.append(pair.verdict)
            self._stages.report("judging", len(verdicts), len(pairs))
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items())
        _log.info("%d confused pairs%s", len(pairs), counts and f": {counts}")
        return verdicts

    def _defects(self) -> list[tuple[GoldExample, StructuredPlan]]:
        """Return the errors to learn from: each question with a wrong plan that it drew."""
        pairs = self._pairs
        if self._settings.dr2.summarise and self._settings.dr2.judge:
            verdicts = zip(pairs, self._notes["verdicts"], strict=True)
            pairs = [pair for pair, verdict in verdicts if verdict == "defect"]
        return [(example, error.wrong) for pair in pairs for example, error in pair.errors]

    def _abduce(self, judge: Judge) -> object:
        """Return, for each error, a question for which the wrong plan is right (eq. 4)."""
        errors, seed = self._defects(), self._settings.seed
        self._stages.report("writing inverse questions", 0, len(errors))
        return [
            [question_to_json(question), *map(plan_to_json, plans)]
            for question, *plans in inverse_preferences(judge, errors, seed, self._stages.deadline)
        ]

    def _remedy(self, start: str) -> None:
        """Run DPO on the forward and the inverse preferences, against `start` (section 4.3)."""
        stages, state, dr2 = self._stages, self._stages.state, self._settings.dr2
        settings = self._settings.model_copy(update={"dpo_beta": dr2.dpo_beta})
        learner = replace(self._training, settings=settings).learner(start)
        if "learner" in state.weights:
            learner.restore(state.weights["learner"], state.models["model"].steps)
        forward = [Preference(x.question, x.gold.plan, wrong.plan) for x, wrong in self._defects()]
        inverse = [
            Preference(question_from_json(question), *map(plan_from_json, plans))
            for question, *plans in self._notes.get("inverse", ())
        ]
        searcher = self._training.proxy or self._training.answerer
        halfway = time.monotonic() + stages.left() / 2
        examples = preference_examples(searcher, forward + inverse, settings.seed, halfway)
        _log.info("%d forward and %d inverse preferences", len(forward), len(inverse))
        if examples:
            learner.fit(
                examples,
                epochs=dr2.dpo_epochs,
                objective="dpo",
                seed=f"{settings.seed}/remedy",
                deadline=stages.deadline,
                report=lambda done, total: stages.report("learning preferences", done, total),
            )
        state.weights["repaired"] = learner.average()
        if "learner" in state.weights:
            state.weights["learner"] = learner.state()


def preference_examples(
    searcher: Answerer, preferences: Sequence[Preference], seed: int, deadline: float
) -> list[TrainingExample]:
    """Return an example for each question and preferred plan, leaving out illegal plans."""
    worse: dict[tuple[Question, Plan], list[Plan]] = {}
    for question, preferred, dispreferred in preferences:
        worse.setdefault((question, preferred), []).append(dispreferred)
    keys = list(worse)

    def record(job: Sequence[int]) -> list[TrainingExample]:
        asked = [keys[i] for i in job if time.monotonic() < deadline]
        spaces = [searcher.space(question, gold=plan) for question, plan in asked]
        found, rng = [], random.Random(f"{seed}/{job[0]}")
        for key, space, scorer in zip(asked, spaces, searcher.policy.read(spaces), strict=True):
            tree = Tree(space, scorer)
            right = tree.walk(key[1])
            wrong = [plan for plan in map(tree.walk, worse[key]) if plan and plan is not right]
            if right and wrong:
                found.append(preference_example(tree, right, wrong, rng))
        return found

    jobs = batches_by_length([question.text for question, _ in keys], searcher.job, seed)
    return [example for found in parallel_map(record, jobs) for example in found]


def _to_json(plan: StructuredPlan) -> list[Any]:
    return [plan_to_json(plan.plan), plan.structure, plan.names, plan.implied]


def _from_json(note: Sequence[Any]) -> StructuredPlan:
    plan, outline, names, implied = note
    return StructuredPlan(plan_from_json(plan), outline, tuple(names), implied)
