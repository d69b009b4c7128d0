"""A graph and a policy, put together to answer questions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hoptrail.answering.answer import Answer
from hoptrail.answering.caution import Caution
from hoptrail.answering.doubts import Assessor
from hoptrail.answering.ranking import Candidate, propose, rank
from hoptrail.answering.trail import explain
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.grammar import Grammar
from hoptrail.plans.space import Habit, Space
from hoptrail.plans.steps import Plan
from hoptrail.policy.encoding import EncoderBase
from hoptrail.policy.gist import GistReading
from hoptrail.policy.protocol import Policy, Reading
from hoptrail.questions.files import BadRecord, check_text
from hoptrail.questions.record import Question
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree
from hoptrail.search.workers import batches, spread


class Answerer:
    """Links, searches and ranks."""

    def __init__(
        self,
        graph: Graph,
        policy: Policy,
        habit: Habit,
        settings: SearchSettings,
        caution: Caution | None = None,
    ) -> None:
        self.graph, self.policy, self.habit, self.settings = graph, policy, habit, settings
        self.linker, self.grammar = Linker(graph), Grammar(graph)
        policy.prepare(self.grammar)
        self.assessor = Assessor(self.grammar, policy, caution or Caution())

    @property
    def job(self) -> int:
        """How many questions a process takes at a time."""
        return 2 if self.policy.costly else 32

    def space(self, question: Question, link: bool = False, gold: Plan = ()) -> Space:
        """A question's plans. With `link`, its given topics are ignored.

        Raises:
            InputError: The question is blank or too long, or a topic is not in the graph.
        """
        check_text(question.text)
        mentions = self.linker.link(question.text, () if link else question.topics)
        return Space(self.grammar, question.text, mentions, self.habit, gold)

    def read(self, spaces: Sequence[Space]) -> Sequence[Reading]:
        """As the model reads them when it answers."""
        return [*map(self.blend, spaces, self.policy.read(spaces))]

    def blend(self, space: Space, reading: Reading) -> Reading:
        """With the question's gist, where the settings give that a weight."""
        if self.settings.gist_weight and isinstance(self.policy, EncoderBase):
            return GistReading(reading, space, self.policy, self.settings.gist_weight)
        return reading

    def rank(self, space: Space, tree: Tree, plans: Sequence[Branch]) -> list[Candidate]:
        """The distinct answers, the most probable first."""
        ranked = rank(tree, plans, self.settings)
        return self.assessor.reconsider(space, ranked, self.settings.coverage_weight)

    def answer(self, question: Question, link: bool = False) -> Answer:
        """Answer one question. Raises as `space` does."""
        space = self.space(question, link)
        tree = Tree(space, self.read([space])[0])
        candidates = self.rank(space, tree, propose(tree, self.settings))
        assessment = self.assessor.assess(space, candidates)
        return explain(question, space, candidates, assessment, self.assessor.caution.calibrated)

    def answer_all(
        self, questions: Sequence[Question | BadRecord], link: bool = False
    ) -> Iterator[Answer]:
        """An answer for each record, in order. A bad one gets `no_answer`, with the reason.

        Each question is encoded alone: a shared matrix product would round differently with its
        neighbours, and an answer must not depend on them.
        """

        def attempt(record: Question | BadRecord) -> Answer:
            if isinstance(record, BadRecord):
                return refusal(record, record.message)
            try:
                return self.answer(record, link)
            except InputError as error:
                return refusal(record, str(error))

        for answers in spread(lambda job: list(map(attempt, job)), batches(questions, self.job)):
            yield from answers


def refusal(record: Question | BadRecord, reason: str) -> Answer:
    """The line that stands for a record which cannot be asked."""
    return Answer(id=record.id, question=record.text, status="no_answer", reason=reason)
