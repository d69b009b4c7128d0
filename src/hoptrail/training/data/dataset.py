"""Decide what a run learns from and is evaluated on, given whatever the user has."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT
from hoptrail.graph.protocol import Graph
from hoptrail.linking.linker import Linker
from hoptrail.model.profile import Profile, StoredExample
from hoptrail.questions.record import SYNTHETIC, Question
from hoptrail.training.data.questions import (
    TrainingQuestion,
    labelled_questions,
    training_questions,
)
from hoptrail.training.progress import DevKind
from hoptrail.training.settings import Settings

MIN_HELD_OUT = 50  # questions, to calibrate on

_FEW = 5 * MIN_HELD_OUT  # labelled questions: of fewer, none can be spared
_DEV_SHARE, _MIN_TO_SPLIT = 0.1, 40
_FOR_EACH_LABEL = 6  # synthetic questions that a labelled one replaces
_SUPPLEMENT, _MIN_SUPPLEMENT = 0.1, 200  # synthetic questions, where labelled ones are plenty
_MIN_REHEARSED, _MAX_OLD_DEV = 300, 100
_CORRECTED_SHARE = 0.4  # of the old development questions: a few corrections count as much as that
_CORRECTING = {"rounds": 3, "fewest_updates": 24}
_REHEARSED_EACH_ROUND = 120

_log = logging.getLogger("hoptrail")


@dataclass
class Dataset:
    """The questions of a run.

    Attributes:
        settings: The run's, made shorter where it only learns corrections.
        questions: The labelled ones and, after `given_count` of them, the rehearsed ones.
        dev: Those that choose the best round. Empty where synthetic ones must.
        held_out: `dev` holds real questions that the run does not train on.
        synthetic: How many synthetic questions a full round has.
        corrected: The texts of a few questions that an earlier model is to learn.
    """

    settings: Settings
    questions: list[TrainingQuestion]
    given_count: int
    dev: Sequence[Question]
    held_out: bool
    unlabelled: Sequence[Question]
    synthetic: int
    corrected: frozenset[str] = frozenset()

    @property
    def given(self) -> list[TrainingQuestion]:
        """The user's own training questions, with what search has found so far."""
        return self.questions[: self.given_count]

    @property
    def can_calibrate(self) -> bool:
        """Whether enough real questions are held out to fit the confidence on."""
        return self.held_out and len(self.dev) >= MIN_HELD_OUT

    @property
    def dev_kind(self) -> DevKind:
        """Which questions choose the best round."""
        if self.held_out:
            return "held out"
        return "training" if self.dev else "synthetic"


def question_key(question: Question) -> object:
    """Return what two records of one question share."""
    return question.text, question.topics


def prepare_dataset(
    graph: Graph,
    questions: Sequence[Question],
    dev: Sequence[Question],
    profile: Profile | None,
    settings: Settings,
) -> Dataset:
    """Split the user's questions, read their gold queries, and add those to rehearse.

    Args:
        graph: That the questions are about.
        questions: With answers or without.
        dev: The user's development questions; if there are none, some are held out.
        profile: An earlier model's, of this graph. A sample of its examples is rehearsed.
        settings: The run's.

    Raises:
        InputError: There is nothing to learn from, or a gold query is refused.
    """
    rng, linker = random.Random(settings.seed), Linker(graph)
    # A turn is trained on and scored alone, after the gold plan of the turn before it.
    questions, dev = ([replace(q, conversation=None) for q in own] for own in (questions, dev))
    given = [question for question in questions if question.is_labelled]
    unlabelled = [question for question in questions if not question.is_labelled]
    if profile:  # a later correction replaces an earlier one
        given = list({question_key(question): question for question in given}.values())
    correcting = profile is not None and 0 < len(given) < _FEW and not dev
    synthetic = _synthetic_count(settings, len(given), profile is not None)
    if not (given or synthetic):
        raise InputError(
            "no question has answers, and the setting synthetic is 0, so there is nothing to "
            'learn from.\nGive each question an "answers" list, or leave that setting out.'
        )
    held_out = bool(dev)
    if dev:
        dev = labelled_questions(dev, "development")
        dev = rng.sample(dev, min(len(dev), settings.dev_questions))
    elif not correcting and (len(given) >= _FEW or synthetic <= len(given)):
        training, dev = _hold_out(given, settings)
        given, held_out = training, len(training) < len(given)
    items = training_questions(graph, linker, given, settings.use_sparql)
    dev = [item.question for item in training_questions(graph, linker, dev, use_sparql=False)]
    dataset = Dataset(settings, items, len(items), dev, held_out, unlabelled, synthetic)

    new = {question_key(question) for question in (*given, *dev)}
    relations = graph.schema.relations
    old = [
        example
        for example in (profile.examples() if profile else ())
        if (example.plans or example.f1 >= EXACT)
        and question_key(example.question) not in new
        and all(
            hop.relation in relations
            for plan in example.plans[:1]
            for step in plan
            for hop in step.hops
        )
    ]
    rng.shuffle(old)
    if correcting:
        old = _prepare_corrections(dataset, old)
    dataset.questions += map(_rehearsed, old[: max(len(items), _MIN_REHEARSED)])
    return dataset


