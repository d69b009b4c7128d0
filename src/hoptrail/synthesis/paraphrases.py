"""Let a language model word sampled plans, and keep what passes the checks."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.ranking import Candidate
from hoptrail.diagnosis.teachers.protocol import FewShotExample, Teacher, WriteRequest
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.evaluation.target import EXACT, Target
from hoptrail.graph.protocol import Graph
from hoptrail.model.usage import named_terms
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches
from hoptrail.synthesis.synthesiser import SyntheticQuestion

_EXAMPLES, _BATCH = 3, 8
_MAX_LENGTH = 400  # characters
_MIN_PROBABILITY = 0.05

_log = logging.getLogger("hoptrail")


def paraphrase(
    answerer: Answerer,
    teacher: Teacher,
    made: Sequence[SyntheticQuestion],
    seed: str,
    deadline: float,
) -> list[SyntheticQuestion]:
    """Return new questions for the same plans, written by a language model.

    Small models drift. A question is dropped if it loses a name, repeats the original, or reads so
    unlike its plan that the model in training gives that plan's answers under 5%.

    Args:
        answerer: The model in training.
        teacher: The language model.
        made: The questions to reword. They also serve as its few-shot examples.
        seed: For the choice of those examples.
        deadline: The `time.monotonic()` after which no more are asked for.

    Returns:
        At most one for each original.
    """
    rng, written, tried = random.Random(seed), list[SyntheticQuestion](), 0
    made = [item for item in made if item.complete]  # the checks go by answers
    examples = [_example(answerer.graph, item) for item in made]
    for batch in batches(range(len(made)), _BATCH):
        if time.monotonic() > deadline:
            break
        tried += len(batch)
        shown = [rng.sample(examples, min(len(examples), _EXAMPLES)) for _ in batch]
        requests = [
            WriteRequest(examples[i].names, examples[i].plan, tuple(others))
            for i, others in zip(batch, shown, strict=True)
        ]
        for i, text in zip(batch, teacher.write(requests), strict=True):
            if text and _is_acceptable(text, examples[i]):
                question = made[i].question
                question = replace(question, id=f"{question.id}/paraphrase", text=text)
                written.append(made[i]._replace(question=question, noise=()))

    def gold_probability(
        question: Question, space: PlanSpace, _: Tree, ranked: Sequence[Candidate]
    ) -> float:
        target = Target(space, answerer.linker, question)
        return float(sum(c.probability for c in ranked if target.answer_f1(c.state) >= EXACT))

    outcomes = Evaluator(answerer, observe=gold_probability).run([x.question for x in written])
    pairs = zip(written, outcomes, strict=True)
    kept = [item for item, outcome in pairs if (outcome.observed or 0) >= _MIN_PROBABILITY]
    _log.info("%d of %d paraphrases passed their checks", len(kept), tried)
    return kept


def _example(graph: Graph, item: SyntheticQuestion) -> FewShotExample:
    names = tuple(dict.fromkeys(filter(None, map(graph.name, named_terms(item.plan)))))
    return FewShotExample(names, "; ".join(word_plan(graph, item.plan)), item.question.text, False)


def _is_acceptable(text: str, own: FewShotExample) -> bool:
    said = text.casefold()
    fresh = said.rstrip("?") != own.question.casefold().rstrip("?")
    return fresh and len(text) <= _MAX_LENGTH and all(name.casefold() in said for name in own.names)
