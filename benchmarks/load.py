"""Reproduce the load figures of docs/serving.md: `serve` beside `ask --questions`, in one run.

    python benchmarks/load.py GRAPH MODEL QUESTIONS... [--count 10000] [--clients 16]

Both get the same questions, drawn without repeats where the files hold enough. The command's
answers are the right ones for the server. Neither rate includes loading the model. Linux only; the
clients run on the same cores as the server. The exit status is 1 if any request went wrong.
"""

import argparse
import hashlib
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from hoptrail.questions.fields import question_to_json
from hoptrail.questions.files import read_questions

COMMAND = [sys.executable, "-m", "hoptrail"]
HEALTH_SECONDS, MEMORY_POINTS = 0.25, 10


def draw(files, count):
    records = [question_to_json(question) for file in files for question in read_questions(file)]
    random.Random(0).shuffle(records)
    return [
        {"id": str(number), "question": record["question"], "topics": record.get("topics", [])}
        for number, record in enumerate((records * (count // len(records) + 1))[:count])
    ]


def digest(text):
    return hashlib.sha256(json.dumps(json.loads(text), sort_keys=True).encode()).digest()


def cpu_seconds(process):
    """Of a process and of all that descend from it."""
    times = (p.cpu_times() for p in (process, *process.children(recursive=True)))
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)


def memory_mb(process):
    """Proportional set size, so that pages which the workers share count once."""
    family = (process, *process.children(recursive=True))
    return round(sum(p.memory_full_info().pss for p in family) / 2**20)


def run_command(options, records, folder):
    """Its answers' digests and its rate, from the first line that it prints to the last."""
    file = folder / "questions.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    arguments = ["ask", options.graph, "--questions", file, "--model", options.model, "--json"]
    lines, times, spent = [], [], []
    with psutil.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            lines.append(line)
            times.append(time.monotonic())
            if len(lines) in (1, len(records)):
                with suppress(psutil.NoSuchProcess):
                    spent.append(cpu_seconds(process))
    if len(lines) != len(records):
        sys.exit("ask --questions failed")
    figures = {"per_second": round((len(lines) - 1) / (times[-1] - times[0]), 1)}
    if len(spent) == 2:
        figures["cpu_ms_each"] = round(1000 * (spent[1] - spent[0]) / len(lines), 2)
    return list(map(digest, lines)), figures


@contextmanager
def server(options, folder):
    log = folder / "server.log"
    arguments = ["serve", options.graph, "--model", options.model, "--port", "0"]
    with log.open("w") as errors:
        environment = os.environ | {"HOPTRAIL_TOKEN": ""}
        process = psutil.Popen([*COMMAND, *arguments], stderr=errors, env=environment)
    try:
        while not (found := re.search(r"Serving at http://(\S+)\n", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield process, found[1]
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait()


def request(connection, path, record=None):
    """The status, or 0 for none; the body; and the seconds that it took."""
    began, body = time.monotonic(), record and json.dumps(record).encode()
    try:
        connection.request(
            "POST" if body else "GET", path, body, {"Content-Type": "application/json"}
        )
        reply = connection.getresponse()
        return reply.status, reply.read(), time.monotonic() - began
    except (OSError, http.client.HTTPException):
        connection.close()
        return 0, b"", time.monotonic() - began


def run_server(options, records, expected, folder):
    replies, health, memory = [None] * len(records), [], {}
    waiting, done = iter(range(len(records))), threading.Event()
    step = max(len(records) // MEMORY_POINTS, 1)

    def client(_):
        with closing(http.client.HTTPConnection(address, timeout=120)) as connection:
            for number in waiting:
                replies[number] = request(connection, "/v1/ask", records[number])
                if (number + 1) % step == 0:
                    memory[number + 1] = memory_mb(process)

    def monitor():
        while not done.wait(HEALTH_SECONDS):
            with closing(http.client.HTTPConnection(address, timeout=10)) as connection:
                health.append(request(connection, "/healthz"))

    with server(options, folder) as (process, address):
        with closing(http.client.HTTPConnection(address)) as connection:
            health.append(request(connection, "/healthz"))
        with ThreadPoolExecutor(options.clients + 1) as threads:
            threads.submit(monitor)
            began, before, own = time.monotonic(), cpu_seconds(process), time.process_time()
            try:
                list(threads.map(client, range(options.clients)))
            finally:
                done.set()
            seconds, own = time.monotonic() - began, time.process_time() - own
        spent = cpu_seconds(process) - before

    waits = [1000 * reply[2] for reply in replies]
    pairs = zip(replies, expected, strict=True)
    return {
        "per_second": round(len(records) / seconds, 1),
        "cpu_ms_each": round(1000 * spent / len(records), 2),
        "clients_cpu_ms_each": round(1000 * own / len(records), 2),
        "errors": sum(status != 200 for status, *_ in replies),
        "wrong": sum(status == 200 and digest(body) != right for (status, body, _), right in pairs),
        "wait_ms": {f"p{p}": round(np.percentile(waits, p)) for p in (50, 99, 100)},
        "health_checks": len(health),
        "health_failures": sum(status != 200 for status, *_ in health),
        "slowest_health_ms": round(1000 * max(reply[2] for reply in health)),
        "memory_mb": dict(sorted(memory.items())),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graph")
    parser.add_argument("model")
    parser.add_argument("questions", nargs="+")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    records = draw(options.questions, options.count)
    with tempfile.TemporaryDirectory() as folder:
        expected, command = run_command(options, records, Path(folder))
        served = run_server(options, records, expected, Path(folder))
    figures = {
        "questions": len(records),
        "clients": options.clients,
        "cores": len(os.sched_getaffinity(0)),
        "ask": command,
        "serve": served,
        "ratio": round(served["per_second"] / command["per_second"], 2),
    }
    print(json.dumps(figures, indent=1))
    sys.exit(bool(served["errors"] or served["wrong"] or served["health_failures"]))


if __name__ == "__main__":
    main()
