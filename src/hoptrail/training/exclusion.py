"""Choose the exclusion mode, which says what a model's Follow steps leave out."""

import random
import time
from collections.abc import Sequence

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.plans.legal.space import ExclusionMode, PlanSpace
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches, parallel_map
from hoptrail.training.context import Training

_MODES: tuple[ExclusionMode, ...] = ("back", "start", "answer", "never")  # the earlier wins a tie
_TIE = 0.25  # less than one well-fitting question gains: a contrived plan must not settle it
_TIME_SHARE = 0.1
_QUESTIONS, _PLANS, _WIDTH = 120, 8, 3


def set_exclusion_mode(training: Training) -> None:
    """Give the answerer the mode of the settings, of the earlier profile, or that fits best."""
    settings, stages, items = training.settings, training.stages, training.questions

    def job(batch: Sequence[Question]) -> list[dict[ExclusionMode, float]]:
        return [_fit(training.answerer, q) for q in batch if time.monotonic() < stages.deadline]

    def choose() -> None:
        sample = random.Random(settings.seed).sample(items, min(len(items), _QUESTIONS))
        questions = [item.question for item in sample]
        fits = [fit for batch in parallel_map(job, batches(questions, 10)) for fit in batch if fit]
        totals = {mode: sum(fit[mode] for fit in fits) for mode in _MODES}
        stages.state.exclusion = next(m for m in _MODES if totals[m] >= max(totals.values()) - _TIE)

    if settings.exclusion != "auto":
        stages.state.exclusion = settings.exclusion
    elif training.profile:
        stages.state.exclusion = training.profile.exclusion
    elif not items:
        stages.state.exclusion = "back"
    else:
        stages.run("choosing what to exclude", _TIME_SHARE, choose)
    training.answerer.exclusion_mode = stages.state.exclusion


def _fit(answerer: Answerer, question: Question) -> dict[ExclusionMode, float]:
    """Search with no exclusion, and return how well the best plans then fit under each mode."""
    try:
        mentions = answerer.space(question).mentions
    except InputError:
        return {}
    spaces = {
        mode: PlanSpace(
            answerer.grammar, question.text, mentions, mode, (), answerer.settings.tables
        )
        for mode in _MODES
    }
    target = Target(spaces["never"], answerer.linker, question)
    if target.is_uninformative or not target.reachable:
        return {}
    tree = Tree(spaces["never"], answerer.policy.read([spaces["never"]])[0])
    guided_search(tree, target, _WIDTH)
    plans = sorted((plan.state for plan in tree.finished), key=target.penalised_f1, reverse=True)
    fits = dict.fromkeys(_MODES, 0.0)
    for mode, space in spaces.items():
        for plan in plans[:_PLANS]:
            state = space.root
            for legal_step in plan.steps_taken():
                state = space.advance(state, legal_step, 0)
            fits[mode] = max(fits[mode], target.penalised_f1(state))
    return fits
