"""Put a time limit on work that cannot be interrupted, as a query in Oxigraph cannot."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def run_with_time_limit(seconds: float | None, work: Callable[[], Any]) -> Any:
    """What `work` returns, which must be JSON. On Linux it runs in a fork, which a timer ends.

    Raises:
        TimeoutError: The time ran out.
        RuntimeError: The work failed, or its process was killed.
    """
    if seconds is None or sys.platform != "linux":
        return work()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as replies:
        with os.fdopen(writing, "wb") as reply:
            if not (child := os.fork()):
                try:
                    # The child keeps its own time, so it also ends if this process is killed.
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                    reply.write(_outcome(work))
                    reply.flush()
                finally:
                    os._exit(0)
        try:
            content = replies.read()
        except BaseException:
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
            raise
        finally:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        raise TimeoutError(f"it did not end within {seconds:g} s")
    if status or not content:
        raise RuntimeError("its process died, most likely for lack of memory")
    failure, result = json.loads(content)
    if failure:
        raise RuntimeError(failure)
    return result


def _outcome(work: Callable[[], Any]) -> bytes:
    try:
        return json.dumps([None, work()]).encode()
    except Exception as error:
        return json.dumps([str(error) or type(error).__name__, None]).encode()
