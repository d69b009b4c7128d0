"""Spread independent jobs over the cores.

Workers are forked, so they share the graph and the model with no copying. Where forking is not
safe (off Linux, or once CUDA is in use), the jobs run in this process.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from hoptrail.errors import HoptrailError
from hoptrail.processes.cores import usable_cores
from hoptrail.processes.group import process_group

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_JOBS = 3

_job: Callable[[int], Any]


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Consecutive slices."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def batches_by_length(texts: Sequence[str], size: int, seed: int | str) -> list[Sequence[int]]:
    """Jobs of positions. Texts of like length go together, so that they are encoded together.

    The jobs are shuffled, so that work which is cut short still sees all lengths.
    """
    jobs = batches(sorted(range(len(texts)), key=lambda i: len(texts[i])), size)
    random.Random(seed).shuffle(jobs)
    return jobs


def parallel_map(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """`map(work, jobs)`, in order. Only the results travel between processes."""
    if process_group().size > 1:
        yield from process_group().share(lambda own: parallel_map(work, own), jobs)
        return
    workers = min(_cores(), len(jobs))
    if workers < 2 or len(jobs) < _FEWEST_JOBS:
        with threadpool_limits(1, user_api="blas"):
            yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("fork"),
        initializer=_begin,
        initargs=(lambda number: work(jobs[number]), os.getpid()),
    )
    try:
        yield from _in_order((pool.submit(_run, n) for n in range(len(jobs))), 4 * workers)
    except BrokenProcessPool as error:
        raise HoptrailError(
            "a search process died, most likely for lack of memory.\n"
            "Set HOPTRAIL_WORKERS=1 to search in a single process."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _in_order(futures: Iterable[Future[R]], ahead: int) -> Iterator[R]:
    waiting: deque[Future[R]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _cores() -> int:
    torch = sys.modules.get("torch")
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 1
    if torch is not None and torch.cuda.is_initialized():
        return 1
    return usable_cores(process_group().local_size)


def _begin(job: Callable[[int], Any], parent: int) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    threadpool_limits(1)
    gc.freeze()  # or every full collection walks, and so copies, all that the parent holds
    gc.set_threshold(50_000, 5, 5)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(number: int) -> Any:
    return _job(number)
