"""The stages of each training method, in their order.

The stages' names and the models' names are stored in a run's state, so they must not change.
"""

import copy
from dataclasses import replace

from hoptrail.answering.answerer import Answerer
from hoptrail.policy.loading import untrained_policy, with_proxy_search
from hoptrail.training.context import Training
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.dr2 import DefectRepair, gold_plan, induce
from hoptrail.training.exclusion import set_exclusion_mode
from hoptrail.training.fdport.rounds import Rounds
from hoptrail.training.settings import Settings

_ENOUGH_GOLD = 0.9  # of the questions: with more, DR² needs no search before it
_PROXY_ROUNDS = 2
_SYNTHETIC_DEV, _SYNTHETIC_SAMPLE = 200, 60  # questions: to choose rounds, or only to rehearse
_REPAIR_POOL = 0.15  # of a round
_JOINED_FINAL_ROUNDS = 3

# Each stage's share of the time that is left when it begins.
_PROXY, _SEARCH, _FIRST_OF_JOINED, _INDUCE, _POOL, _BEFORE_REPAIR = 0.25, 0.35, 0.55, 0.2, 0.2, 0.65


def run_method(training: Training, device: str) -> None:
    """Go through the stages that are not done. The policy ends with the best weights.

    Args:
        training: Its settings name the method.
        device: Where a proxy encoder trains, if the run needs one.
    """
    settings, stages, policy = training.settings, training.stages, training.policy
    on_cpu = next(policy.network.parameters()).device.type == "cpu"
    proxy = on_cpu if settings.encoder_search == "auto" else settings.encoder_search
    if policy.is_causal_lm and proxy:
        training.proxy = _train_proxy(training, device)
    else:
        set_exclusion_mode(training)
    if (generator := training.generator) and generator.count:
        count = _SYNTHETIC_DEV if generator.is_main_source else _SYNTHETIC_SAMPLE
        pool = generator.pool("dev", min(count, settings.dev_questions), _POOL * stages.remaining())
        training.dev = training.dev or [item.question for item in pool]
        auto = settings.method == "auto" and settings.dr2.dpo and not policy.is_causal_lm
        if generator.is_main_source and (auto or (settings.repairs and not training.questions)):
            _learn_from_graph(training, generator)
            return
    if settings.repairs:
        _dr2(training)
    else:
        stages.run("training", 1, lambda: Rounds(training, "model").run())


def _dr2(training: Training) -> None:
    """Run DR², alone or after FD-PORT, whose best plans then serve as gold."""
    settings, stages, questions = training.settings, training.stages, training.questions
    joined = settings.method == "fdport+dr2"
    if joined:
        stages.run("FD-PORT", _FIRST_OF_JOINED, lambda: Rounds(training, "model").run())
    elif sum(map(bool, map(gold_plan, questions))) < _ENOUGH_GOLD * len(questions):
        stages.run("search for gold plans", _SEARCH, lambda: Rounds(training, "searching").run())
    stages.run("inducing", _INDUCE, lambda: induce(training))
    DefectRepair(training, questions).run("induced", "model" if joined else "induced")
    rounds = min(settings.rounds, _JOINED_FINAL_ROUNDS) if joined else settings.rounds
    _final_training(training, rounds=rounds)


def _learn_from_graph(training: Training, generator: QuestionGenerator) -> None:
    """Train on synthetic questions. They have gold plans, so DR² diagnoses that model itself."""
    stages = training.stages
    stages.run("training", _BEFORE_REPAIR, lambda: Rounds(training, "model").run(keep_learner=True))
    if stages.state.models["model"].rounds:
        count, seconds = int(_REPAIR_POOL * generator.count), _POOL * stages.remaining()
        DefectRepair(training, generator.pool("repair", count, seconds)).run("model", "model")
        _final_training(training, rounds=max(1, training.settings.rounds // 2), patience=1)


def _final_training(training: Training, **changes: int) -> None:
    final = replace(training, settings=training.settings.model_copy(update=changes))
    training.stages.run("final training", 1, lambda: Rounds(final, "model", "repaired").run())


def _train_proxy(training: Training, device: str) -> Answerer:
    """Train the default encoder, and return an answerer that searches with it."""
    stages, own = training.stages, training.settings
    settings = Settings(seed=own.seed, rounds=_PROXY_ROUNDS, exclusion=own.exclusion)
    encoder = untrained_policy(settings.model_dump(), device)
    answerer = Answerer(training.answerer.graph, encoder, "never", settings.training_search)
    proxy = Training(stages, answerer, encoder, settings, training.teacher, training.questions)
    proxy.profile = training.profile
    set_exclusion_mode(proxy)
    training.answerer.exclusion_mode = answerer.exclusion_mode
    stages.run("scouting", _PROXY, lambda: Rounds(proxy, "scout").run())
    proxy.learner("scout")
    answerer = copy.copy(answerer)
    answerer.policy = with_proxy_search(encoder, training.policy)
    return answerer
