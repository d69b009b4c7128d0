"""A whole pretraining run: rounds of search and update over a corpus, within a time limit."""

from __future__ import annotations

import gc
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT
from hoptrail.model.folder import Model, save_model
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.processes.group import process_group
from hoptrail.search.workers import parallel_map
from hoptrail.training.fdport.search import ExampleSearch
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.pretraining.corpus import CorpusGraph, Source, prepare_graphs
from hoptrail.training.pretraining.defects import repair_examples
from hoptrail.training.pretraining.profile import base_profile, held_out_outcomes
from hoptrail.training.pretraining.schedule import Job, jobs
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.run.checkpoint import Checkpoint, ModelProgress
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.run.stages import LAST_RATE, StageRunner
from hoptrail.training.settings import Settings

# What a base is trained with, unless its user says otherwise. It is mostly asked with no topics.
DEFAULTS = {"rounds": 10_000, "round_questions": 1500, "no_topics_share": 0.7, "simulations": 0}
DEFAULTS |= {"decline_weight": 0.1}

_GROWTH = 2  # of the first rounds, whose rivals come from a policy that knows little
_CHECK_SHARE = 0.06  # of the time, at most, goes to choosing rounds
_CHECKED = 0.5  # of `dev_questions` choose rounds; all of them fit the calibration
_COVERAGE_WEIGHT = 1.0  # on a graph that it has not met, a policy often leaves words unused
_CALIBRATION_SHARE, _REPAIR_SHARE = 0.03, 0.05
_MIN_QUESTIONS = 0.1  # of a round: with time for fewer, the run ends

_log = logging.getLogger("hoptrail")


def pretrain_base(
    sources: Sequence[Source],
    policy: EncoderPolicy,
    out: Path,
    settings: Settings,
    began: float,
    on_progress: Callable[[Progress], None],
    earlier: Model | None = None,
) -> TrainingReport:
    """Train a base and save it. An interrupted run of the same corpus and settings resumes.

    Args:
        sources: The corpus.
        policy: It is trained in place.
        out: The base's folder. The run's state is kept beside it.
        settings: The run's.
        began: When its clock started, on the monotonic clock.
        on_progress: Called often.
        earlier: The base that `policy` comes from, if it has been trained already.

    Raises:
        InputError: There was nothing to learn from, or no time to learn it.
    """
    questions = [question for source in sources for question in source.questions]
    continued = earlier.settings if earlier else None
    identity = RunIdentity(settings, continued, [source.graph for source in sources], questions)
    if any(question.previous for question in questions) or (earlier and earlier.search.follow_ups):
        settings = settings.with_search(follow_ups=True)
    stages = StageRunner(Checkpoint(out, identity), [], began, settings.minutes, on_progress)
    stages.reserve(_CALIBRATION_SHARE * 60 * settings.minutes)
    graphs = prepare_graphs(sources, policy, settings, lambda *n: stages.report("preparing", *n))
    if not (count := sum(len(graph.items) for graph in graphs if not graph.held_out)):
        raise InputError(
            "the corpus has no question to train on.\n"
            "Give its graphs question files, or leave out synthetic = 0."
        )
    # A vector of its own for each relation's words would only memorise the corpus's schemas.
    policy.head.corrections.requires_grad_(False)
    gc.freeze()  # or each full collection would walk the whole corpus
    rounds = CorpusRounds(graphs, policy, settings, stages, warm=earlier is not None)
    repairs = settings.repairs or (settings.method == "auto" and settings.dr2.dpo)
    stages.run("pretraining", 1 - _REPAIR_SHARE * repairs, rounds.run)
    if repairs and rounds.progress.rounds:
        stages.run("repairing", 1, rounds.repair)
    gc.unfreeze()
    rounds.take_best()
    policy.head.corrections.requires_grad_(True)
    if not (progress := rounds.progress).rounds:
        stages.finish()
        raise InputError(
            f"the time limit of {settings.minutes:g} minutes ran out before anything was learned.\n"
            "Allow more with --minutes."
        )
    stages.report("calibrating", 0, 1)
    search = settings.search
    if "coverage_weight" not in search.model_fields_set:
        search = search.model_copy(update={"coverage_weight": _COVERAGE_WEIGHT})
    profile = base_profile(graphs, search.answering(False), settings.dev_questions)
    policy.phrases.encoded.clear()  # they are the corpus's relations
    model = Model(policy, search, settings.model_dump(exclude={"search"}), profile)
    process_group().run_on_main(lambda: save_model(model, out))
    stages.finish()
    return TrainingReport(
        model=out,
        dev_f1=progress.best_f1,
        dev_kind="held out",
        calibrated=profile.calibrator.calibrated,
        rounds=progress.rounds,
        best_round=progress.best_round,
        seconds=stages.seconds,
        questions=count,
        searched=min(count, int(sum(entry["questions"] for entry in progress.history))),
        made=0,
        unsolved=(),
        history=tuple(progress.history),
        stages=stages.state.stages,
    )


