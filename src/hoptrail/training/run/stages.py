"""A run's clock and its stages. What a stage finishes is saved, and is not done again."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence

from hoptrail.processes.group import process_group
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.progress import Progress
from hoptrail.training.run.checkpoint import Checkpoint, RunState

_SAVING_SECONDS = 4.0

_log = logging.getLogger("hoptrail")


class StageRunner:
    """Takes up the checkpoint's state, if it has one, and with it the time already spent.

    Args:
        began: When this process's share of the run began, on the monotonic clock.

    Attributes:
        deadline: Of the stage in progress.
        end: Of the last stage.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        lessons: list[TrainingQuestion],
        began: float,
        minutes: float,
        on_progress: Callable[[Progress], None],
    ) -> None:
        saved, lessons[:] = process_group().run_on_main(lambda: (checkpoint.load(lessons), lessons))
        self.state, self.resumed = saved or RunState(), saved is not None
        self._lessons: Sequence[TrainingQuestion] = lessons
        self._checkpoint, self._on_progress = checkpoint, on_progress
        self._quiet = process_group().rank > 0
        self._began = self._stage_began = began - self.state.seconds
        self._limit = self._began + 60 * minutes - min(_SAVING_SECONDS, 6 * minutes)
        self.deadline = self.end = self._limit

    def reserve(self, seconds: float) -> None:
        """Keep some time from the stages, for what follows them."""
        self.deadline = self.end = self._limit - seconds

    @property
    def seconds(self) -> float:
        """Since the run began, less the time for which it was interrupted."""
        return time.monotonic() - self._began

    def left(self) -> float:
        """The seconds that the stage in progress has left."""
        return max(self.deadline - time.monotonic(), 0.0)

    def remaining(self) -> float:
        """The seconds that all stages have left."""
        return max(self.end - time.monotonic(), 0.0)

    def stage(self, name: str, share: float, work: Callable[[], object]) -> None:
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
        """Keep the state as it stands."""
        self.state.seconds = self.seconds
        self.state.stage_seconds = time.monotonic() - self._stage_began
        process_group().run_on_main(lambda: self._checkpoint.save(self.state, self._lessons))

    def tell(self, stage: str, done: int, total: int) -> None:
        """Report progress."""
        if not self._quiet:
            left = max(self._limit - time.monotonic(), 0.0)
            self._on_progress(Progress(stage, done, total, left))
