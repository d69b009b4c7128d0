"""The stages that a method is made of, in their order."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Iterator, Sequence

from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.teachers.protocol import Teacher
from hoptrail.policy.encoder.policy import DEFAULT_BACKBONE
from hoptrail.policy.loading import untrained_policy, with_proxy_search
from hoptrail.policy.trainable import TrainablePolicy
from hoptrail.questions.record import Question
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.dr2 import DefectRepair, gold_plan, inducing_questions
from hoptrail.training.exclusion import choose_exclusion_mode
from hoptrail.training.fdport.rounds import ExampleSource, Rounds
from hoptrail.training.fdport.search import ExampleSearch, TrainingQuestion
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.objectives.learner import Learner, trained_weights
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings

_HABIT_QUESTIONS = 120
_ENOUGH_GOLD = 0.9  # of the questions: with more, DR² needs no search before it
_SCOUT_ROUNDS = 2
_SYNTHETIC_DEV, _SYNTHETIC_SAMPLE = 200, 60  # questions: to choose rounds, or only to rehearse
_REPAIR_POOL = 0.15  # of a round
_JOINED_FINAL_ROUNDS = 3

# Each stage's share of the time that is left when it begins.
_HABIT, _SCOUT, _SEARCH, _FIRST_OF_JOINED, _INDUCE, _PREFER = 0.1, 0.25, 0.35, 0.55, 0.2, 0.2
_POOL, _BEFORE_REPAIR = 0.2, 0.65


class MethodRunner:
    """Trains one policy. The models along the way are sets of weights that it takes in turn.

    Args:
        answerer: Holds the policy.
        warm: The policy comes from an earlier model, whose habit the answerer has.
        teacher: Called when DR² needs it.
        supply: Examples from a search that several runs share, in place of this run's own.
        drill: Adds lessons of its own to the rounds.
        corrected: The texts of some development questions. The rounds end once those are right.
    """

    def __init__(
        self,
        stages: StageRunner,
        answerer: Answerer,
        policy: TrainablePolicy,
        lessons: list[TrainingQuestion],
        dev: Sequence[Question],
        settings: Settings,
        *,
        warm: bool,
        teacher: Callable[[], Teacher],
        supply: ExampleSource | None = None,
        generator: QuestionGenerator | None = None,
        corrected: frozenset[str] = frozenset(),
    ) -> None:
        self._stages, self._answerer, self._policy = stages, answerer, policy
        self._lessons, self._dev, self._settings = lessons, dev, settings
        self._warm, self._teacher, self._supply = warm, teacher, supply or self._explore
        self._initial = {name: w.detach().clone() for name, w in trained_weights(policy).items()}
        self._searcher, self._generator, self._corrected = answerer, generator, corrected

    def run(self, device: str) -> None:
        """Go through the stages that are not done. The policy ends with the best weights."""
        settings, stage = self._settings, self._stages.stage
        on_cpu = next(self._policy.network.parameters()).device.type == "cpu"
        if self._policy.is_causal_lm and (on_cpu if settings.scout == "auto" else settings.scout):
            self._scout(device)
        else:
            self._choose_habit(self._answerer)
        if (generator := self._generator) and generator.count:
            count = min(
                _SYNTHETIC_DEV if generator.leading else _SYNTHETIC_SAMPLE, settings.dev_questions
            )
            made = generator.pool("dev", count, _POOL * self._stages.remaining())
            self._dev = self._dev or [lesson.question for lesson in made]
            auto = settings.method == "auto" and settings.dr2.dpo and not self._policy.is_causal_lm
            if generator.leading and (auto or (settings.repairs and not self._lessons)):
                self._learn_from_graph(generator)
                return
        if not settings.repairs:
            stage("training", 1, lambda: self._learn("model", settings))
            return
        joined = settings.method == "fdport+dr2"
        if joined:
            stage("FD-PORT", _FIRST_OF_JOINED, lambda: self._learn("model", settings))
        elif sum(map(bool, map(gold_plan, self._lessons))) < _ENOUGH_GOLD * len(self._lessons):
            stage("search for gold plans", _SEARCH, lambda: self._learn("searching", settings))
        stage("inducing", _INDUCE, self._induce)
        self._learner(settings, "induced")
        repair = DefectRepair(self._stages, self._answerer, self._lessons, settings)
        repair.diagnose(self._teacher)
        stage("DPO", _PREFER, lambda: self._prefer(repair, "model" if joined else "induced"))
        rounds = min(settings.rounds, _JOINED_FINAL_ROUNDS) if joined else settings.rounds
        final = settings.model_copy(update={"rounds": rounds})
        stage("final training", 1, lambda: self._learn("model", final, "repaired"))

    def _learn_from_graph(self, generator: QuestionGenerator) -> None:
        """Synthetic questions have gold plans, so DR² can diagnose the trained model itself."""
        settings, stages = self._settings, self._stages
        stages.stage("training", _BEFORE_REPAIR, lambda: self._learn("model", settings, carry=True))
        if not stages.state.standings["model"].rounds:
            return
        self._learner(settings, "model")
        pool = generator.pool(
            "repair", int(_REPAIR_POOL * generator.count), _POOL * stages.remaining()
        )
        repair = DefectRepair(stages, self._answerer, pool, settings)
        repair.diagnose(self._teacher)
        stages.stage("DPO", _PREFER, lambda: self._prefer(repair, "model"))
        final = settings.model_copy(update={"rounds": max(1, settings.rounds // 2), "patience": 1})
        stages.stage("final training", 1, lambda: self._learn("model", final, "repaired"))

    def _choose_habit(self, answerer: Answerer) -> None:
        settings, state, lessons = self._settings, self._stages.state, self._lessons

        def choose() -> None:
            count = min(len(lessons), _HABIT_QUESTIONS)
            sample = [x.question for x in random.Random(settings.seed).sample(lessons, count)]
            state.habit = choose_exclusion_mode(answerer, sample, self._stages.deadline)

        if settings.exclusion != "auto":
            state.habit = settings.exclusion
        elif self._warm:
            state.habit = self._answerer.habit
        elif not lessons:
            state.habit = "back"
        else:
            self._stages.stage("choosing what to exclude", _HABIT, choose)
        answerer.habit = self._answerer.habit = state.habit

    def _scout(self, device: str) -> None:
        """Train the default encoder, and let it search in place of a policy that is too slow."""
        own, stages = self._settings, self._stages
        settings = Settings(backbone=DEFAULT_BACKBONE, seed=own.seed, rounds=_SCOUT_ROUNDS)
        scout = untrained_policy(settings.model_dump(), device)
        answerer = Answerer(self._answerer.graph, scout, "never", settings.training_search)
        self._choose_habit(answerer)
        self._searcher, learner = answerer, Learner(scout, settings)
        rounds = Rounds(
            "scout", stages, answerer, learner, self._explore, self._lessons, (), settings, False
        )
        stages.stage("scouting", _SCOUT, rounds.run)
        learner.take(stages.state.weights["scout"])
        self._searcher = copy.copy(answerer)
        self._searcher.policy = with_proxy_search(scout, self._policy)

    def _explore(
        self,
        lessons: Sequence[TrainingQuestion],
        settings: Settings,
        trained: bool,
        seed: str,
        end: float,
    ) -> Iterator[tuple[int, TrainingQuestion, TrainingExample | None]]:
        trained = trained or "scouting" in self._stages.state.stages
        return ExampleSearch(self._searcher, settings, trained, seed).explore(lessons, end)

    def _learner(self, settings: Settings, start: str | None) -> Learner:
        """Give the policy a named set of weights, or else those that it came with."""
        learner = Learner(self._policy, settings)
        learner.take(self._stages.state.weights[start] if start else self._initial)
        return learner

    def _learn(
        self, name: str, settings: Settings, start: str | None = None, carry: bool = False
    ) -> None:
        learner, warm = self._learner(settings, start), self._warm or start is not None
        rounds = Rounds(
            name,
            self._stages,
            self._answerer,
            learner,
            self._supply,
            self._lessons,
            self._dev,
            settings,
            warm,
            self._generator,
            self._corrected,
        )
        if self._warm and start is None:
            rounds.set_the_bar()
        rounds.run(carry)

    def _induce(self) -> None:
        """DR², section 4.1: one round of likelihood on a share of every structure's questions."""
        grammar, own = self._answerer.grammar, self._settings
        chosen = inducing_questions(grammar, self._lessons, own.dr2.induce_share, own.seed)
        size = max(len(chosen), 1)
        changes = {"method": "sft", "rounds": 1, "guided_width": 0, "linked_share": 0.0}
        settings = own.model_copy(update=changes | {"first_round": size, "round_questions": size})
        learner, stages = self._learner(settings, None), self._stages
        Rounds(
            "induced", stages, self._answerer, learner, self._supply, chosen, (), settings, False
        ).run()

    def _prefer(self, repair: DefectRepair, start: str) -> None:
        settings = self._settings.model_copy(update={"dpo_beta": self._settings.dr2.dpo_beta})
        learner = self._learner(settings, start)
        weights, standings = self._stages.state.weights, self._stages.state.standings
        if carried := "learner" in weights:
            learner.restore(weights["learner"], standings["model"].steps)
        repair.remedy(learner, self._searcher)
        weights["repaired"] = learner.average()
        if carried:
            weights["learner"] = learner.state()
