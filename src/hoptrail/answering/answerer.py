"""A graph and a policy, put together to answer questions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from hoptrail.answering.answer import Answer
from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.answering.conversation import conversation_jobs, turns
from hoptrail.answering.ranking import Candidate, propose_plans, rank, shortened
from hoptrail.answering.steering.walking import score_path, take
from hoptrail.answering.trail import build_answer
from hoptrail.errors import InputError
from hoptrail.garbage import gc_paused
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

T = TypeVar("T")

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
            best = self.rank(space, tree, plans)[0].state
            tree.clear()
            return best
        score_path(scorer, stopped := take(space, state, Stop()))
        return stopped

    @gc_paused()
    def answer(self, question: Question, link: bool = False) -> Answer:
        """Answer one question.

        Args:
            question: Its text, and any given topics.
            link: Ignore the given topics, and find the entities in the text.

        Raises:
            InputError: The question is blank or too long, or a topic is not in the graph.
        """
        space = self.space(question, link)
        tree = self._tree(space)
        return self._conclude(question, space, tree, self._search(space, tree))

    def _tree(self, space: PlanSpace) -> Tree:
        return Tree(space, self.read([space])[0])

    def _search(self, space: PlanSpace, tree: Tree) -> list[Candidate]:
        candidates = self.rank(space, tree, propose_plans(tree, self.settings))
        tree.clear()
        return candidates

    def _conclude(
        self, question: Question, space: PlanSpace, tree: Tree, candidates: Sequence[Candidate]
    ) -> Answer:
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
        given: Callable[[Question], Answer | None] = lambda _: None,
    ) -> Iterator[Answer]:
        """Yield an answer for each record, in order, using all the worker processes.

        A turn of a conversation follows up on the plan that the turns before it were answered with.

        Args:
            questions: A record that cannot be asked gets `no_answer`, with the reason.
            link: Ignore the given topics, and find the entities in the text.
            given: Returns a record's answer where that is not the model's to find.
        """

        def work(job: slice) -> list[Answer]:
            records, answers, plans = questions[job], dict[int, Answer](), dict[str, Plan]()
            for turn in turns(records):
                asked = {i: _following(records[i], plans) for i in turn}
                answers |= self._answer_together(asked, link, given)
                for i in turn:
                    if (name := getattr(records[i], "conversation", None)) is not None and (
                        steps := answers[i].steps
                    ):
                        plans[name] = plan_from_json(steps["plan"])
            return [answers[i] for i in range(len(records))]

        for answers in parallel_map(work, conversation_jobs(questions, self.job)):
            yield from answers

    @gc_paused()
    def _answer_together(
        self,
        records: Mapping[int, Question | BadRecord],
        link: bool,
        given: Callable[[Question], Answer | None],
    ) -> dict[int, Answer]:
        """Do each stage for all the records in turn, so that its data stays in the CPU's caches.

        Each question is still encoded alone: a batched matrix product would round differently with
        its neighbours, and an answer must not depend on them.
        """
        answers = {
            i: declined_answer(x, x.message) for i, x in records.items() if isinstance(x, BadRecord)
        }
        asked = {i: record for i, record in records.items() if isinstance(record, Question)}

        def stage(work: Callable[[int], T]) -> dict[int, T]:
            done = {}
            for i in [i for i in asked if i not in answers]:
                try:
                    done[i] = work(i)
                except InputError as error:
                    answers[i] = declined_answer(asked[i], str(error))
            return done

        answers.update((i, x) for i, x in stage(lambda i: given(asked[i])).items() if x)
        spaces = stage(lambda i: self.space(asked[i], link))
        trees = stage(lambda i: self._tree(spaces[i]))
        ranked = stage(lambda i: self._search(spaces[i], trees[i]))
        found = stage(lambda i: self._conclude(asked[i], spaces[i], trees[i], ranked[i]))
        return answers | found


def _following(record: Question | BadRecord, plans: Mapping[str, Plan]) -> Question | BadRecord:
    if isinstance(record, BadRecord) or record.conversation is None:
        return record
    return replace(record, previous=plans.get(record.conversation, ()))


def declined_answer(record: Question | BadRecord, reason: str) -> Answer:
    """Return the `no_answer` that stands for a record which cannot be asked.

    Args:
        record: Gives the answer its id and question.
        reason: Why it cannot be asked.
    """
    return Answer(id=record.id, question=record.text, status="no_answer", reason=reason)
