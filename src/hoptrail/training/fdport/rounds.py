"""Rounds of search and update (FD-PORT, section 4.2.3), within a time limit."""

from __future__ import annotations

import logging
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from hoptrail.answering.answerer import Answerer
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.evaluation.target import EXACT
from hoptrail.processes.group import process_group
from hoptrail.questions.record import Question
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.checkpoint import ModelProgress
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings

# Examples for lessons, as `Explorer.explore` gives them. It is told the settings, whether the
# policy has learned anything yet, a seed and a deadline.
ExampleSource = Callable[
    [Sequence[TrainingQuestion], Settings, bool, str, float],
    Iterator[tuple[int, TrainingQuestion, TrainingExample | None]],
]

_GROWTH = 3  # of the first rounds: search is dear until a policy guides it
_MOST_EPOCHS = 12
_GIVEN_SHARE = 0.2  # of the made examples: a few given ones are repeated up to that
_LEAST_GAIN = 0.02  # of what the development score still lacks
_LEAST_ABSOLUTE_GAIN = 0.0002
_FEWEST_QUESTIONS = 0.1  # of a full round: with time for fewer, the run ends
_ROUND_SHARE, _SEARCH_SHARE = 0.95, 0.7  # of the time left

_log = logging.getLogger("hoptrail")


