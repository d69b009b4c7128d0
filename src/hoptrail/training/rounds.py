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
from hoptrail.evaluation.runs import Trial
from hoptrail.evaluation.target import EXACT
from hoptrail.questions.record import Question
from hoptrail.training.checkpoints import Standing
from hoptrail.training.examples import Example
from hoptrail.training.exploration import Lesson
from hoptrail.training.journal import Journal
from hoptrail.training.settings import Settings
from hoptrail.training.updates import Learner

# Examples for lessons, as `Explorer.explore` gives them. It is told the settings, whether the
# policy has learned anything yet, a seed and a deadline.
Supply = Callable[
    [Sequence[Lesson], Settings, bool, str, float], Iterator[tuple[int, Lesson, Example | None]]
]

_GROWTH = 3  # of the first rounds: search is dear until a policy guides it
_MOST_EPOCHS = 12
_LEAST_GAIN = 0.02  # of what the development score still lacks
_LEAST_ABSOLUTE_GAIN = 0.0002
_FEWEST_QUESTIONS = 0.2  # of a full round: with time for fewer, the run ends
_SEARCH_SHARE, _UPDATE_SHARE = 0.55, 0.85  # of the time left

_log = logging.getLogger("hoptrail")


@dataclass
class Rounds:
    """One stage of a model's training. It leaves the best weights in the policy and the journal.

    Attributes:
        name: Of the model, in the journal. If it has best weights there, they are the ones to beat.
        answerer: Holds the learner's policy.
        dev: Empty to take the last round, unchecked.
        warm: The policy has been trained before.
    """

    name: str
    journal: Journal
    answerer: Answerer
    learner: Learner
    supply: Supply
    lessons: list[Lesson]
    dev: Sequence[Question]
    settings: Settings
    warm: bool

    @property
    def standing(self) -> Standing:
        return self.journal.state.standings.setdefault(self.name, Standing())

    def run(self) -> None:
        """Go on until the gains stop, or the rounds or the time run out."""
        standing, settings, weights = self.standing, self.settings, self.journal.state.weights
        if standing.stage_rounds:
            self.learner.restore(weights["learner"], standing.steps)
        weights.setdefault(self.name, self.learner.average())
        while standing.stage_rounds < settings.rounds and standing.stale < settings.patience:
            chosen = self._choose()
            if not chosen or not self._round(chosen):
                break
            standing.steps, weights["learner"] = self.learner.steps, self.learner.state()
            self.journal.save()
        standing.stage_rounds = standing.stale = 0
        weights.pop("learner", None)
        self.learner.take(weights[self.name])

    def set_the_bar(self) -> None:
        """Score the weights as they stand, so that no worse round replaces them."""
        if not self.standing.rounds:
            self.standing.best_f1, self.standing.best_score = self._develop()

    def _choose(self) -> list[int]:
        """The least visited questions, as many as there is time for."""
        standing, lessons = self.standing, self.lessons
        size = min(self.settings.round_questions, len(lessons))
        if not self.warm:
            size = min(size, self.settings.first_round * _GROWTH ** min(standing.rounds, 10))
        if standing.pace:
            affordable = int(_UPDATE_SHARE * self.journal.left() / standing.pace)
            if affordable < _FEWEST_QUESTIONS * size and standing.stage_rounds:
                return []
            size = min(size, affordable)
        order = list(range(len(lessons)))
        random.Random(self._seed("choice")).shuffle(order)
        return sorted(order, key=lambda position: lessons[position].visits)[:size]

    def _round(self, chosen: Sequence[int]) -> bool:
        """False if the round found nothing to learn from."""
        standing, began = self.standing, time.monotonic()
        trained = self.warm or standing.rounds > 0
        searched, examples = self._search(chosen, trained)
        if not examples:
            return False
        loss = self._update(examples, trained)
        f1, score = self._develop()
        solved = sum(self.lessons[position].f1 >= EXACT for position in searched)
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
            self.journal.state.weights[self.name] = self.learner.average()
        standing.pace = seconds / len(searched)
        entry = {"round": standing.rounds, "questions": len(searched), "solved": solved}
        scored = {} if f1 is None else {"dev_f1": f1}
        standing.history.append({**entry, "loss": loss, **scored, "seconds": seconds})
        return True

    def _search(self, chosen: Sequence[int], trained: bool) -> tuple[list[int], list[Example]]:
        deadline = time.monotonic() + _SEARCH_SHARE * self.journal.left()
        lessons = [self.lessons[i] for i in chosen]
        searched, examples = [], []
        found = self.supply(lessons, self.settings, trained, self._seed("search"), deadline)
        for i, lesson, example in found:
            self.lessons[chosen[i]] = lesson
            searched.append(chosen[i])
            examples += [example] if example else []
            self._tell("searching", len(searched), len(chosen))
        return searched, examples

    def _update(self, examples: Sequence[Example], trained: bool) -> float:
        settings = self.settings
        needed = math.ceil(settings.fewest_updates / math.ceil(len(examples) / settings.batch_size))
        return self.learner.study(
            examples,
            epochs=max(settings.epochs, min(needed, _MOST_EPOCHS)),
            # DPO needs a reference policy, so an untrained one learns by likelihood first.
            objective=settings.objective if trained or settings.objective != "dpo" else "sft",
            seed=self._seed("update"),
            deadline=time.monotonic() + _UPDATE_SHARE * self.journal.left(),
            tell=lambda done, total: self._tell("learning", done, total),
        )

    def _develop(self) -> tuple[float | None, float]:
        """The F1 as a percentage, and the score by which rounds are compared.

        F1 on a few hundred questions moves by chance, so the score is its mean with the expected
        F1, which is smooth. A round that time cuts short here cannot be compared, and scores -1.
        """
        outcomes = []
        for outcome in Trial(self.answerer, deadline=self.journal.deadline).run(self.dev):
            outcomes.append(outcome)
            self._tell("checking", len(outcomes), len(self.dev))
        if not outcomes or len(outcomes) < len(self.dev):
            return None, -1.0
        f1 = fmean(outcome.score.f1 for outcome in outcomes)
        return 100 * f1, (f1 + fmean(outcome.expected_f1 for outcome in outcomes)) / 2

    def _seed(self, use: str) -> str:
        return f"{self.settings.seed}/{self.standing.rounds}/{use}"

    def _title(self) -> str:
        whose = "" if self.name == "model" else f"{self.name} model, "
        return f"{whose}round {self.standing.rounds + 1}"

    def _tell(self, stage: str, done: int, total: int) -> None:
        self.journal.tell(f"{self._title()}, {stage}", done, total)
