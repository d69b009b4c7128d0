"""Rounds of search and update (FD-PORT, section 4.2.3), within a time limit.

SFT and DPO, the paper's baselines, are the same rounds with another objective.
"""

import logging
import math
import random
import time
from statistics import fmean

from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.evaluation.target import EXACT
from hoptrail.processes.group import process_group
from hoptrail.training.context import Training
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.run.checkpoint import ModelProgress

_GROWTH = 3  # of the first rounds: search is slow until a policy guides it
_MAX_EPOCHS = 12
# DPO fixes only the gaps between a few plans. At the full rate, the others take their probability.
_DPO_RATE = 0.2
_GIVEN_SHARE = 0.2  # of the generated examples: a few given ones are repeated up to that
_CORRECTED_SHARE = 0.5  # the same, for corrections
_MIN_GAIN = 0.02  # of what the development score still lacks
_MIN_ABSOLUTE_GAIN = 0.0002
_UNBEATABLE = 2.0  # a development score, which otherwise ends at 1
_MIN_QUESTIONS = 0.1  # of a full round: with time for fewer, the run ends
_ROUND_SHARE, _SEARCH_SHARE = 0.95, 0.7  # of the time left

_log = logging.getLogger("hoptrail")


class Rounds:
    """One stage of a model's training. It leaves the best weights in the policy and in the state.

    Args:
        training: The policy, its questions and its settings.
        name: Of the model in the run's state. Any weights that it has there are the ones to beat.
        start: The model whose weights it begins with; by default, the policy's initial ones.
    """

    def __init__(self, training: Training, name: str, start: str | None = None) -> None:
        self._training, self._name = training, name
        self._stages, self._settings = training.stages, training.settings
        self._learner, self._warm = training.learner(start), training.warm or start is not None
        self._progress = training.stages.state.models.setdefault(name, ModelProgress())
        self._given = min(self._settings.round_questions, len(training.questions))  # a full round's
        self._synthetic = training.generator.count if training.generator else 0
        self._corrections_learned = False
        if training.warm and start is None and not self._progress.rounds:
            # No round may replace the earlier model unless it is known to be no worse.
            f1, score = self._evaluate()
            untold = f1 is None and bool(training.dev)
            self._progress.best_f1, self._progress.best_score = f1, _UNBEATABLE if untold else score

    def run(self, keep_learner: bool = False) -> None:
        """Go on until the gains stop, or the rounds or the time run out.

        Args:
            keep_learner: Leave the optimizer in the run's state, for the next stage to go on with.
        """
        progress, settings, weights = self._progress, self._settings, self._stages.state.weights
        if "learner" in weights:
            self._learner.restore(weights["learner"], progress.steps)
        weights.setdefault(self._name, self._learner.average())
        while progress.stage_rounds < settings.rounds and progress.stale_rounds < settings.patience:
            share = process_group().run_on_main(self._affordable_share)
            if not share or not self._round(share):
                break
            progress.steps, weights["learner"] = self._learner.steps, self._learner.state()
            self._stages.save()
            if self._corrections_learned and progress.best_round == progress.rounds:
                break
        progress.stage_rounds = progress.stale_rounds = 0
        if not keep_learner:
            weights.pop("learner", None)
        self._learner.take(weights[self._name])

    def _affordable_share(self) -> float:
        """Return how much of a full round there is time for."""
        progress, full = self._progress, self._given + self._synthetic
        size = full
        if not self._warm or (self._training.warm and self._training.profile is None):
            size = min(size, self._settings.first_round * _GROWTH ** min(progress.rounds, 10))
        if progress.question_seconds:
            affordable = int(_ROUND_SHARE * self._seconds_left() / progress.question_seconds)
            if affordable < _MIN_QUESTIONS * size and (progress.stage_rounds or not affordable):
                return 0.0
            size = min(size, affordable)
        return size / full if full else 0.0

    def _seconds_left(self) -> float:
        """Return the time for search and updates. A round that cannot be evaluated is wasted."""
        needed, left = self._progress.dev_seconds, self._stages.left()
        return max(left - 1.25 * needed - 1, 0) if needed else 0.85 * left

    def _round(self, share: float) -> bool:
        """Search, update and evaluate. Return False if search found nothing to learn from."""
        progress, began = self._progress, time.monotonic()
        trained = self._warm or progress.rounds > 0
        searched, given, generated = self._search(share, trained)
        if not (given or generated):
            return False
        loss = self._update(given, generated, trained)
        updated = time.monotonic()
        f1, score = self._evaluate()
        progress.dev_seconds = time.monotonic() - updated
        progress.question_seconds = (updated - began) / len(searched)
        solved, seconds = sum(item.f1 >= EXACT for item in searched), time.monotonic() - began
        measured = "not measured in time" if f1 is None else f"{f1:.1f}"
        result = f"solved {solved} of {len(searched)} questions, loss {loss:.2f}"
        result += f", development F1 {measured}" if self._training.dev else ""
        _log.info("%s: %s (%.0f s)", self._title(), result, seconds)

        progress.rounds, progress.stage_rounds = progress.rounds + 1, progress.stage_rounds + 1
        needed = max(_MIN_GAIN * (1 - progress.best_score), _MIN_ABSOLUTE_GAIN)
        gained = score >= progress.best_score + needed or not self._training.dev
        # The first, short rounds may well fall behind a base, which full ones then beat.
        progress.stale_rounds = 0 if gained else progress.stale_rounds + (share >= 1)
        if score >= progress.best_score:
            progress.best_round, progress.best_score, progress.best_f1 = progress.rounds, score, f1
            self._stages.state.weights[self._name] = self._learner.average()
        entry = {"round": progress.rounds, "questions": len(searched), "solved": solved}
        scored = {} if f1 is None else {"dev_f1": f1}
        progress.history.append({**entry, "loss": loss, **scored, "seconds": seconds})
        return True

    def _choose(self, share: float, trained: bool) -> list[int]:
        """Return the least visited questions. A few wait until synthetic ones taught the basics."""
        size, questions = round(share * self._given), self._training.questions
        if self._given < self._synthetic:
            size = min(self._given, round(share * self._synthetic)) if trained else 0
        order = list(range(len(questions)))
        random.Random(self._seed("choice")).shuffle(order)
        order.sort(key=lambda position: questions[position].visits)
        corrected = self._training.corrected  # those are in every round
        return sorted(order, key=lambda i: questions[i].question.text not in corrected)[:size]

    def _search(
        self, share: float, trained: bool
    ) -> tuple[list[TrainingQuestion], list[TrainingExample], list[TrainingExample]]:
        """Return the questions reached, and the examples of the given and the generated ones."""
        training, seconds = self._training, _SEARCH_SHARE * self._seconds_left()
        deadline, chosen = time.monotonic() + seconds, self._choose(share, trained)
        items = [training.questions[i] for i in chosen]
        if generator := training.generator:
            self._report("making questions", 0, 1)
            items += generator.generate(share, self._seed("drill"), trained, seconds * 0.75)
        searched, given, generated = [], list[TrainingExample](), list[TrainingExample]()
        for i, item, example in training.search(items, trained, self._seed("search"), deadline):
            if i < len(chosen):
                training.questions[chosen[i]] = item
            searched.append(item)
            if example:
                (generated if item.generated else given).append(example)
            self._report("searching", len(searched), len(items))
        return searched, given, generated

    def _update(
        self, given: list[TrainingExample], generated: list[TrainingExample], trained: bool
    ) -> float:
        settings = self._settings
        examples, epochs = given + generated, settings.epochs
        if len(generated) > len(given):  # new questions cost little, so each is used once
            share = _CORRECTED_SHARE if self._training.corrected else _GIVEN_SHARE
            copies = round(share * len(generated) / len(given)) if given else 0
            examples, epochs = given * min(max(copies, epochs), _MAX_EPOCHS) + generated, 1
        needed = math.ceil(settings.fewest_updates / math.ceil(len(examples) / settings.batch_size))
        # DPO needs a reference policy, so an untrained one learns by likelihood first.
        objective = settings.objective if trained or settings.objective != "dpo" else "sft"
        self._learner.rate_factor = _DPO_RATE if objective == "dpo" else 1.0
        if len(given) > len(generated):  # these are seen many times, and new synthetic ones once
            self._learner.rate_factor *= self._stages.rate_factor(self._stages.remaining())
        return self._learner.fit(
            examples,
            epochs=max(epochs, min(needed, _MAX_EPOCHS)),
            objective=objective,
            seed=self._seed("update"),
            deadline=time.monotonic() + self._seconds_left(),
            report=lambda done, total: self._report("learning", done, total),
        )

    def _evaluate(self) -> tuple[float | None, float]:
        """Return the development F1 as a percentage, and the score that compares rounds.

        F1 on a few hundred questions moves by chance, so the score is its mean with the expected
        F1, which is smooth. A round that time cuts short here cannot be compared, and scores -1.
        """
        training, dev, outcomes = self._training, self._training.dev, []
        for outcome in Evaluator(training.answerer, deadline=self._stages.deadline).run(dev):
            outcomes.append(outcome)
            self._report("checking", len(outcomes), len(dev))
        if not outcomes or len(outcomes) < len(dev):
            return None, -1.0
        pairs = zip(dev, outcomes, strict=True)
        corrected = [o.score.f1 >= EXACT for q, o in pairs if q.text in training.corrected]
        self._corrections_learned = bool(corrected) and all(corrected)
        f1 = fmean(outcome.score.f1 for outcome in outcomes)
        return 100 * f1, (f1 + fmean(outcome.expected_f1 for outcome in outcomes)) / 2

    def _seed(self, use: str) -> str:
        """Return the seed for one use in this round. Renaming a use changes every trained model."""
        return f"{self._settings.seed}/{self._progress.rounds}/{use}"

    def _title(self) -> str:
        whose = "" if self._name == "model" else f"{self._name} model, "
        return f"{whose}round {self._progress.rounds + 1}"

    def _report(self, stage: str, done: int, total: int) -> None:
        self._stages.report(f"{self._title()}, {stage}", done, total)
