"""Hand jobs to workers, with a time limit for each job and a bounded queue."""

from __future__ import annotations

import asyncio
import json
import logging
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

from hoptrail.errors import InputError
from hoptrail.processes.forking import ForkServer, can_fork, usable_cores
from hoptrail.processes.time_limit import run_or_die

SECONDS, QUEUE = 30.0, 64

# From a job's name and arguments to an HTTP status and a text: JSON with 200, or else a message.
Work = Callable[[str, dict[str, Any]], tuple[int, bytes]]

_REPLY_HEAD = struct.Struct("!HQ")  # the status, and the length of the text that follows
_LONGEST_LIMIT = 86_400
_BUSY = "The server is busy. Try again in a moment."

_log = logging.getLogger("hoptrail")
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class RequestError(Exception):
    """A request that was not served: an HTTP status, and a message that any client may see."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail


def check_limits(workers: int | None, seconds: float, queue: int) -> None:
    """Refuse limits under which nothing could be served."""
    if not 0 < seconds <= _LONGEST_LIMIT:
        raise InputError(
            f"a time limit of {seconds:g} seconds cannot be used.\n"
            f"Give one above 0, and at most {_LONGEST_LIMIT:,}."
        )
    if (workers is not None and workers < 1) or queue < 0:
        raise InputError(
            "a server needs at least one worker, and a queue of 0 or more.\nGive larger numbers."
        )


class Pool:
    """Workers behind one event loop. Make it before that loop, and close it afterwards.

    Where forking is not safe there is one worker, a thread. A job that is over its time is then
    refused all the same, but runs on.

    Attributes:
        requests: How many are being served or are waiting.
        lost: How many workers were stopped at the time limit ("time_limit") or "died".
    """

    def __init__(self, work: Work, workers: int | None, seconds: float, queue: int) -> None:
        self._work, self.seconds = work, seconds
        limited = partial(_serve_jobs, lambda *job: run_or_die(seconds, lambda: work(*job)))
        self._fork_server = ForkServer(limited) if can_fork() else None
        self.workers = (workers or usable_cores()) if self._fork_server else 1
        self.requests, self.lost, self.healthy = 0, Counter[str](), True
        self._capacity = self.workers + queue
        self._free = asyncio.Semaphore(self.workers)  # first come, first served
        self._idle: list[_Streams] = []
        self._running: set[asyncio.Task[tuple[int, bytes]]] = set()

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Hold a place for one request, however many jobs it has. With none left, raise a 503."""
        if self.requests >= self._capacity:
            raise RequestError(503, _BUSY)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def call(self, job: str, **arguments: Any) -> bytes:
        """Admit a request of one job, run it, and return its JSON. Raises `RequestError`."""
        with self.admitted():
            return await self.run(job, wait=self.seconds, **arguments)

    async def run(self, job: str, wait: float | None = None, **arguments: Any) -> bytes:
        """Run one job of an admitted request, and return its JSON.

        Args:
            job: Its name.
            wait: The most seconds to wait for a free worker; by default, no limit.
            **arguments: The job's keywords.

        Raises:
            RequestError: No worker was free in time, or the job failed.
        """
        try:
            async with asyncio.timeout(wait):
                await self._free.acquire()
        except TimeoutError:
            raise RequestError(503, _BUSY) from None
        # The exchange is a task of its own, so a cancelled caller leaves no half-read reply.
        task = asyncio.create_task(self._exchange(json.dumps([job, arguments]).encode() + b"\n"))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await asyncio.wait([task], timeout=self.seconds)
        status, text = task.result() if task.done() else self._timeout_reply()
        if status != 200:
            raise RequestError(status, text.decode())
        return text

    @asynccontextmanager
    async def lifespan(self, _app: object = None) -> AsyncIterator[None]:
        """Stop the idle workers when the application stops, while its event loop still runs."""
        try:
            yield
        finally:
            while self._idle:
                self._idle.pop()[1].close()

    def close(self) -> None:
        """Stop the fork server."""
        if self._fork_server:
            self._fork_server.close()

    async def _exchange(self, line: bytes) -> tuple[int, bytes]:
        began = time.monotonic()
        try:
            while self._idle:  # the one that was used last has the warmest caches
                try:
                    return await self._send_job(self._idle.pop(), line)
                except ConnectionError:  # it died before it had read the job
                    self.lost["died"] += 1
            return await self._send_job(await self._start_worker(), line)
        except OSError as error:
            _log.error("No worker could be started: %s.", error)
            return 503, b"No worker could be started. See the server's log."
        except asyncio.IncompleteReadError:
            if time.monotonic() - began >= self.seconds:
                self.lost["time_limit"] += 1
                return self._timeout_reply()
            self.lost["died"] += 1
            _log.warning("A worker died, most likely for lack of memory. Another takes its place.")
            return 500, b"The worker died, most likely for lack of memory. Try again."
        finally:
            self._free.release()

    async def _send_job(self, worker: _Streams, line: bytes) -> tuple[int, bytes]:
        reader, writer = worker
        try:
            writer.write(line)
            await writer.drain()
            status, length = _REPLY_HEAD.unpack(await reader.readexactly(_REPLY_HEAD.size))
            text = await reader.readexactly(length)
        except BaseException:
            writer.close()
            raise
        self._idle.append(worker)
        return status, text

    async def _start_worker(self) -> _Streams:
        ours, theirs = socket.socketpair()
        if self._fork_server is None:
            threading.Thread(target=_serve_jobs, args=(self._work, theirs), daemon=True).start()
        else:
            try:
                self._fork_server.start_worker(theirs)
            except OSError as error:
                self.healthy = self.healthy and not isinstance(error, ConnectionError)
                ours.close()
                raise
        return await asyncio.open_connection(sock=ours)

    def _timeout_reply(self) -> tuple[int, bytes]:
        return 504, (
            f"The question took longer than the time limit of {self.seconds:g} s. "
            "Ask a narrower one, or start the server with more --seconds."
        ).encode()


def _serve_jobs(work: Work, channel: socket.socket) -> None:
    """Reply to the job on each line, until the channel closes."""
    with suppress(ConnectionError), channel, channel.makefile("rb") as lines:
        while (line := lines.readline()).endswith(b"\n"):
            status, text = work(*json.loads(line))
            channel.sendall(_REPLY_HEAD.pack(status, len(text)) + text)
