"""Rounds of search and update (FD-PORT, section 4.2.3), within a time limit."""

from __future__ import annotations

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from statistics import fmean

import torch

from hoptrail.answering.answerer import Answerer
from hoptrail.evaluation.runs import Trial
from hoptrail.evaluation.target import EXACT
from hoptrail.questions.record import Question
from hoptrail.training.checkpoints import Checkpoint, Standing
from hoptrail.training.examples import Example
from hoptrail.training.exploration import Explorer, Lesson
from hoptrail.training.progress import Progress
from hoptrail.training.settings import Settings
from hoptrail.training.updates import Learner, shuffled_batches

_FIRST_ROUND, _GROWTH = 400, 3  # questions: search is dear until a policy guides it
_FEWEST_STEPS, _MOST_EPOCHS = 80, 12  # a round's updates, where the questions are few
_LEAST_GAIN = 0.02  # of what the development score still lacks
_LEAST_ABSOLUTE_GAIN = 0.0002
_FEWEST_QUESTIONS = 0.2  # of a full round: with time for fewer, the run ends
_SEARCH_SHARE, _UPDATE_SHARE = 0.55, 0.85  # of the time left

_log = logging.getLogger("hoptrail")


class Rounds:
    """A run in progress. When `run` returns, the policy holds the best weights.

    Attributes:
        deadline: On the monotonic clock.
        warm: The policy was trained before this run.
    """

    def __init__(
        self,
        answerer: Answerer,
        learner: Learner,
        lessons: list[Lesson],
        dev: Sequence[Question],
        settings: Settings,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._answerer, self._learner, self._settings = answerer, learner, settings
        self._lessons, self._dev, self._on_progress = lessons, dev, on_progress
        self.deadline, self.warm = math.inf, False
        self.standing = Standing(answerer.habit)
        self._best = learner.average()

    def resume(self, checkpoint: Checkpoint) -> bool:
        """Take up a saved state of this run, if there is one."""
        saved = checkpoint.load(self._lessons)
        if saved is not None:
            self.standing, tensors = saved
            self._learner.restore(tensors, self.standing.steps)
            self._best = {name: tensors[f"best/{name}"] for name in self._best}
        return saved is not None

    def run(self, checkpoint: Checkpoint, began: float) -> None:
        """Go on until the gains stop, or the rounds or the time run out."""
        standing, settings = self.standing, self._settings
        self._answerer.habit = standing.habit
        earlier = standing.seconds
        while standing.rounds < settings.rounds and standing.stale < settings.patience:
            chosen = self._choose()
            if not chosen or not self._round(chosen):
                break
            standing.steps = self._learner.steps
            standing.seconds = earlier + time.monotonic() - began
            best = {f"best/{name}": weight for name, weight in self._best.items()}
            checkpoint.save(standing, self._lessons, self._learner.state() | best)
        for name, weight in self._learner.weights.items():
            weight.data.copy_(self._best[name])

    def _choose(self) -> list[int]:
        """The least visited questions, as many as there is time for."""
        standing, lessons = self.standing, self._lessons
        size = min(self._settings.round_questions, len(lessons))
        if not self.warm:
            size = min(size, _FIRST_ROUND * _GROWTH ** min(standing.rounds, 10))
        if standing.pace:
            affordable = int(_UPDATE_SHARE * self._left() / standing.pace)
            if affordable < _FEWEST_QUESTIONS * size:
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
        standing.rounds += 1
        needed = max(_LEAST_GAIN * (1 - standing.best_score), _LEAST_ABSOLUTE_GAIN)
        standing.stale = 0 if score >= standing.best_score + needed else standing.stale + 1
        if score >= standing.best_score or not standing.best_round:
            standing.best_round, standing.best_score, standing.best_f1 = standing.rounds, score, f1
            self._best = self._learner.average()
        seconds = time.monotonic() - began
        standing.pace = seconds / len(searched)
        solved = sum(self._lessons[position].f1 >= EXACT for position in searched)
        entry = {"round": standing.rounds, "questions": len(searched), "solved": solved}
        scored = {} if f1 is None else {"dev_f1": f1}
        standing.history.append({**entry, "loss": loss, **scored, "seconds": seconds})
        _log.info(
            "round %d: solved %d of %d questions, loss %.2f, development F1 %s (%.0f s)",
            standing.rounds,
            solved,
            len(searched),
            loss,
            "not measured in time" if f1 is None else f"{f1:.1f}",
            seconds,
        )
        return True

    def _search(self, chosen: Sequence[int], trained: bool) -> tuple[list[int], list[Example]]:
        explorer = Explorer(self._answerer, self._settings, trained, self._seed("search"))
        deadline = time.monotonic() + _SEARCH_SHARE * self._left()
        searched, examples = [], []
        for i, lesson, example in explorer.explore([self._lessons[i] for i in chosen], deadline):
            self._lessons[chosen[i]] = lesson
            searched.append(chosen[i])
            examples += [example] if example else []
            self._tell("searching", len(searched), len(chosen))
        return searched, examples

    def _update(self, examples: Sequence[Example], trained: bool) -> float:
        settings, rng = self._settings, random.Random(self._seed("update"))
        deadline = time.monotonic() + _UPDATE_SHARE * self._left()
        torch.manual_seed(rng.getrandbits(63))
        needed = math.ceil(_FEWEST_STEPS / math.ceil(len(examples) / settings.batch_size))
        epochs = max(settings.epochs, min(needed, _MOST_EPOCHS))
        work = [
            b for _ in range(epochs) for b in shuffled_batches(examples, settings.batch_size, rng)
        ]
        losses = []
        with self._learner.updating():
            for batch in work:
                losses.append(self._learner.step(batch, trained))
                self._tell("learning", len(losses), len(work))
                if time.monotonic() > deadline:
                    break
        return fmean(losses)

    def _develop(self) -> tuple[float | None, float]:
        """The F1 as a percentage, and the score by which rounds are compared.

        F1 on a few hundred questions moves by chance, so the score is its mean with the expected
        F1, which is smooth. A round that time cuts short here cannot be compared, and scores -1.
        """
        outcomes = []
        for outcome in Trial(self._answerer, deadline=self.deadline).run(self._dev):
            outcomes.append(outcome)
            self._tell("checking", len(outcomes), len(self._dev))
        if len(outcomes) < len(self._dev):
            return None, -1.0
        f1 = fmean(outcome.score.f1 for outcome in outcomes)
        return 100 * f1, (f1 + fmean(outcome.expected_f1 for outcome in outcomes)) / 2

    def _left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def _seed(self, use: str) -> str:
        return f"{self._settings.seed}/{self.standing.rounds}/{use}"

    def _tell(self, stage: str, done: int, total: int) -> None:
        self._on_progress(
            Progress(f"round {self.standing.rounds + 1}, {stage}", done, total, self._left())
        )
