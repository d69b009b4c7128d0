"""Write the questions for which a model's wrong plans would be right (DR², section 4.3)."""

from __future__ import annotations

import logging
import math
import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.diagnosis.examples import GoldExample, StructuredPlan, mask
from hoptrail.diagnosis.pairs import Judge
from hoptrail.diagnosis.teachers.protocol import FewShotExample, WriteRequest
from hoptrail.plans.steps import Plan
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Question
from hoptrail.search.workers import batches

_SAMPLES = 3
_BATCH = 16
_LONGEST = 400  # characters

_log = logging.getLogger("hoptrail")


class Preference(NamedTuple):
    """A DPO training pair.

    Attributes:
        question: The question that both plans are offered for.
        preferred: The plan that answers it.
        dispreferred: The plan that the model confuses with that one.
    """

    question: Question
    preferred: Plan
    dispreferred: Plan


def inverse_preferences(
    judge: Judge,
    errors: Sequence[tuple[GoldExample, StructuredPlan]],
    seed: int,
    deadline: float = math.inf,
) -> list[Preference]:
    """Write a question for each wrong plan, and return the preferences for those plans (eq. 4).

    Small models drift. A question is dropped if it loses a name, repeats the original, or belongs
    to the other side.

    Args:
        judge: Its teacher writes and checks the questions.
        errors: Each a question with its gold plan, and a wrong plan that the model gave for it.
        seed: For the choice of few-shot examples.
        deadline: On the monotonic clock. Errors not reached by then are left out, with a warning.

    Raises:
        TeacherError: The teacher cannot be reached, or most of its replies cannot be used.
    """
    rng, kept, tried = random.Random(seed), list[Preference](), 0
    for batch in batches(errors, _BATCH):
        if time.monotonic() > deadline:
            _log.warning("Time ran out with %d inverse questions unwritten.", len(errors) - tried)
            break
        tried += len(batch)
        texts = judge.teacher.write([_write_request(judge, wrong, rng) for _, wrong in batch])
        written = [
            (text, case, wrong)
            for text, (case, wrong) in zip(texts, batch, strict=True)
            if text and _is_usable(text, case, wrong)
        ]
        asked = [(mask(text, wrong.names), wrong, case.gold) for text, case, wrong in written]
        for (text, case, wrong), fits in zip(written, _fitting(judge, asked, rng), strict=True):
            if fits:
                original = case.question
                question = Question(
                    f"{original.id}, inverse", text, topics=original.topics, today=original.today
                )
                kept.append(Preference(question, wrong.plan, case.gold.plan))
    _log.info("%d of %d inverse questions passed their checks", len(kept), tried)
    return kept


def _fitting(
    judge: Judge, asked: Sequence[tuple[str, StructuredPlan, StructuredPlan]], rng: random.Random
) -> list[bool]:
    """Return whether each masked question asks for the first of its two plans.

    The labels tell that of a wording which known questions have. The judge tells it of a new one.
    """
    known = [(judge.has_wording(q, a, b), judge.has_wording(q, b, a)) for q, a, b in asked]
    new = [judge.posed(*x, rng) for x, sides in zip(asked, known, strict=True) if not any(sides)]
    judged = iter(judge.classify(new, rng))
    return [own and not other if own or other else bool(next(judged)) for own, other in known]


def _write_request(judge: Judge, wrong: StructuredPlan, rng: random.Random) -> WriteRequest:
    def words(plan: Plan) -> str:
        return "; ".join(word_plan(judge.graph, plan))

    def alike(other: GoldExample) -> bool:
        gold, text = other.gold, other.question.text
        same = (gold.structure, gold.implied) == (wrong.structure, wrong.implied)
        return same and len(gold.names) == len(wrong.names) and _holds(text, gold.names)

    own = judge.groups.get(wrong.structure, ())
    shown = sorted(rng.sample(own, min(len(own), 4 * _SAMPLES)), key=alike, reverse=True)
    # Other structures' questions at least show the user's style.
    others = [group for key, group in judge.groups.items() if key != wrong.structure]
    shown += map(rng.choice, rng.sample(others, min(len(others), _SAMPLES)))
    samples = (
        FewShotExample(other.gold.names, words(other.gold.plan), other.question.text, alike(other))
        for other in shown[:_SAMPLES]
    )
    return WriteRequest(wrong.names, words(wrong.plan), tuple(samples))


def _is_usable(text: str, case: GoldExample, wrong: StructuredPlan) -> bool:
    fresh = text.casefold() != case.question.text.casefold()
    return fresh and len(text) <= _LONGEST and _holds(text, wrong.names)


def _holds(text: str, names: Sequence[str]) -> bool:
    return all(name.casefold() in text.casefold() for name in names)
