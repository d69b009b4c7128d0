"""Answer labelled questions, and score the answers."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, takewhile
from statistics import fmean
from typing import Any

from hoptrail.answering.answer import Answer, Status
from hoptrail.answering.answerer import Answerer, declined_answer
from hoptrail.answering.conversation import turns
from hoptrail.answering.ranking import Candidate, propose_plans
from hoptrail.answering.trail import answers_of, build_answer, table_of
from hoptrail.errors import InputError
from hoptrail.evaluation.attribution import LostF1, attribute_loss
from hoptrail.evaluation.calibration import calibration_metrics
from hoptrail.evaluation.matching import Aliases, Predicted
from hoptrail.evaluation.metrics import QuestionScore, score_answers, summarise, summarise_by_tag
from hoptrail.evaluation.target import Target
from hoptrail.graph.former_names import current_terms, has_former_names
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node
from hoptrail.linking.references import reference_text
from hoptrail.model.calibrator import ConfidenceFeatures
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Plan, Stop
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches, parallel_map

_WINDOW = 6400


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one question went.

    Attributes:
        score: Its metrics; all 0 where it was declined.
        expected_f1: The mean F1 of the candidate plans, weighted by their probability.
        steps: The chosen plan's length, without Stop; 0 where there was none.
        topics_given: The question's own topics were used, in place of linking.
        lost: Where its F1 was lost, with `analyse`.
        answer: The full answer, with `trails` or where there is a `problem`.
        problem: Why the question could not be asked.
        observed: What the evaluator's `observe` returned.
        status: As `ask` gives it. Without `assess_answers` it is never "unsure".
        confidence: That of its answer, with `assess_answers`; 0 where it was declined.
        features: The features that the confidence was computed from.
        first_right: The best plan's first answer is right, whether or not it was declined.
        all_right: Likewise its whole result, by execution accuracy.
        plan: The chosen plan; empty where it was declined.
    """

    score: QuestionScore = field(default_factory=QuestionScore)
    expected_f1: float = 0.0
    steps: int = 0
    topics_given: bool = False
    lost: LostF1 = field(default_factory=LostF1)
    answer: Answer | None = None
    problem: str | None = None
    observed: Any = None
    status: Status = "no_answer"
    confidence: float = 0.0
    features: ConfidenceFeatures = field(default_factory=dict)
    first_right: bool = False
    all_right: bool = False
    plan: Plan = ()


@dataclass(frozen=True)
class Evaluator:
    """Answers labelled questions on all cores, and scores each.

    Attributes:
        answerer: The graph and the model.
        link: Ignore the given topics.
        analyse: Search again for each wrong answer, to say where it was lost.
        assess_answers: Assess each answer as `ask` does, so that a declined one scores zero.
        trails: Keep each full answer, exactly as `ask` gives it. That is slower, as each question
            is then encoded alone.
        deadline: On the monotonic clock. The outcomes end early once it has passed.
        observe: Sees each question's tree and ranked answers, once they are scored.
    """

    answerer: Answerer
    link: bool = False
    analyse: bool = False
    assess_answers: bool = False
    trails: bool = False
    deadline: float = math.inf
    observe: Callable[[Question, PlanSpace, Tree, Sequence[Candidate]], object] | None = None

    def run(self, questions: Sequence[Question]) -> Iterator[Outcome]:
        """Yield an outcome for each question, in order, until the deadline.

        Args:
            questions: Each must have `answers`. A turn of a conversation follows up on the plan
                that the turns before it were answered with.
        """
        if any(question.conversation is not None for question in questions):
            return self._in_turns(questions)
        return self._alone(questions)

    def _in_turns(self, questions: Sequence[Question]) -> Iterator[Outcome]:
        """Answer every conversation's first turn, then every second one, and so on."""
        found: dict[int, Outcome] = {}
        plans: dict[str | None, Plan] = {}
        for positions in turns(questions):
            asked = [
                q if q.conversation is None else replace(q, previous=plans.get(q.conversation, ()))
                for q in map(questions.__getitem__, positions)
            ]
            for i, outcome in zip(positions, self._alone(asked), strict=False):
                found[i] = outcome
                if outcome.plan:
                    plans[questions[i].conversation] = outcome.plan
        yield from map(found.__getitem__, takewhile(found.__contains__, range(len(questions))))

    def _alone(self, questions: Sequence[Question]) -> Iterator[Outcome]:
        jobs: list[Sequence[int]] = []
        for window in batches(range(len(questions)), _WINDOW):
            jobs += batches(sorted(window, key=lambda i: len(questions[i].text)), self.answerer.job)
        ready: dict[int, Outcome] = {}
        due = 0
        for found in parallel_map(lambda job: self._job(questions, job), jobs):
            ready |= found
            while due in ready:
                yield ready.pop(due)
                due += 1

    def _job(self, questions: Sequence[Question], job: Sequence[int]) -> dict[int, Outcome]:
        outcomes, spaces = {}, {}
        for i in job if time.monotonic() < self.deadline else ():
            try:
                spaces[i] = self.answerer.space(questions[i], self.link)
            except InputError as error:
                answer = declined_answer(questions[i], str(error))
                outcomes[i] = Outcome(lost=LostF1(linking=1.0), answer=answer, problem=str(error))
        groups = batches(list(spaces.values()), 1 if self.trails else len(job))
        scorers = [scorer for group in groups for scorer in self.answerer.read(group)]
        for (i, space), scorer in zip(spaces.items(), scorers, strict=True):
            outcomes[i] = self._outcome(questions[i], space, Tree(space, scorer))
        return outcomes

    def _outcome(self, question: Question, space: PlanSpace, tree: Tree) -> Outcome:
        answerer = self.answerer
        proposed = propose_plans(tree, answerer.settings)
        candidates = answerer.rank(space, tree, proposed)
        predicted, rows, steps, expected = None, None, 0, 0.0
        if candidates:
            best = candidates[0].state
            predicted = [Predicted(**item) for item in answers_of(space.graph, best).items]
            rows = table_of(space.graph, best)
            steps = sum(not isinstance(step, Stop) for step in best.plan)
            if not self.analyse:
                target = Target(space, answerer.linker, question)
                expected = sum(c.probability * target.answer_f1(c.state) for c in candidates)
        score = score_answers(predicted, question, aliases(space.graph, question), rows)
        lost = LostF1()
        if self.analyse:
            lost = attribute_loss(answerer, question, space, tree, proposed, score.f1)
        outcome = Outcome(
            score,
            float(expected),
            steps,
            bool(space.topics),
            lost,
            observed=self.observe(question, space, tree, candidates) if self.observe else None,
            status="answered" if candidates else "no_answer",
            first_right=bool(score.hits_at_1),
            all_right=bool(score.execution_accuracy),
            plan=candidates[0].state.plan if candidates else (),
        )
        if not (self.assess_answers or self.trails):
            return outcome
        verdict = answerer.assessor.assess(space, candidates)
        outcome = replace(outcome, status=verdict.status, features=verdict.features)
        if self.trails:
            calibrated = answerer.assessor.calibrator.calibrated
            complete = partial(answerer.complete, space, tree.scorer)
            answer = build_answer(
                question, space, candidates, verdict, calibrated, tree.scorer, complete
            )
            outcome = replace(outcome, answer=answer)
        if verdict.cause is None:
            return replace(outcome, confidence=verdict.confidence)
        lost = lost._replace(declining=score.f1) if self.analyse else lost
        return replace(outcome, score=QuestionScore(), steps=0, lost=lost, plan=())


