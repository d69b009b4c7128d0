"""The processes that run one training together, each with its own copy of the graph and model.

All run the same code on the same data. They differ only inside `share` and `run_on_main`, and both
give every process the same result. So whatever depends on a clock, a teacher or the disk goes
there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from hoptrail.errors import HoptrailError

T = TypeVar("T")
R = TypeVar("R")


class ProcessGroup:
    """A group of one process. `training.run.distributed` extends it to several.

    Attributes:
        size: How many processes there are.
        rank: This one's number among them; 0 is the main process.
        local_size: How many of them share this machine.
    """

    size, rank = 1, 0

    def __init__(self, local_size: int = 1) -> None:
        self.local_size = local_size

    def gather(self, item: T) -> list[T]:
        """Return each process's item, in order of rank.

        Args:
            item: This process's. It must be picklable.
        """
        return [item]

    def add_gradients(self, weights: Sequence[Any], numbers: Sequence[float]) -> Sequence[float]:
        """Sum the weights' gradients over the processes, in place, and return the numbers' sums.

        Args:
            weights: The same torch parameters in every process, in one order.
            numbers: Summed in the same exchange, such as a loss.
        """
        return numbers

    def share(self, run: Callable[[Sequence[T]], Iterable[R]], jobs: Sequence[T]) -> list[R]:
        """Return `run(jobs)`, dealing the jobs out to the group.

        Args:
            run: Gives one result for each job that it is handed. It runs as a group of one.
            jobs: The same in every process.
        """
        with use_process_group(ProcessGroup(self.local_size)):
            parts = self.gather(list(run(jobs[self.rank :: self.size])))
        return [parts[n % self.size][n // self.size] for n in range(len(jobs))]

    def run_on_main(self, work: Callable[[], R]) -> R:
        """Do some work in the main process alone, and return its result in all.

        Args:
            work: It runs as a group of one.

        Raises:
            HoptrailError: The work raised it. Every process then does.
        """
        if self.size == 1:
            return work()
        result = error = None
        try:
            with use_process_group(ProcessGroup(self.local_size)):
                result = None if self.rank else work()
        except HoptrailError as raised:
            error = raised
        result, error = self.gather((result, error))[0]
        if error is not None:
            raise error
        return cast("R", result)


_ALONE = ProcessGroup()
_current = ContextVar("process_group", default=_ALONE)


def process_group() -> ProcessGroup:
    """Return the group that this thread works in: by default, its own process alone."""
    return _current.get()


@contextmanager
def use_process_group(joined: ProcessGroup) -> Iterator[None]:
    """Make a group the current one within a block.

    Args:
        joined: What `process_group` returns until the block ends.
    """
    token = _current.set(joined)
    try:
        yield
    finally:
        _current.reset(token)
