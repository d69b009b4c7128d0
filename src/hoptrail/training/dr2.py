"""DR² after inducing: collect, judge, abduce, and learn the preferences (sections 4.2 and 4.3)."""

from __future__ import annotations

import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
from hoptrail.diagnosis.teachers.protocol import Teacher, TeacherError
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import Plan
from hoptrail.plans.structure import structure
from hoptrail.processes.group import process_group
from hoptrail.questions.files import question_from_json, question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches_by_length, parallel_map
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.objectives.examples import TrainingExample, preference_example
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings

_COLLECT, _JUDGE, _ABDUCE = 0.3, 0.2, 0.2  # of the time that is left when each begins

_log = logging.getLogger("hoptrail")


def gold_plan(lesson: TrainingQuestion) -> Plan | None:
    """The plan that search favours, which is the gold query's wherever that suits the graph."""
    if lesson.plans:
        return lesson.plans[0] if lesson.f1 >= LEAST_GOLD_F1 else None
    return lesson.gold


def inducing_questions(
    grammar: Grammar, lessons: Sequence[TrainingQuestion], share: float, seed: int
) -> list[TrainingQuestion]:
    """A share of every structure's lessons, and at least one, with their gold plans fixed."""
    groups: dict[str, list[TrainingQuestion]] = {}
    for lesson in lessons:
        if plan := gold_plan(lesson):
            groups.setdefault(structure(grammar, plan), []).append(replace(lesson, gold=plan))
    rng = random.Random(seed)
    return [
        x for group in groups.values() for x in rng.sample(group, math.ceil(share * len(group)))
    ]


class DefectRepair:
    """Each stage leaves its results in the journal's notes, and reads the earlier ones there.

    Args:
        answerer: Holds the induced model.
    """

    def __init__(
        self,
        stages: StageRunner,
        answerer: Answerer,
        lessons: Sequence[TrainingQuestion],
        settings: Settings,
    ) -> None:
        self._stages, self._notes = stages, stages.state.notes
        self._answerer, self._lessons, self._settings = answerer, lessons, settings

    def diagnose(self, teacher: Callable[[], Teacher]) -> None:
        """Find the errors to learn from, and write their inverse questions."""
        dr2, stage = self._settings.dr2, self._stages.stage
        stage("collecting errors", _COLLECT, self._collect)
        if not dr2.summarise:
            return
        cases = (finding.case for finding in self._findings)
        judge = cache(lambda: Judge(self._answerer.graph, cases, teacher(), dr2))

        def consult(note: str, work: Callable[[Judge], object]) -> None:
            self._notes[note] = process_group().run_on_main(lambda: work(judge()))

        try:
            if dr2.judge:
                stage("judging", _JUDGE, lambda: consult("verdicts", self._judge))
            if dr2.inverse_questions:
                stage("abducing", _ABDUCE, lambda: consult("inverse", self._abduce))
        except TeacherError as error:
            self._stages.save()
            raise TeacherError(
                f"{error}\nThe finished work is kept: run the command again to resume, with this "
                "teacher or another."
            ) from error

    def remedy(self, learner: Learner, searcher: Answerer) -> None:
        """DPO on the forward and the inverse preferences, against the learner's present weights."""
        forward = [Preference(c.question, c.gold.plan, wrong.plan) for c, wrong in self._errors()]
        inverse = [
            Preference(question_from_json(question), *map(plan_from_json, plans))
            for question, *plans in self._notes.get("inverse", ())
        ]
        halfway = time.monotonic() + self._stages.left() / 2
        examples = _examples(searcher, forward + inverse, self._settings.seed, halfway)
        _log.info("%d forward and %d inverse preferences", len(forward), len(inverse))
        if examples:
            learner.fit(
                examples,
                epochs=self._settings.dr2.dpo_epochs,
                objective="dpo",
                seed=f"{self._settings.seed}/remedy",
                deadline=self._stages.deadline,
                tell=lambda done, total: self._stages.tell("learning preferences", done, total),
            )

    @cached_property
    def _findings(self) -> list[QuestionErrors]:
        return [
            QuestionErrors(
                GoldExample(self._lessons[position].question, _meaning(gold)),
                probability,
                _meaning(chosen),
                tuple(SampledError(_meaning(wrong), share) for wrong, share in slips),
            )
            for position, gold, probability, chosen, slips in self._notes["findings"]
        ]

    def _collect(self) -> None:
        settings, stages = self._settings, self._stages
        known = [position for position, x in enumerate(self._lessons) if gold_plan(x)]
        items = [(self._lessons[i].question, gold_plan(self._lessons[i])) for i in known]
        collector = ErrorSampler(self._answerer, settings.dr2, settings.seed, stages.deadline)
        notes = []
        for done, (i, found) in enumerate(collector.run(items), 1):
            stages.tell("collecting errors", done, len(items))
            if found is not None:
                gold, chosen = _noted(found.case.gold), _noted(found.chosen)
                slips = [[_noted(wrong), share] for wrong, share in found.errors]
                notes.append([known[i], gold, found.probability, chosen, slips])
        self._notes["findings"] = notes

    def _judge(self, judge: Judge) -> object:
        pairs, verdicts = confused_pairs(self._findings), self._notes.setdefault("verdicts", [])
        for pair in judge.run(pairs[len(verdicts) :], self._settings.seed, self._stages.deadline):
            verdicts.append(pair.verdict)
            self._stages.tell("judging", len(verdicts), len(pairs))
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items())
        _log.info("%d confused pairs%s", len(pairs), counts and f": {counts}")
        return verdicts

    def _abduce(self, judge: Judge) -> object:
        errors, seed = list(self._errors()), self._settings.seed
        self._stages.tell("writing inverse questions", 0, len(errors))
        return [
            [question_to_json(question), *map(plan_to_json, plans)]
            for question, *plans in inverse_preferences(judge, errors, seed, self._stages.deadline)
        ]

    def _errors(self) -> Iterator[tuple[GoldExample, StructuredPlan]]:
        pairs: Sequence[ConfusedPair] = confused_pairs(self._findings)
        if self._settings.dr2.summarise and self._settings.dr2.judge:
            verdicts = zip(pairs, self._notes["verdicts"], strict=True)
            pairs = [pair for pair, verdict in verdicts if verdict == "defect"]
        return ((case, slip.wrong) for pair in pairs for case, slip in pair.errors)


def _examples(
    searcher: Answerer, preferences: Sequence[Preference], seed: int, deadline: float
) -> list[TrainingExample]:
    """An example for each question and preferred plan. A plan that is not legal is left out."""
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


def _noted(meaning: StructuredPlan) -> list[Any]:
    return [plan_to_json(meaning.plan), meaning.structure, meaning.names, meaning.implied]


def _meaning(note: Sequence[Any]) -> StructuredPlan:
    plan, outline, names, implied = note
    return StructuredPlan(plan_from_json(plan), outline, tuple(names), implied)
