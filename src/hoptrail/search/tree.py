"""The explored part of a question's plans. Searches share it, so that none repeats work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import EndStep, Plan, Step
from hoptrail.policy.protocol import QuestionScorer, StepScores

# So that a guided search still tries a kind of step which the policy has learned to avoid.
LEAST_LOG_PROB = -10.0


class SearchSpace(Protocol):
    """States and their legal steps, as `PlanSpace` gives them. Its `prefetch` is optional."""

    @property
    def root(self) -> State:
        """The empty plan."""

    def legal_steps(self, state: State) -> Sequence[LegalStep]:
        """Return a state's legal next steps, the endings first."""

    def advance(self, state: State, legal_step: LegalStep, choice: int) -> State:
        """Return the state after a legal step, which is the `choice`th of its state."""

    def position(self, legal_steps: Sequence[LegalStep], step: Step) -> int | None:
        """Return where a step is among some legal steps, or None."""


@dataclass(slots=True, eq=False)
class Branch:
    """A state in the tree, with the policy's scores.

    Attributes:
        state: The plan so far.
        parent: None for the root.
        value: The value head's V, in (0, 1].
        log_prob: log π of the whole path to it.
        clipped_log_prob: The same, with each step's raised to at least `LEAST_LOG_PROB`.
        legal_steps: Empty until they are listed.
        scores: Those of the legal steps; None until the branch is expanded.
        children: The branches made so far, by choice: a position in `legal_steps`.
    """

    state: State
    parent: Branch | None
    value: float
    log_prob: float = 0.0
    clipped_log_prob: float = 0.0
    legal_steps: Sequence[LegalStep] = ()
    scores: StepScores | None = None
    children: dict[int, Branch] = field(default_factory=dict)

    def path(self) -> list[Branch]:
        """Return the branches from the root to this one."""
        return [*self.parent.path(), self] if self.parent else [self]

    def endings(self) -> range:
        """Return the choices that end the plan, once expanded. They come first."""
        others = (i for i, x in enumerate(self.legal_steps) if not isinstance(x.step, EndStep))
        return range(next(others, len(self.legal_steps)))


class Tree:
    """A search tree that grows on demand.

    Args:
        space: Supplies the legal steps.
        scorer: The policy's scorer for the same question.

    Attributes:
        root: The empty plan.
        finished: Every finished plan that a search has reached, in that order.
    """

    def __init__(self, space: SearchSpace, scorer: QuestionScorer) -> None:
        self.scorer, self._space = scorer, space
        self.root = Branch(space.root, None, scorer.value)
        self.finished: list[Branch] = []

    def expand(self, branch: Branch) -> StepScores:
        """List and score a branch's legal steps, once.

        Args:
            branch: An unfinished branch. Only the root can have no legal step.

        Returns:
            The log π and the value of each legal step, [steps] each.
        """
        if branch.scores is None:
            branch.scores = self.scorer.score_steps(branch.state, self.legal_steps(branch))
        return branch.scores

    def legal_steps(self, branch: Branch) -> Sequence[LegalStep]:
        """List an unfinished branch's legal steps, once, without scoring them."""
        if not branch.legal_steps:
            branch.legal_steps = self._space.legal_steps(branch.state)
        return branch.legal_steps

    def expand_all(self, branches: Sequence[Branch]) -> None:
        """Expand some branches in one batch, if the scorer can. Otherwise do nothing.

        Args:
            branches: Unfinished ones below the root. Those already expanded are skipped.
        """
        waiting = [branch for branch in branches if branch.scores is None]
        if len(waiting) > 1 and (score_batch := getattr(self.scorer, "score_steps_batch", None)):
            scored = score_batch([x.state for x in waiting], list(map(self.legal_steps, waiting)))
            for branch, scores in zip(waiting, scored, strict=True):
                branch.scores = scores

    def prefetch(
        self, branches: Sequence[Branch] = (), choices: Iterable[tuple[Branch, int]] = ()
    ) -> None:
        """Pass hints to a space that takes them. They change no result.

        Args:
            branches: They are about to be expanded.
            choices: Each is about to be taken from its branch.
        """
        if hint := getattr(self._space, "prefetch", None):
            steps = ((branch.state, branch.legal_steps[choice].step) for branch, choice in choices)
            hint([branch.state for branch in branches if branch.scores is None], steps)

    def child(self, branch: Branch, choice: int) -> Branch:
        """Return the branch that a legal step leads to, running the step the first time.

        Args:
            branch: It is expanded if need be.
            choice: A position among its legal steps.
        """
        if choice not in branch.children:
            log_probs, values = self.expand(branch)
            log_prob = float(log_probs[choice])
            state = self._space.advance(branch.state, branch.legal_steps[choice], choice)
            child = Branch(state, branch, float(values[choice]), branch.log_prob + log_prob)
            child.clipped_log_prob = branch.clipped_log_prob + max(log_prob, LEAST_LOG_PROB)
            branch.children[choice] = child
            if state.finished:
                self.finished.append(child)
        return branch.children[choice]

    def clear(self) -> None:
        """Drop every branch below the root.

        Parents and children refer to each other, so otherwise only the cycle collector frees them.
        """
        waiting, self.finished = [self.root], []
        while waiting:
            children = waiting.pop().children
            waiting += children.values()
            children.clear()

    def walk(self, plan: Plan, branch: Branch | None = None) -> Branch | None:
        """Take a known plan's steps, and return its branch; None if a step is not legal.

        Args:
            plan: Its exclusions are replaced by those of the space's exclusion mode.
            branch: Where the steps begin; the root by default.
        """
        branch = branch or self.root
        for step in plan:
            self.expand(branch)
            choice = self._space.position(branch.legal_steps, step)
            if choice is None:
                return None
            branch = self.child(branch, choice)
        return branch


def with_ancestors(branches: Sequence[Branch]) -> Iterator[Branch]:
    """Return the branches and all above them, once each, parents first.

    Args:
        branches: Of one tree.
    """
    return iter({step: None for branch in branches for step in branch.path()})
