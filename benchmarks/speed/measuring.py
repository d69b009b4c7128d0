"""What the rows share: their inputs, the clock, and the form of a figure."""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

HOPTRAIL = (sys.executable, "-m", "hoptrail")
SOURCES = {"freebase": "freebase/graph.ttl.gz", "metaqa": "metaqa/kb.txt"}


@dataclass
class Figure:
    """A percentile of our samples, against the median of the baseline's."""

    measure: str
    unit: str
    ours: list
    baseline: str
    theirs: list
    percentile: int = 50

    def __str__(self):
        ours, theirs = np.percentile(self.ours, self.percentile), np.median(self.theirs)
        faster = f", or {_number(theirs / ours)} times less" if theirs > 2 * ours else ""
        return (
            f"{self.measure}: {_number(ours / theirs)}×{faster}\n"
            f"  {self._side(ours, self.ours)}  hoptrail\n"
            f"  {self._side(theirs, self.theirs)}  {self.baseline}"
        )

    def _side(self, value, samples):
        spread, ends = ("quartiles", (25, 75)) if len(samples) > 10 else ("range", (0, 100))
        low, high = map(_number, np.percentile(samples, ends))
        return f"{_number(value):>6} {self.unit} ({spread} {low} to {high}, of {len(samples)})"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


@dataclass
class Bench:
    data: Path
    work: Path
    rounds: int
    questions: int
    clock: str
    config: Path | None

    def source(self, name):
        return self.data / SOURCES[name]

    def graph(self, name):
        out = self.work / f"{name}-graph"
        if not out.exists():
            self.process(*HOPTRAIL, "import", self.source(name), "--out", out)
        return out

    def model(self, row):
        if not (path := self.work / f"{row}-model").exists():
            command = f"python benchmarks/accuracy.py {self.data} {self.work} {row}"
            sys.exit(f"{path} does not exist. Train it with: {command}")
        return path

    def webqsp(self, split):
        """A seeded sample of a split's records."""
        lines = (self.data / f"freebase/webqsp/{split}.jsonl").read_bytes().splitlines()
        return self.sample(list(map(json.loads, lines)))

    def sample(self, items):
        return random.Random(0).sample(items, min(self.questions, len(items)))

    def milliseconds(self, call, *arguments, **keywords):
        now = time.process_time if self.clock == "cpu" else time.perf_counter
        began = now()
        call(*arguments, **keywords)
        return 1000 * (now() - began)

    def process(self, *command):
        """Run a command to its end. Its peak counts this process's, so keep this one small."""
        began = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as child:
            _, status, used = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, child.args)
        seconds = {"cpu": used.ru_utime + used.ru_stime, "wall": time.perf_counter() - began}
        unit = 1 if sys.platform == "darwin" else 1024
        return Usage(seconds[self.clock], used.ru_maxrss * unit / 1e6, seconds["cpu"])

    def in_turn(self, *commands):
        """Each command's usage in each round."""
        rounds = [[self.process(*command) for command in commands] for _ in range(self.rounds)]
        return list(zip(*rounds, strict=True))


def new_process():
    """A pool of one process, which shares nothing with this one."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def apart(call, *arguments):
    """Call a function in a new process."""
    with new_process() as pool:
        return pool.submit(call, *arguments).result()


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
