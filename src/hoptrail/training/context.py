"""What the stages of a training run share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.teachers.protocol import Teacher
from hoptrail.model.profile import Profile
from hoptrail.policy.trainable import TrainablePolicy
from hoptrail.questions.record import Question
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.fdport.search import ExampleSearch, SearchResult
from hoptrail.training.objectives.learner import Learner, copy_weights
from hoptrail.training.run.checkpoint import Weights
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings


@dataclass
class Training:
    """One policy in training. The models along the way are sets of weights that it takes in turn.

    A stage that needs other settings or questions makes a copy with `dataclasses.replace`.

    Attributes:
        answerer: Holds the policy.
        teacher: Loads the teacher, when DR² first needs it.
        questions: What search finds for each is written back into this list.
        dev: The questions that choose the best round. Empty to take the last, unchecked.
        corrected: The texts of some of `dev`. The rounds end once those are right.
        warm: The policy has been trained before, on this graph or another.
        profile: That earlier model's, if it is of this graph.
        generator: Adds synthetic and self-labelled questions to each round.
        proxy: Searches in place of `answerer`, whose policy is too slow for that.
        initial: The weights that the policy came with.
    """

    stages: StageRunner
    answerer: Answerer
    policy: TrainablePolicy
    settings: Settings
    teacher: Callable[[], Teacher]
    questions: list[TrainingQuestion]
    dev: Sequence[Question] = ()
    corrected: frozenset[str] = frozenset()
    warm: bool = False
    profile: Profile | None = None
    generator: QuestionGenerator | None = None
    proxy: Answerer | None = None
    initial: Weights = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.initial = self.initial or copy_weights(self.policy)

    def learner(self, start: str | None) -> Learner:
        """Give the policy the weights of a named model, or its initial ones; return its learner."""
        learner = Learner(self.policy, self.settings)
        learner.take(self.stages.state.weights[start] if start else self.initial)
        return learner

    def search(
        self, questions: Sequence[TrainingQuestion], trained: bool, seed: str, deadline: float
    ) -> Iterator[SearchResult]:
        """Search for the questions' plans, as `ExampleSearch.run` does."""
        trained = trained or self.proxy is not None
        search = ExampleSearch(self.proxy or self.answerer, self.settings, trained, seed)
        return search.run(questions, deadline)
