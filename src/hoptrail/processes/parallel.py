"""Do work in forked processes: independent jobs side by side, or one stage of a pipeline."""

from __future__ import annotations

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from hoptrail.errors import HoptrailError
from hoptrail.processes.forking import ChildProcess, prepare_worker

T = TypeVar("T")
R = TypeVar("R")
Stage = Callable[[Iterable[bytes]], Iterable[bytes]]

_OUTPUTS_AHEAD = 8  # so that a stage works on while its reader is busy

_job: Callable[[int], Any]  # set in each worker of `fork_map`


def fork_map(work: Callable[[T], R], jobs: Sequence[T], workers: int) -> Iterator[R]:
    """Map a function over jobs in a pool of forked workers, which die with this process.

    Args:
        work: Its errors are raised here. Only its results are pickled.
        jobs: The workers inherit them.
        workers: How many processes to fork.

    Yields:
        The results, in the jobs' order. Only a few are computed ahead of the reader.

    Raises:
        HoptrailError: A worker died.
    """
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lambda n: work(jobs[n]),))
    try:
        yield from _in_order((pool.submit(_run_job, n) for n in range(len(jobs))), 4 * workers)
    except BrokenProcessPool as error:
        raise _died("a search process") from error
    finally:
        pool.shutdown(cancel_futures=True)


def fork_stage(stage: Stage, chunks: Iterable[bytes], name: str) -> Generator[bytes]:
    """Run a stage of a pipeline in a forked child, or here if the system can make no process.

    Args:
        stage: Turns one stream into another. Its errors are raised here.
        chunks: Its input, which a thread of this process reads. An error from that comes first.
        name: What an error message calls the child.

    Yields:
        The stage's output.

    Raises:
        HoptrailError: The child died.
    """
    try:
        child = ChildProcess(partial(_run_stage, stage))
    except OSError:
        yield from stage(chunks)
        return
    with closing(child), ThreadPoolExecutor(1) as thread:
        try:
            feeding = thread.submit(_feed, chunks, child.connection)
            while isinstance(reply := child.connection.recv(), bytes):
                yield reply
        except (EOFError, OSError):
            reply = _died(name)
        finally:
            child.process.kill()  # which frees a thread that is waiting to send
    feeding.result()
    if reply is not None:
        raise reply


def _died(name: str) -> HoptrailError:
    return HoptrailError(
        f"{name} died, most likely for lack of memory.\n"
        "Set HOPTRAIL_WORKERS=1 to work in a single process."
    )


def _in_order(futures: Iterable[Future[R]], ahead: int) -> Iterator[R]:
    """Yield the futures' results, and take at most `ahead` more futures meanwhile."""
    waiting: deque[Future[R]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


def _start_worker(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    prepare_worker()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_job(number: int) -> Any:
    return _job(number)


def _feed(chunks: Iterable[bytes], connection: Connection) -> None:
    """Send the chunks, and then an empty one, also if they end in an error."""
    try:
        with suppress(ConnectionError):  # the stage stops at an error
            for chunk in filter(None, chunks):
                connection.send_bytes(chunk)
    finally:
        with suppress(ConnectionError):
            connection.send_bytes(b"")


def _run_stage(stage: Stage, connection: Connection) -> None:
    """Send each piece of the stage's output, and then None or its error."""
    with ThreadPoolExecutor(1) as thread:
        try:
            outputs = stage(iter(connection.recv_bytes, b""))
            sending = (thread.submit(connection.send, output) for output in outputs)
            deque(_in_order(sending, _OUTPUTS_AHEAD), maxlen=0)
            thread.submit(connection.send, None)
        except Exception as error:
            thread.submit(connection.send, error)
