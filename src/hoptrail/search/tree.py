"""The part of a question's plans that searches have seen. They share it, so none repeats work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Plan, Reduce, Step, Stop
from hoptrail.policy.protocol import QuestionScorer, StepScores


class SearchSpace(Protocol):
    """States and their legal steps, as `plans.space.Space` gives them."""

    @property
    def root(self) -> State:
        """The empty plan."""

    def legal_steps(self, state: State) -> Sequence[LegalStep]:
        """The legal next steps."""

    def advance(self, state: State, legal_step: LegalStep, choice: int) -> State:
        """Take one."""

    def position(self, legal_steps: Sequence[LegalStep], step: Step) -> int | None:
        """Where a step stands among the options."""


@dataclass(slots=True, eq=False)
class Branch:
    """A state in the tree.

    Attributes:
        log_prob: log π of the whole path to it.
        value: The value head's V.
    """

    state: State
    parent: Branch | None
    log_prob: float
    value: float
    legal_steps: Sequence[LegalStep] = ()
    judgement: StepScores | None = None
    children: dict[int, Branch] = field(default_factory=dict)

    def path(self) -> list[Branch]:
        """From the root to here."""
        return [*self.parent.path(), self] if self.parent else [self]

    def endings(self) -> range:
        """The choices that end the plan, once expanded. They come first among the options."""
        others = (
            i for i, o in enumerate(self.legal_steps) if not isinstance(o.step, Stop | Reduce)
        )
        return range(next(others, len(self.legal_steps)))


class Tree:
    """Grows on demand, asking the graph for steps and the model for their scores."""

    def __init__(self, moves: SearchSpace, scorer: QuestionScorer) -> None:
        self.scorer, self._moves = scorer, moves
        self.root = Branch(moves.root, None, 0.0, scorer.value)
        self.finished: list[Branch] = []

    def expand(self, branch: Branch) -> StepScores:
        """List and score a branch's legal steps. Only the root can have none."""
        if branch.judgement is None:
            branch.legal_steps = self._moves.legal_steps(branch.state)
            branch.judgement = self.scorer.score_steps(branch.state, branch.legal_steps)
        return branch.judgement

    def expand_all(self, branches: Sequence[Branch]) -> None:
        """`expand` some branches together, if the model is quicker that way."""
        waiting = [branch for branch in branches if branch.judgement is None]
        if len(waiting) > 1 and (score_steps_batch := getattr(self.scorer, "score_steps_batch", None)):
            states = [branch.state for branch in waiting]
            offers = list(map(self._moves.legal_steps, states))
            judgements = score_steps_batch(states, offers)
            for branch, legal_steps, judgement in zip(waiting, offers, judgements, strict=True):
                branch.legal_steps, branch.judgement = legal_steps, judgement

    def prefetch(
        self, branches: Sequence[Branch] = (), choices: Iterable[tuple[Branch, int]] = ()
    ) -> None:
        """Tell moves that take hints which branches will be expanded, and which choices made."""
        if hint := getattr(self._moves, "prefetch", None):
            steps = ((branch.state, branch.legal_steps[choice].step) for branch, choice in choices)
            hint([branch.state for branch in branches if branch.judgement is None], steps)

    def child(self, branch: Branch, choice: int) -> Branch:
        """The branch that a legal step leads to."""
        child = branch.children.get(choice)
        if child is None:
            log_probs, values = self.expand(branch)
            state = self._moves.advance(branch.state, branch.legal_steps[choice], choice)
            child = Branch(
                state, branch, branch.log_prob + float(log_probs[choice]), float(values[choice])
            )
            branch.children[choice] = child
            if state.finished:
                self.finished.append(child)
        return child

    def walk(self, plan: Plan) -> Branch | None:
        """Take a known plan's steps, if each is legal."""
        branch = self.root
        for step in plan:
            self.expand(branch)
            choice = self._moves.position(branch.legal_steps, step)
            if choice is None:
                return None
            branch = self.child(branch, choice)
        return branch


def with_ancestors(branches: Sequence[Branch]) -> Iterator[Branch]:
    """The branches and all above them, once each, parents first."""
    return iter({step: None for branch in branches for step in branch.path()})
