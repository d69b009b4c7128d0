"""The processes that run one training together, each with its own copy of the graph and model.

All run the same code on the same data. They part only inside `share` and `lead`, and both give
every process the same result. So whatever depends on a clock, a teacher or the disk belongs there.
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
    """One process alone. `training.cluster` extends it to several.

    Attributes:
        neighbours: How many of the processes share this machine.
    """

    size, rank, local_size = 1, 0, 1

    def gather(self, item: T) -> list[T]:
        """Each process's item, in order of rank."""
        return [item]

    def add_gradients(self, weights: Sequence[Any], numbers: Sequence[float]) -> Sequence[float]:
        """Sum the weights' gradients over the processes, in place; and some numbers with them."""
        return numbers

    def share(self, run: Callable[[Sequence[T]], Iterable[R]], jobs: Sequence[T]) -> list[R]:
        """`run(jobs)`, of which each process does its part."""
        with use_process_group(self._apart()):
            parts = self.gather(list(run(jobs[self.rank :: self.size])))
        return [parts[n % self.size][n // self.size] for n in range(len(jobs))]

    def run_on_main(self, work: Callable[[], R]) -> R:
        """Only the first process does the work. All get its result, or its error."""
        if self.size == 1:
            return work()
        result = error = None
        try:
            with use_process_group(self._apart()):
                result = None if self.rank else work()
        except HoptrailError as raised:
            error = raised
        result, error = self.gather((result, error))[0]
        if error is not None:
            raise error
        return cast("R", result)

    def _apart(self) -> ProcessGroup:
        alone = ProcessGroup()
        alone.local_size = self.local_size
        return alone


_ALONE = ProcessGroup()
_current = ContextVar("team", default=_ALONE)


def process_group() -> ProcessGroup:
    """The one that this thread works in."""
    return _current.get()


@contextmanager
def use_process_group(joined: ProcessGroup) -> Iterator[None]:
    """Make a team the current one."""
    token = _current.set(joined)
    try:
        yield
    finally:
        _current.reset(token)
