"""The questions that a run makes for itself: synthetic ones, and self-labelled ones."""

import copy
import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.answering.ranking import Candidate
from hoptrail.diagnosis.teachers.protocol import Teacher
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.model.calibrator import Calibrator
from hoptrail.model.usage import WordUsage, count_words
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.structure import structure
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.policy.loading import untrained_policy
from hoptrail.processes.group import process_group
from hoptrail.questions.fields import question_from_json, question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.synthesis.paraphrases import paraphrase
from hoptrail.synthesis.synthesiser import Synthesiser, SyntheticQuestion, labelled
from hoptrail.synthesis.wording.lexicon.thesaurus import Thesaurus
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.settings import Settings

_PARAPHRASED = 0.25  # of the synthetic questions, where there is a teacher
_MIN_PROBABILITY, _KEPT = 0.6, 0.7  # of a self-labelled plan; and of each structure's questions

_log = logging.getLogger("hoptrail")


@dataclass
class QuestionGenerator:
    """Makes new questions for every round. They are not stored: the seed makes them again.

    Attributes:
        count: The synthetic questions of a full round.
        is_main_source: They outnumber the labelled ones. Otherwise they only keep up the kinds of
            step that those may lack.
        notes: The run state's, where the pools and the word usage are kept.
        unlabelled: The user's questions without answers, for self-training.
        teacher: A language model that paraphrases some synthetic questions, if one was named.
        found_none: It had the time to make questions, and the graph gave none.
        thesaurus: It is slow to make, so the generators of several graphs may share one.
    """

    answerer: Answerer
    settings: Settings
    count: int
    is_main_source: bool
    notes: dict[str, Any] = field(default_factory=dict)
    unlabelled: Sequence[Question] = ()
    teacher: Callable[[], Teacher] | None = None
    found_none: bool = False
    thesaurus: Thesaurus | None = None

    @cached_property
    def _synthesiser(self) -> Synthesiser:
        policy = self.answerer.policy
        if not isinstance(policy, EncoderPolicy):  # the thesaurus needs an encoder
            policy = untrained_policy(Settings().model_dump(), "cpu")
        assert isinstance(policy, EncoderPolicy)
        if self.thesaurus is None:
            ranks = policy.tokenizer.get_vocab()
            self.thesaurus = Thesaurus(sorted(ranks, key=ranks.get), policy.phrases, policy.embed)
        return Synthesiser(self.answerer.grammar, self.thesaurus, self.answerer.exclusion_mode)

    @property
    def usage(self) -> WordUsage:
        """The word usage of all the questions that it has made for rounds."""
        usage: WordUsage = self.notes.setdefault("usage", {})
        return usage

    def _make(self, count: int, seed: str, seconds: float) -> list[SyntheticQuestion]:
        if not count:
            return []
        synthesiser = self._synthesiser  # what that costs is not counted against the first call
        deadline = time.monotonic() + seconds
        made = synthesiser.make(count, seed, deadline, not self.is_main_source)
        self.found_none = not made and time.monotonic() < deadline
        return made

    def pool(self, name: str, count: int, seconds: float) -> list[TrainingQuestion]:
        """Return synthetic questions that no round trains on. They stay the same on resuming."""
        pools = self.notes.setdefault("pools", {})
        if name not in pools:
            made = self._make(count, f"{self.settings.seed}/{name}", seconds)
            whole = (item for item in made if item.complete)  # these are scored by their answers
            pools[name] = [[question_to_json(x.question), plan_to_json(x.plan)] for x in whole]
        pool = ((question_from_json(q), plan_from_json(plan)) for q, plan in pools[name])
        return [TrainingQuestion(question, plan, generated=True) for question, plan in pool]

    def pooled(self) -> list[TrainingQuestion]:
        """Return the questions of every pool so far."""
        return [item for name in self.notes.get("pools", ()) for item in self.pool(name, 0, 0)]

    def _labeller(self) -> Answerer:
        """Return the model as it would answer if training ended now."""
        answerer = copy.copy(self.answerer)
        answerer.assessor = Assessor(answerer.grammar, answerer.policy, Calibrator({}, self.usage))
        coverage = {"coverage_weight": self.settings.search.coverage_weight}
        answerer.settings = answerer.settings.model_copy(update=coverage)
        return answerer

    def generate(
        self, share: float, seed: str, trained: bool, seconds: float
    ) -> list[TrainingQuestion]:
        """Return a share of a full round's questions. Each source gets a third of the time."""
        made = self._make(round(share * self.count), seed, seconds / 3)
        if (teacher := self.teacher) and trained:
            some, end = made[: int(_PARAPHRASED * len(made))], time.monotonic() + seconds / 3
            made += process_group().run_on_main(
                lambda: paraphrase(self.answerer, teacher(), some, seed, end)
            )
        if self.unlabelled and trained:
            count = min(len(self.unlabelled), round(share * self.settings.self_training))
            asked = random.Random(seed).sample(self.unlabelled, count)
            sure = _self_labelled(self._labeller(), asked, time.monotonic() + seconds / 3)
            _log.info("sure enough of %d of %d unlabelled questions", len(sure), len(asked))
            made += sure
        for question, plan, noise, _ in made:
            count_words(self.usage, self.answerer.grammar, question, plan, noise)
        return [TrainingQuestion(item.question, item.plan, generated=True) for item in made]


def _self_labelled(
    answerer: Answerer, questions: Sequence[Question], deadline: float
) -> list[SyntheticQuestion]:
    """Return the surest questions of each structure, with the model's answers and plans.

    One threshold for all structures would keep only the easy ones.
    """

    def label(
        question: Question, space: PlanSpace, _: Tree, ranked: Sequence[Candidate]
    ) -> tuple[float, SyntheticQuestion] | None:
        if not ranked or ranked[0].probability < _MIN_PROBABILITY:
            return None
        state = ranked[0].state
        if state.is_empty or space.topics - state.topics:
            return None
        item = labelled(space.graph, question, state)
        return (float(ranked[0].probability), item) if item.complete else None

    groups: dict[str, list[tuple[float, SyntheticQuestion]]] = {}
    unscored = [replace(question, answers=()) for question in questions]
    for outcome in Evaluator(answerer, deadline=deadline, observe=label).run(unscored):
        if outcome.observed is not None:
            key = structure(answerer.grammar, outcome.observed[1].plan)
            groups.setdefault(key, []).append(outcome.observed)
    surest = (sorted(group, key=lambda entry: -entry[0]) for group in groups.values())
    return [made for group in surest for _, made in group[: round(_KEPT * len(group))]]
