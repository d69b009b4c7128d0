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

_SAMPLES, _BATCH = 3, 8
_LONGEST = 400  # characters
_LEAST_PROBABILITY = 0.05

_log = logging.getLogger("hoptrail")


def paraphrase(
    answerer: Answerer,
    teacher: Teacher,
    made: Sequence[SyntheticQuestion],
    seed: str,
    deadline: float,
) -> list[SyntheticQuestion]:
    """New questions for the same plans, as many as there is time for.

    Small models drift. A question is dropped if it loses a name, repeats the pattern's wording, or
    reads so unlike its plan that the model in training gives that plan's answers under 5%.
    """
    rng, written, tried = random.Random(seed), list[SyntheticQuestion](), 0
    samples = [_sample(answerer.graph, item) for item in made]
    for batch in batches(range(len(made)), _BATCH):
        if time.monotonic() > deadline:
            break
        tried += len(batch)
        shown = [rng.sample(samples, min(len(samples), _SAMPLES)) for _ in batch]
        commissions = [
            WriteRequest(samples[i].names, samples[i].plan, tuple(others))
            for i, others in zip(batch, shown, strict=True)
        ]
        for i, text in zip(batch, teacher.write(commissions), strict=True):
            if text and _sound(text, samples[i]):
                question = made[i].question
                question = replace(question, id=f"{question.id}/paraphrase", text=text)
                written.append(SyntheticQuestion(question, made[i].plan))

    def belief(question: Question, space: PlanSpace, _: Tree, ranked: Sequence[Candidate]) -> float:
        target = Target(space, answerer.linker, question)
        return float(sum(c.probability for c in ranked if target.answer_f1(c.state) >= EXACT))

    outcomes = Evaluator(answerer, observe=belief).run([item.question for item in written])
    kept = [
        item
        for item, outcome in zip(written, outcomes, strict=True)
        if (outcome.observed or 0) >= _LEAST_PROBABILITY
    ]
    _log.info("%d of %d paraphrases passed their checks", len(kept), tried)
    return kept


def _sample(graph: Graph, item: SyntheticQuestion) -> FewShotExample:
    names = tuple(dict.fromkeys(filter(None, map(graph.name, named_terms(item.plan)))))
    return FewShotExample(names, "; ".join(word_plan(graph, item.plan)), item.question.text, False)


def _sound(text: str, own: FewShotExample) -> bool:
    said = text.casefold()
    fresh = said.rstrip("?") != own.question.casefold().rstrip("?")
    return fresh and len(text) <= _LONGEST and all(name.casefold() in said for name in own.names)