class CorpusRounds:
    """Searches some jobs, learns from them in mixed batches, and keeps the best weights."""

    def __init__(
        self,
        graphs: Sequence[CorpusGraph],
        policy: EncoderPolicy,
        settings: Settings,
        stages: StageRunner,
        warm: bool,
    ) -> None:
        self._policy, self._warm = policy, warm
        self._graphs, self._settings, self._stages = graphs, settings, stages
        self._learner, self._notes = Learner(policy, settings), stages.state.notes
        self.progress = stages.state.models.setdefault("model", ModelProgress())
        self._checked = time.monotonic()

    def run(self) -> None:
        progress, weights = self.progress, self._stages.state.weights
        if "learner" in weights:
            self._learner.restore(weights["learner"], progress.steps)
        upcoming = islice(jobs(self._graphs, self._settings.seed), self._notes.get("jobs", 0), None)
        while size := process_group().run_on_main(self._affordable):
            self._learner.rate_factor = self._stages.rate_factor(self._stages.left())
            self._round(list(_first_jobs(upcoming, size)))
            if process_group().run_on_main(self._is_check_due):
                self._check()
            progress.steps, weights["learner"] = self._learner.steps, self._learner.state()
            self._stages.save()

    def repair(self) -> None:
        """Run DR² on the best weights, which it replaces only if the held-out graphs gain."""
        progress, stages = self.progress, self._stages
        self.take_best()
        stages.report("collecting errors", 0, 1)
        end = stages.deadline - 1.5 * progress.dev_seconds
        collected = end - (end - time.monotonic()) / 4
        if examples := repair_examples(self._graphs, self._settings, collected):
            dpo = self._settings.model_copy(update={"dpo_beta": self._settings.dr2.dpo_beta})
            learner = Learner(self._policy, dpo)
            learner.restore(self._learner.state(), progress.steps)
            learner.rate_factor = 3 * LAST_RATE
            loss = learner.fit(
                examples,
                epochs=dpo.dr2.dpo_epochs,
                objective="dpo",
                seed=f"{dpo.seed}/remedy",
                deadline=end,
                report=lambda *numbers: stages.report("learning preferences", *numbers),
            )
            progress.history[-1]["repair_loss"] = loss
            self._check("repaired_f1")

    def take_best(self) -> None:
        """Put the best round's weights into the policy."""
        if best := self._stages.state.weights.get("model"):
            self._learner.take(best)

    def _is_check_due(self) -> bool:
        since = time.monotonic() - self._checked
        return _CHECK_SHARE * since >= self.progress.dev_seconds or not self._affordable()

    def _affordable(self) -> int:
        """Return how many questions the next round can take; 0 ends the run."""
        progress, settings = self.progress, self._settings
        size = min(
            settings.round_questions, settings.first_round * _GROWTH ** min(progress.rounds, 20)
        )
        seconds = self._stages.left() - 1.5 * progress.dev_seconds
        if progress.rounds >= settings.rounds or seconds <= 0:
            return 0
        affordable = int(seconds / progress.question_seconds) if progress.rounds else size
        return min(size, affordable) if affordable >= _MIN_QUESTIONS * size else 0

    def _round(self, taken: list[Job]) -> None:
        progress, stages, began = self.progress, self._stages, time.monotonic()
        seed, title = f"{self._settings.seed}/{progress.rounds}", f"round {progress.rounds + 1}"
        total, solved, examples = (
            sum(len(job.questions) for job in taken),
            0,
            list[TrainingExample](),
        )
        for found in parallel_map(lambda job: self._search(job, seed), taken):
            solved += sum(f1 >= EXACT for f1, _ in found)
            examples += (example for _, example in found)
            stages.report(f"{title}, searching", len(examples), total)
        searched, loss = time.monotonic(), 0.0
        if examples:
            loss = self._learner.fit(
                examples,
                epochs=1,
                objective="sft" if self._settings.objective == "sft" else "fdport",
                seed=seed,
                deadline=stages.deadline,
                report=lambda *numbers: stages.report(f"{title}, learning", *numbers),
            )
        seconds = time.monotonic() - began
        progress.rounds, progress.question_seconds = progress.rounds + 1, seconds / total
        self._notes["jobs"] = self._notes.get("jobs", 0) + len(taken)
        entry = {"round": progress.rounds, "questions": total, "solved": solved}
        progress.history.append({**entry, "loss": loss, "seconds": seconds})
        timing = f"{searched - began:.0f} s to search, {seconds - searched + began:.0f} s to learn"
        _log.info(
            "%s: solved %d of %d questions, loss %.2f (%s)", title, solved, total, loss, timing
        )

    def _search(self, job: Job, seed: str) -> list[tuple[float, TrainingExample]]:
        """Return the F1 and the example of each question for which a plan is known or found."""
        graph = self._graphs[job.graph]
        items = [graph.items[position] for position in job.questions]
        items = [replace(item, generated=item.gold is not None) for item in items]
        trained = self._warm or self.progress.rounds > 0
        own_seed = f"{seed}/{job.graph}/{job.questions[0]}"
        search = ExampleSearch(graph.answerer, self._settings, trained, own_seed)
        found = search.job(items, range(len(items)), self._stages.deadline)
        return [(item.f1, example) for _, item, example in found if example]

    def _check(self, entry: str = "dev_f1") -> None:
        """Score the held-out graphs, each counting alike. With none, the last round is the best."""
        progress, settings, began = self.progress, self._settings, time.monotonic()
        count = max(round(_CHECKED * settings.dev_questions), 1)
        outcomes = held_out_outcomes(self._graphs, settings.search.answering(False), count)
        self._checked = time.monotonic()
        progress.dev_seconds, f1, score = self._checked - began, None, 0.0
        if outcomes:
            f1 = 100 * fmean(fmean(x.score.f1 for x in own) for own in outcomes)
            exact = 100 * fmean(fmean(x.all_right for x in own) for own in outcomes)
            expected = 100 * fmean(fmean(x.expected_f1 for x in own) for own in outcomes)
            progress.history[-1][entry], score = f1, (exact + expected) / 200
            _log.info("held-out graphs: F1 %.1f, execution accuracy %.1f", f1, exact)
        if score >= progress.best_score:
            progress.best_round, progress.best_score, progress.best_f1 = progress.rounds, score, f1
            self._stages.state.weights["model"] = self._learner.average()


def _first_jobs(upcoming: Iterator[Job], questions: int) -> Iterator[Job]:
    while questions > 0:
        yield (job := next(upcoming))
        questions -= len(job.questions)
