"""Make the profile of a finished run: count its words, calibrate it, and keep its examples."""

import copy
import logging
from collections import Counter
from dataclasses import replace

from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.diagnosis.error_sampling import LEAST_GOLD_F1
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.model.calibrator import Calibrator, fit_weights
from hoptrail.model.profile import Profile, SchemaSummary, StoredExample, description_tables
from hoptrail.model.usage import WordUsage, count_words
from hoptrail.training.context import Training
from hoptrail.training.data.dataset import MIN_HELD_OUT, Dataset, question_key
from hoptrail.training.data.generated import QuestionGenerator

_log = logging.getLogger("hoptrail")


def build_profile(
    training: Training, dataset: Dataset, generator: QuestionGenerator, general: WordUsage
) -> Profile:
    """Return what the run has learned of its graph, added to the earlier profile of that graph.

    The earlier calibration stands until a run has enough held-out questions of its own.
    `general` is a base's word usage, which supplies the words that the run did not meet.
    """
    earlier, answerer = training.profile or Profile(), training.answerer
    usage = copy.deepcopy(earlier.calibrator.usage)
    for word, counts in generator.usage.items():
        usage[word] = dict(Counter(usage.get(word)) + Counter(counts))
    examples = {question_key(example.question): example for example in earlier.examples()}
    for item in dataset.given:
        if item.visits:
            plan = item.plans[0] if item.f1 >= LEAST_GOLD_F1 else None
            count_words(usage, answerer.grammar, item.question, plan)
            example = StoredExample(item.question, item.plans, item.f1)
            examples[question_key(item.question)] = example
    for item in generator.pooled():  # a sample of synthetic questions, for a later run to rehearse
        example = StoredExample(item.question, (item.gold or (),), 1.0)
        examples.setdefault(question_key(item.question), example)
    calibrator = replace(earlier.calibrator, usage=general | usage)
    return Profile(
        SchemaSummary.of(answerer.graph.schema),
        description_tables(answerer.graph),
        answerer.exclusion_mode,
        _calibrate(training, calibrator) if dataset.can_calibrate else calibrator,
        lambda: list(examples.values()),
    )


def _calibrate(training: Training, calibrator: Calibrator) -> Calibrator:
    """Fit the confidence on the development questions, with the search that will answer."""
    stages, dev, answerer = training.stages, training.dev, copy.copy(training.answerer)
    stages.reserve(0)
    stages.report("calibrating", 0, 1)
    answerer.assessor = Assessor(answerer.grammar, training.policy, calibrator)
    is_large = answerer.graph.schema.has_many_relations
    answerer.settings = training.settings.search.answering(training.policy.is_causal_lm, is_large)
    cases = []
    # A third are asked without their topics, so that the weights of weak links are fitted too.
    for questions, link in (([*dev[::3], *dev[1::3]], False), (dev[2::3], True)):
        evaluator = Evaluator(answerer, link, assess_answers=True, deadline=stages.end)
        cases += [outcome for outcome in evaluator.run(questions) if outcome.features]
    if len(cases) < 0.8 * MIN_HELD_OUT:
        _log.info("too few held-out questions were reached to calibrate the confidence")
        return calibrator
    weights = fit_weights([case.features for case in cases], [case.first_right for case in cases])
    return replace(calibrator, weights=weights)
