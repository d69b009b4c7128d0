"""A run's clock and its stages. What a stage finishes is saved, and is not done again."""

import logging
import time
from collections.abc import Callable

from hoptrail.processes.group import process_group
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.progress import Progress
from hoptrail.training.run.checkpoint import Checkpoint, RunState

LAST_RATE = 0.1  # of the learning rates

_SAVING_SECONDS = 4.0

_log = logging.getLogger("hoptrail")


class StageRunner:
    """Runs stages in shares of the time limit, from wherever an interrupted run had got to.

    Args:
        checkpoint: Its state, if it has one, is taken up, with the time already spent.
        questions: Brought up to date from that state in place, and saved with it.
        began: When this process's share of the run began, on the monotonic clock.

    Attributes:
        deadline: Of the stage in progress.
        end: Of the last stage.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        questions: list[TrainingQuestion],
        began: float,
        minutes: float,
        on_progress: Callable[[Progress], None],
    ) -> None:
        group = process_group()
        saved, questions[:] = group.run_on_main(lambda: (checkpoint.load(questions), questions))
        if saved:
            _log.info("resuming an interrupted run, %.0f s in", saved.seconds)
        self.state = saved or RunState()
        self._checkpoint, self._questions, self._minutes = checkpoint, questions, minutes
        self._on_progress = None if group.rank else on_progress
        self._began = self._stage_began = began - self.state.seconds
        self._limit = self._began + 60 * minutes - min(_SAVING_SECONDS, 6 * minutes)
        self.deadline = self.end = self._limit

    def reserve(self, seconds: float) -> None:
        """Keep some time from the stages, for what follows them."""
        self.deadline = self.end = self._limit - seconds

    @property
    def seconds(self) -> float:
        """The time since the run began, less that for which it was interrupted."""
        return time.monotonic() - self._began

    def left(self) -> float:
        """Return the seconds that the stage in progress has left."""
        return max(self.deadline - time.monotonic(), 0.0)

    def rate_factor(self, seconds_left: float) -> float:
        """Return a scale for the learning rates: 1 for half the run's time, and then ever less."""
        factor = min(LAST_RATE + 2 * seconds_left / (60 * self._minutes), 1.0)
        return process_group().run_on_main(lambda: factor)

    def remaining(self) -> float:
        """Return the seconds that all stages have left."""
        return max(self.end - time.monotonic(), 0.0)

    def run(self, name: str, share: float, work: Callable[[], object]) -> None:
        """Do a stage, unless it is done, in a share of the time that is left when it begins."""
        if name in self.state.stages:
            return
        self._stage_began = time.monotonic() - self.state.stage_seconds
        self.deadline = self._stage_began + share * max(self.end - self._stage_began, 0.0)
        work()
        self.state.stages[name] = time.monotonic() - self._stage_began
        _log.info("%s took %.0f s", name, self.state.stages[name])
        self._stage_began = time.monotonic()
        self.state.stage_seconds = 0.0
        if share < 1 and self.state.weights:
            self.save()

    def save(self) -> None:
        """Save the state as it stands."""
        self.state.seconds = self.seconds
        self.state.stage_seconds = time.monotonic() - self._stage_began
        process_group().run_on_main(lambda: self._checkpoint.save(self.state, self._questions))

    def finish(self) -> None:
        """Delete the saved state, as there is nothing left to resume."""
        process_group().run_on_main(self._checkpoint.remove)

    def report(self, stage: str, done: int, total: int) -> None:
        """Report progress to the caller."""
        if self._on_progress:
            left = max(self._limit - time.monotonic(), 0.0)
            self._on_progress(Progress(stage, done, total, left))
