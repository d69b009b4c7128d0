"""A real `hoptrail serve` on a free port of loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil

COMMAND = [sys.executable, "-m", "hoptrail"]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Served:
    def __init__(self, process, log, token):
        self.process, self.log = process, log
        self.url = until(self._url)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self.get, self.post = self.client.get, self.client.post

    def _url(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Serving at (\S+)\n", self.log.read_text())
        return found and found[1]

    def ask(self, question, **fields):
        return self.post("/v1/ask", json={"question": question, **fields})

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def workers(self):
        return [p for p in self.descendants() if p.ppid() != self.process.pid and alive(p)]


@contextmanager
def serving(folder, *arguments, token=""):
    log = folder / "server.log"
    with log.open("w") as errors:
        process = subprocess.Popen(
            [*COMMAND, "serve", *map(str, arguments), "--port", "0"],
            stderr=errors,
            env=os.environ | {"HOPTRAIL_TOKEN": token},
            start_new_session=True,
        )
    try:
        served = Served(process, log, token)
        with served.client:
            yield served
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
