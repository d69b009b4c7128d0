"""A graph and a policy, put together to answer questions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from hoptrail.answering.answer import Answer
from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.answering.conversation import conversation_jobs
from hoptrail.answering.ranking import Candidate, propose_plans, rank, shortened
from hoptrail.answering.steering.walking import score_path, take
from hoptrail.answering.trail import build_answer
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.linking.linker import Linker
from hoptrail.model.calibrator import Calibrator
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode, PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.records import plan_from_json
from hoptrail.plans.steps import Plan, Stop
from hoptrail.policy.encoder.base import EncoderBase
from hoptrail.policy.protocol import Policy, QuestionScorer
from hoptrail.policy.similarity import SimilarityScorer
from hoptrail.questions.fields import check_text
from hoptrail.questions.record import BadRecord, Question
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import parallel_map

_SHOWN = 4  # plans: the answer's and its alternatives'


class Answerer:
    """Answers questions on one graph with one policy: links, searches, ranks and assesses.

    Args:
        graph: The graph to answer from.
        policy: Scores steps and plans. It is prepared for this graph here.
        exclusion_mode: Which earlier nodes a Follow step leaves out.
        settings: How plans are proposed and ranked.
        calibrator: Turns confidence features into a probability. By default, an unfitted one.
    """

    def __init__(
        self,
        graph: Graph,
        policy: Policy,
        exclusion_mode: ExclusionMode,
        settings: SearchSettings,
        calibrator: Calibrator | None = None,
    ) -> None:
        self.graph, self.policy = graph, policy
        self.exclusion_mode, self.settings = exclusion_mode, settings
        self.linker, self.grammar = Linker(graph), Grammar(graph)
        policy.prepare(self.grammar)
        self.assessor = Assessor(self.grammar, policy, calibrator or Calibrator())

    @property
    def job(self) -> int:
        """How many questions a worker process takes at a time."""
        return 2 if self.policy.is_causal_lm else 32

    def space(
        self, question: Question, link: bool = False, gold: Plan = (), checked: bool = True
    ) -> PlanSpace:
        """Link a question's mentions, and return the space of its plans.

        Args:
            question: Its text, and any given topics.
            link: Ignore the given topics, and find the entities in the text.
            gold: A plan whose steps must be among the legal ones, for training.
            checked: Refuse a text that is blank or too long. A given plan needs no question.

        Raises:
            InputError: The question is blank or too long, or a topic is not in the graph.
        """
        if checked:
            check_text(question.text)
        mentions = self.linker.link(question.text, () if link else question.topics, question.today)
        mode, tables = self.exclusion_mode, self.settings.tables
        previous = question.previous if self.settings.follow_ups else ()
        return PlanSpace(self.grammar, question.text, mentions, mode, gold, tables, previous)

    def read(self, spaces: Sequence[PlanSpace]) -> Sequence[QuestionScorer]:
        """Encode questions, and return for each the scorer that answering uses.

        Args:
            spaces: One for each question. They are encoded in one batch.
        """
        return [*map(self.blend, spaces, self.policy.read(spaces))]

    def blend(self, space: PlanSpace, scorer: QuestionScorer) -> QuestionScorer:
        """Return a scorer that adds embedding similarity, if the settings give that a weight.

        Args:
            space: The question's plans.
            scorer: The policy's own scorer for it, which is returned as it is otherwise.
        """
        if self.settings.similarity_weight and isinstance(self.policy, EncoderBase):
            return SimilarityScorer(scorer, space, self.policy, self.settings.similarity_weight)
        return scorer

    def rank(self, space: PlanSpace, tree: Tree, plans: Sequence[Branch]) -> list[Candidate]:
        """Return the distinct answers of some finished plans, the most probable first.

        Args:
            space: The question's plans.
            tree: The search tree that holds `plans`, with its scorer.
            plans: The finished plans that search proposed.
        """
        ranked = rank(tree, plans, self.settings)
        ranked = self.assessor.rerank(space, ranked, self.settings.coverage_weight)
        if self.settings.tables:  # a model of version 0.1 keeps its plans
            ranked[:_SHOWN] = (shortened(space, tree, candidate) for candidate in ranked[:_SHOWN])
        return ranked

    def complete(self, space: PlanSpace, scorer: QuestionScorer, state: State) -> State:
        """Return the likeliest finished plan that begins with some steps, all of them scored.

        Args:
            space: The question's plans.
            scorer: The question's.
            state: Those steps, as `steering.walking` took them. They need not be legal.
        """
        score_path(scorer, state)
        tree = Tree(space, scorer)
        tree.root = Branch(state, None, 1.0)
        if space.legal_steps(state) and (plans := propose_plans(tree, self.settings)):
            return self.rank(space, tree, plans)[0].state
        score_path(scorer, stopped := take(space, state, Stop()))
        return stopped

    def answer(self, question: Question, link: bool = False) -> Answer:
        """Answer one question.

        Args:
            question: Its text, and any given topics.
            link: Ignore the given topics, and find the entities in the text.

        Raises:
            InputError: The question is blank or too long, or a topic is not in the graph.
        """
        space = self.space(question, link)
        tree = Tree(space, self.read([space])[0])
        candidates = self.rank(space, tree, propose_plans(tree, self.settings))
        assessment = self.assessor.assess(space, candidates)
        calibrated = self.assessor.calibrator.calibrated
        complete = partial(self.complete, space, tree.scorer)
        return build_answer(
            question, space, candidates, assessment, calibrated, tree.scorer, complete
        )

    def answer_all(
        self,
        questions: Sequence[Question | BadRecord],
        link: bool = False,
        answer: Callable[[Question, bool], Answer] | None = None,
    ) -> Iterator[Answer]:
        """Yield an answer for each record, in order, using all the worker processes.

        Each question is encoded alone: a batched matrix product would round differently with its
        neighbours, and an answer must not depend on them. A turn of a conversation follows up on
        the plan that the turns before it were answered with.

        Args:
            questions: A record that cannot be asked gets `no_answer`, with the reason.
            link: Ignore the given topics, and find the entities in the text.
            answer: Answers one record, in place of the method `answer`.
        """

        def attempt(record: Question | BadRecord, plans: dict[str, Plan]) -> Answer:
            if isinstance(record, BadRecord):
                return declined_answer(record, record.message)
            if record.conversation is not None:
                record = replace(record, previous=plans.get(record.conversation, ()))
            try:
                reply = (answer or self.answer)(record, link)
            except InputError as error:
                return declined_answer(record, str(error))
            if record.conversation is not None and reply.steps:
                plans[record.conversation] = plan_from_json(reply.steps["plan"])
            return reply

        def work(job: slice) -> list[Answer]:
            plans: dict[str, Plan] = {}
            return [attempt(record, plans) for record in questions[job]]

        for answers in parallel_map(work, conversation_jobs(questions, self.job)):
            yield from answers


def declined_answer(record: Question | BadRecord, reason: str) -> Answer:
    """Return the `no_answer` that stands for a record which cannot be asked.

    Args:
        record: Gives the answer its id and question.
        reason: Why it cannot be asked.
    """
    return Answer(id=record.id, question=record.text, status="no_answer", reason=reason)