@dataclass
class Rounds:
    """One stage of a model's training. It leaves the best weights in the policy and the journal.

    Attributes:
        name: Of the model, in the journal. If it has best weights there, they are the ones to beat.
        answerer: Holds the learner's policy.
        dev: Empty to take the last round, unchecked.
        warm: The policy has been trained before.
        drill: Adds lessons of its own to each round.
        corrected: The texts of some development questions. The rounds end once those are right.
    """

    name: str
    stages: StageRunner
    answerer: Answerer
    learner: Learner
    supply: ExampleSource
    lessons: list[TrainingQuestion]
    dev: Sequence[Question]
    settings: Settings
    warm: bool
    generator: QuestionGenerator | None = None
    corrected: frozenset[str] = frozenset()
    _learned: bool = False

    @property
    def standing(self) -> ModelProgress:
        return self.stages.state.standings.setdefault(self.name, ModelProgress())

    def run(self, carry: bool = False) -> None:
        """Go on until the gains stop, or the rounds or the time run out.

        Args:
            carry: Leave the learner's state in the journal, for the next stage to go on from.
        """
        standing, settings, weights = self.standing, self.settings, self.stages.state.weights
        if "learner" in weights:
            self.learner.restore(weights["learner"], standing.steps)
        weights.setdefault(self.name, self.learner.average())
        while standing.stage_rounds < settings.rounds and standing.stale < settings.patience:
            share = process_group().run_on_main(self._share)
            if not share or not self._round(share):
                break
            standing.steps, weights["learner"] = self.learner.steps, self.learner.state()
            self.stages.save()
            if self._learned and standing.best_round == standing.rounds:
                break
        standing.stage_rounds = standing.stale = 0
        if not carry:
            weights.pop("learner", None)
        self.learner.take(weights[self.name])

    def set_the_bar(self) -> None:
        """Score the weights as they stand, so that no worse round replaces them."""
        if not self.standing.rounds:
            self.standing.best_f1, self.standing.best_score = self._develop()

    @property
    def _full(self) -> tuple[int, int]:
        """The given and the synthetic questions of a full round."""
        given = min(self.settings.round_questions, len(self.lessons))
        return given, self.generator.count if self.generator else 0

    def _share(self) -> float:
        """How much of a full round there is time for."""
        standing, full = self.standing, sum(self._full)
        size = full
        if not self.warm:
            size = min(size, self.settings.first_round * _GROWTH ** min(standing.rounds, 10))
        if standing.pace:
            affordable = int(_ROUND_SHARE * self._left() / standing.pace)
            if affordable < _FEWEST_QUESTIONS * size and (standing.stage_rounds or not affordable):
                return 0.0
            size = min(size, affordable)
        return size / full if full else 0.0

    def _left(self) -> float:
        """The seconds for search and updates. A round that cannot be checked is wasted."""
        standing, left = self.standing, self.stages.left()
        return max(left - 1.25 * standing.checking - 1, 0) if standing.checking else 0.85 * left

    def _choose(self, share: float, trained: bool) -> list[int]:
        """The least visited questions. A few wait until synthetic ones have taught the basics."""
        (given, synthetic), lessons = self._full, self.lessons
        size = round(share * given)
        if given < synthetic:
            size = min(given, round(share * synthetic)) if trained else 0
        order = list(range(len(lessons)))
        random.Random(self._seed("choice")).shuffle(order)
        return sorted(order, key=lambda position: lessons[position].visits)[:size]

    def _round(self, share: float) -> bool:
        """False if the round found nothing to learn from."""
        standing, began = self.standing, time.monotonic()
        trained = self.warm or standing.rounds > 0
        searched, given, made = self._search(share, trained)
        if not (given or made):
            return False
        loss = self._update(given, made, trained)
        learned = time.monotonic()
        f1, score = self._develop()
        standing.checking = time.monotonic() - learned
        solved = sum(lesson.f1 >= EXACT for lesson in searched)
        seconds = time.monotonic() - began
        checked = "not measured in time" if f1 is None else f"{f1:.1f}"
        _log.info(
            "%s: solved %d of %d questions, loss %.2f%s (%.0f s)",
            self._title(),
            solved,
            len(searched),
            loss,
            f", development F1 {checked}" if self.dev else "",
            seconds,
        )
        standing.rounds, standing.stage_rounds = standing.rounds + 1, standing.stage_rounds + 1
        needed = max(_LEAST_GAIN * (1 - standing.best_score), _LEAST_ABSOLUTE_GAIN)
        gained = score >= standing.best_score + needed or not self.dev
        standing.stale = 0 if gained else standing.stale + 1
        if score >= standing.best_score:
            standing.best_round, standing.best_score, standing.best_f1 = standing.rounds, score, f1
            self.stages.state.weights[self.name] = self.learner.average()
        standing.pace = (learned - began) / len(searched)
        entry = {"round": standing.rounds, "questions": len(searched), "solved": solved}
        scored = {} if f1 is None else {"dev_f1": f1}
        standing.history.append({**entry, "loss": loss, **scored, "seconds": seconds})
        return True

    def _search(
        self, share: float, trained: bool
    ) -> tuple[list[TrainingQuestion], list[TrainingExample], list[TrainingExample]]:
        """The lessons that were reached, and the examples from the given ones and the drill's."""
        began, seconds = time.monotonic(), _SEARCH_SHARE * self._left()
        chosen = self._choose(share, trained)
        lessons = [self.lessons[i] for i in chosen]
        if self.generator:
            self._tell("making questions", 0, 1)
            lessons += self.generator.lessons(share, self._seed("drill"), trained, seconds * 0.75)
        searched, given, made = [], list[TrainingExample](), list[TrainingExample]()
        found = self.supply(lessons, self.settings, trained, self._seed("search"), began + seconds)
        for i, lesson, example in found:
            if i < len(chosen):
                self.lessons[chosen[i]] = lesson
            searched.append(lesson)
            (made if lesson.made else given).extend([example] if example else [])
            self._tell("searching", len(searched), len(lessons))
        return searched, given, made

    def _update(
        self, given: list[TrainingExample], made: list[TrainingExample], trained: bool
    ) -> float:
        settings = self.settings
        examples, epochs = given + made, settings.epochs
        if len(made) > len(given):  # new questions cost little, so each is used once
            copies = round(_GIVEN_SHARE * len(made) / len(given)) if given else 0
            examples, epochs = given * min(max(copies, epochs), _MOST_EPOCHS) + made, 1
        needed = math.ceil(settings.fewest_updates / math.ceil(len(examples) / settings.batch_size))
        return self.learner.fit(
            examples,
            epochs=max(epochs, min(needed, _MOST_EPOCHS)),
            # DPO needs a reference policy, so an untrained one learns by likelihood first.
            objective=settings.objective if trained or settings.objective != "dpo" else "sft",
            seed=self._seed("update"),
            deadline=time.monotonic() + self._left(),
            tell=lambda done, total: self._tell("learning", done, total),
        )

    def _develop(self) -> tuple[float | None, float]:
        """The F1 as a percentage, and the score by which rounds are compared.

        F1 on a few hundred questions moves by chance, so the score is its mean with the expected
        F1, which is smooth. A round that time cuts short here cannot be compared, and scores -1.
        """
        outcomes = []
        for outcome in Evaluator(self.answerer, deadline=self.stages.deadline).run(self.dev):
            outcomes.append(outcome)
            self._tell("checking", len(outcomes), len(self.dev))
        if not outcomes or len(outcomes) < len(self.dev):
            return None, -1.0
        pairs = zip(self.dev, outcomes, strict=True)
        corrected = [
            o.score.f1 >= EXACT for question, o in pairs if question.text in self.corrected
        ]
        self._learned = bool(corrected) and all(corrected)
        f1 = fmean(outcome.score.f1 for outcome in outcomes)
        return 100 * f1, (f1 + fmean(outcome.expected_f1 for outcome in outcomes)) / 2

    def _seed(self, use: str) -> str:
        return f"{self.settings.seed}/{self.standing.rounds}/{use}"

    def _title(self) -> str:
        whose = "" if self.name == "model" else f"{self.name} model, "
        return f"{whose}round {self.standing.rounds + 1}"

    def _tell(self, stage: str, done: int, total: int) -> None:
        self.stages.tell(f"{self._title()}, {stage}", done, total)