def _synthetic_count(settings: Settings, labelled: int, rehearsing: bool) -> int:
    """Return how many synthetic questions a full round has.

    A named method gets none unless it must. Nor does a run that rehearses a profile's own.
    """
    if settings.synthetic != "auto":
        return settings.synthetic
    if labelled and (rehearsing or settings.method != "auto"):
        return 0
    full = settings.round_questions
    supplement = max(int(_SUPPLEMENT * min(labelled, full)), min(_MIN_SUPPLEMENT, full // 4))
    return max(full - _FOR_EACH_LABEL * labelled, supplement)


def _hold_out(
    questions: list[Question], settings: Settings
) -> tuple[list[Question], list[Question]]:
    """Return training and development questions. With too few to spare any, all serve as both."""
    if len(questions) < _MIN_TO_SPLIT:
        message = "With fewer than %d questions none is held out, so F1 is on the training set."
        _log.warning(message, _MIN_TO_SPLIT)
        return questions, questions
    enough = min(MIN_HELD_OUT, len(questions) // 5)
    count = min(max(round(_DEV_SHARE * len(questions)), enough), settings.dev_questions)
    held = set(random.Random(settings.seed).sample(range(len(questions)), count))
    training = [question for i, question in enumerate(questions) if i not in held]
    return training, [questions[i] for i in sorted(held)]


def _prepare_corrections(dataset: Dataset, old: list[StoredExample]) -> list[StoredExample]:
    """Evaluate on the corrections and on some old examples, and return the rest, to rehearse.

    A round must then gain more on the corrections than it loses on examples kept from it.
    """
    settings, new = dataset.settings, [item.question for item in dataset.questions]
    # The user's own questions, and so earlier corrections, are rehearsed before synthetic ones.
    old = sorted(old, key=lambda example: SYNTHETIC in example.question.tags)
    rehearsed = len(old) - min(len(old) // 4, _MAX_OLD_DEV)
    held = [example.question for example in old[rehearsed:]]
    dataset.dev = held + new * max(1, round(_CORRECTED_SHARE * len(held) / len(new)))
    dataset.corrected = frozenset(question.text for question in new)
    shorter = _CORRECTING | {"round_questions": len(new) + _REHEARSED_EACH_ROUND}
    changes = {k: v for k, v in shorter.items() if k not in settings.model_fields_set}
    dataset.settings = settings.model_copy(update=changes)
    return old[:rehearsed]


def _rehearsed(example: StoredExample) -> TrainingQuestion:
    question, plans, f1 = example
    if not plans:  # they had former ids and no counterpart, so search starts from the answers
        return TrainingQuestion(question)
    exact = f1 >= EXACT
    return TrainingQuestion(question, plans[0] if exact else None, plans, f1, generated=exact)