def aliases(graph: Graph, question: Question) -> Aliases:
    """Return a function from a predicted id or value to the gold spellings that mean the same.

    Args:
        graph: Knows each node's other names and its former id, and each literal's value.
        question: Its accepted answers are the spellings.
    """
    named, values = defaultdict(list), defaultdict(list)
    has_former_ids = has_former_names(graph.schema.mapping)
    for gold in chain(question.answers or (), *question.alt_answers):
        for term in graph.names.exact(gold) if isinstance(gold, str) else ():
            if isinstance(term, Node):
                named[term.id].append(str(gold))
        if has_former_ids and isinstance(gold, str | Node):
            for term in current_terms(graph, Node(id := reference_text(gold))):
                named[term.id if isinstance(term, Node) else term.text].append(id)
        if value := parse_value(Literal(reference_text(gold)), graph.schema.day_first):
            values[tuple(value)].append(reference_text(gold))

    def others(known: str) -> list[str]:
        points = map(graph.value, graph.names.exact(known)) if values else ()
        equal = (values.get((point.kind, point.low), ()) for point in points if point)
        return [*named.get(known, ()), *chain(*equal)]

    return others


def report(
    questions: Sequence[Question], outcomes: Sequence[Outcome], analysed: bool
) -> dict[str, Any]:
    """Summarise an evaluation, as `hoptrail eval` prints it.

    Args:
        questions: They supply the tags.
        outcomes: One for each question, in the same order.
        analysed: Add `lost`: the points of F1 lost at each stage.

    Returns:
        Every metric, over all questions and under `by_tag` and `by_plan_length`.
    """
    scores = [outcome.score for outcome in outcomes]
    confidences = [outcome.confidence for outcome in outcomes]
    by_length = defaultdict(list)
    for outcome in outcomes:
        by_length[outcome.steps].append(outcome.score)
    lost = {key: 100 * fmean(getattr(o.lost, key) for o in outcomes) for key in LostF1._fields}
    right = [score.hits_at_1 for score in scores]
    return {
        **summarise(scores),
        "topics_given": sum(outcome.topics_given for outcome in outcomes),
        "declined": len(by_length.get(0, ())),
        "unsure": sum(outcome.status == "unsure" for outcome in outcomes),
        **(calibration_metrics(confidences, right) if any(confidences) else {}),
        **({"lost": lost} if analysed else {}),
        "by_tag": summarise_by_tag(questions, scores),
        "by_plan_length": {str(n): summarise(by_length[n]) for n in sorted(by_length)},
    }
