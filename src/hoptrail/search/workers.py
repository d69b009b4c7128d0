"""Divide work into jobs, and run them on all cores and in all processes of a training run."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from threadpoolctl import threadpool_limits

from hoptrail.processes.forking import can_fork, usable_cores
from hoptrail.processes.group import process_group
from hoptrail.processes.parallel import fork_map

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_JOBS = 3


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Cut a sequence into consecutive slices.

    Args:
        items: Their order is kept.
        size: The length of every slice but the last.

    Returns:
        The slices, none of which is empty.
    """
    return [items[start : start + size] for start in range(0, len(items), size)]


def batches_by_length(texts: Sequence[str], size: int, seed: int | str) -> list[Sequence[int]]:
    """Group texts of similar length into jobs, so that they are encoded with little padding.

    Args:
        texts: Only their lengths are used.
        size: The most texts in a job.
        seed: For shuffling the jobs, so that work which is cut short still sees all lengths.

    Returns:
        Each job's positions in `texts`.
    """
    jobs = batches(sorted(range(len(texts)), key=lambda i: len(texts[i])), size)
    random.Random(seed).shuffle(jobs)
    return jobs


def parallel_map(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """Map a function over jobs, in forked workers where that is safe and worthwhile.

    In a process group, every process must call this with the same jobs, and gets all results.

    Args:
        work: May be a closure. Its results must be picklable, and what it changes is lost in a
            worker.
        jobs: Independent of each other.

    Yields:
        The results, in the jobs' order.

    Raises:
        HoptrailError: A worker died.
    """
    if process_group().size > 1:
        yield from process_group().share(lambda own: parallel_map(work, own), jobs)
        return
    workers = min(usable_cores(process_group().local_size), len(jobs))
    if workers < 2 or len(jobs) < _FEWEST_JOBS or not can_fork():
        with threadpool_limits(1, user_api="blas"):
            yield from map(work, jobs)
    else:
        yield from fork_map(work, jobs, workers)
