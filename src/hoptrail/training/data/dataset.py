"""Decide what a run learns from and is checked on, given whatever the user has."""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT
from hoptrail.graph.protocol import Graph
from hoptrail.linking.linker import Linker
from hoptrail.model.folder import StoredExample
from hoptrail.model.usage import hops_of
from hoptrail.questions.record import SYNTHETIC, Question
from hoptrail.training.calibration import FEWEST_HELD_OUT
from hoptrail.training.data.generated import synthetic_count
from hoptrail.training.data.questions import hold_out, labelled_questions, training_questions
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.settings import Settings

_FEW = 5 * FEWEST_HELD_OUT  # labelled questions: of fewer, none can be spared
_FEWEST_REHEARSED, _GUARDS = 300, 100
_CORRECTED_SHARE = 0.4  # of the guards: a few corrections count as much as that
_CORRECTING = {"rounds": 3, "fewest_updates": 48}

_log = logging.getLogger("hoptrail")


@dataclass(frozen=True)
class Dataset:
    """What a run has to go on.

    Attributes:
        lessons: The labelled questions, and after `given` of them the rehearsed ones.
        dev: Questions that choose the best round. Empty where synthetic ones must.
        held_out: `dev` holds real questions that the run does not train on.
        synthetic: How many such questions a full round has.
        corrected: The texts of a few questions that an earlier model is to learn.
    """

    settings: Settings
    lessons: list[TrainingQuestion]
    given: int
    dev: Sequence[Question]
    held_out: bool
    unlabelled: Sequence[Question]
    synthetic: int
    corrected: frozenset[str] = frozenset()


def question_key(question: Question) -> object:
    """What two records of one question share."""
    return question.text, question.topics


def prepare_dataset(
    graph: Graph,
    questions: Sequence[Question],
    dev: Sequence[Question],
    remembered: Sequence[StoredExample] | None,
    settings: Settings,
) -> Dataset:
    """`remembered` holds an earlier model's training questions, if the run goes on from one."""
    rng, linker = random.Random(settings.seed), Linker(graph)
    given = [q for q in questions if q.answers is not None or q.sparql is not None]
    unlabelled = [q for q in questions if q.answers is None and q.sparql is None]
    if remembered is not None:  # a later correction replaces an earlier one
        given = list({question_key(question): question for question in given}.values())
    correcting = remembered is not None and 0 < len(given) < _FEW and not dev
    synthetic = synthetic_count(settings, len(given))
    if remembered is not None and given and settings.synthetic == "auto":
        synthetic = 0  # the model's own sample of them is rehearsed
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
        training, dev = hold_out(given, settings.dev_questions, settings.seed)
        given, held_out = training, len(training) < len(given)
    lessons = training_questions(graph, linker, given, settings.use_sparql)
    dev = [lesson.question for lesson in training_questions(graph, linker, dev, use_sparql=False)]

    old = _rehearsable(
        graph, remembered or (), {question_key(question) for question in (*given, *dev)}
    )
    rng.shuffle(old)
    dataset = Dataset(settings, lessons, len(lessons), dev, held_out, unlabelled, synthetic)
    if correcting:
        dataset, old = _correcting(dataset, old)
    rehearsed = map(_rehearsal, old[: max(len(lessons), _FEWEST_REHEARSED)])
    return replace(dataset, lessons=[*lessons, *rehearsed])


def _rehearsable(
    graph: Graph, remembered: Sequence[StoredExample], fresh: set[object]
) -> list[StoredExample]:
    relations = graph.schema.relations
    return [
        item
        for item in remembered
        if item.plans
        and question_key(item.question) not in fresh
        and all(hop.relation in relations for hop in hops_of(item.plans[0]))
    ]


def _correcting(dataset: Dataset, old: list[StoredExample]) -> tuple[Dataset, list[StoredExample]]:
    """A round must gain more on the corrections than it loses on old questions kept from it."""
    settings, new = dataset.settings, [lesson.question for lesson in dataset.lessons]
    # The user's own questions, and so earlier corrections, are rehearsed before synthetic ones.
    old = sorted(old, key=lambda item: SYNTHETIC in item.question.tags)
    count = min(len(old) // 4, _GUARDS)
    guards, old = [item.question for item in old[len(old) - count :]], old[: len(old) - count]
    copies = max(1, round(_CORRECTED_SHARE * len(guards) / len(new)))
    changes = {k: v for k, v in _CORRECTING.items() if k not in settings.model_fields_set}
    return replace(
        dataset,
        settings=settings.model_copy(update=changes),
        dev=[*guards, *new * copies],
        corrected=frozenset(question.text for question in new),
    ), old


def _rehearsal(item: StoredExample) -> TrainingQuestion:
    if item.f1 >= EXACT:
        return TrainingQuestion(item.question, item.plans[0], item.plans, item.f1, made=True)
    return TrainingQuestion(item.question, plans=item.plans, f1=item.f1)
