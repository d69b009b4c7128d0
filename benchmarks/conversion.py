"""How many gold queries become plans, and how many of those give the query's own results.

    python benchmarks/conversion.py DATA [--graph PATH] [--split train] [--sample N] [--failures]

DATA holds `freebase/` and `native/`. The oracle is Oxigraph, on each query's standardised text.
"""

import argparse
import collections
import gzip
import json
import multiprocessing
import random
import sys
import time
from pathlib import Path

from hoptrail.errors import InputError
from hoptrail.graph.terms import Node
from hoptrail.ingest.importing import open_graph
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import NotConvertible
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import run_query

ORACLE_SECONDS = 60

_graph = None


def _run(path, query):
    global _graph
    _graph = _graph or open_graph(path)
    found = run_query(_graph, query)
    return set(found) if isinstance(found, list) else found


class Oracle:
    """Runs queries in a process of its own, so that a very slow one can be abandoned."""

    def __init__(self, path):
        self._path, self._pool = path, None

    def run(self, query):
        self._pool = self._pool or multiprocessing.get_context("spawn").Pool(1)
        try:
            return self._pool.apply_async(_run, (self._path, query)).get(ORACLE_SECONDS)
        except multiprocessing.TimeoutError:
            self.close()
            raise

    def close(self):
        if self._pool:
            self._pool.terminate()
        self._pool = None


def plan_answers(graph, plan):
    result = execute(graph, plan)
    if result.members is None:
        return result.value
    return set(graph.members(result.members, result.members.size).items)


def measure(graph, records, oracle, show_failures):
    """Conversion for every record and, given an oracle, agreement for those with results."""
    counts, reasons, seconds = collections.Counter(), collections.Counter(), 0.0
    for record in records:
        query, plan, problem = record["sparql"], None, ""
        topics = [Node(topic["id"]) for topic in record.get("topics", ()) if "id" in topic]
        began = time.process_time()
        try:
            plan = from_sparql(graph, query, topics)
        except NotConvertible as error:
            problem = str(error)
            reasons[problem] += 1
        seconds += time.process_time() - began
        counts["converted"] += plan is not None
        try:
            expected = oracle.run(query) if oracle else set()
        except (InputError, multiprocessing.TimeoutError):
            expected = set()
            counts["oracle_failed"] += 1
        if expected != set():
            counts["with_results"] += 1
            if plan is not None:
                same = plan_answers(graph, plan) == expected
                counts["same_results" if same else "different_results"] += 1
                problem = "" if same else f"different results from {plan}"
        if problem and show_failures:
            print(f"{record.get('id') or record['ID']}: {problem}\n{query}", file=sys.stderr)
    report = {"queries": len(records), **counts}
    report["converted_percent"] = round(100 * counts["converted"] / len(records), 2)
    if counts["with_results"]:
        report["same_percent"] = round(100 * counts["same_results"] / counts["with_results"], 2)
    return report | {
        "conversion_cpu_seconds": round(seconds, 1),
        "reasons": dict(reasons.most_common()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--graph", type=Path, help="the Freebase graph, if already imported")
    parser.add_argument("--split", choices=["test", "train"], default="test")
    parser.add_argument("--sample", type=int, help="measure this many queries of each file")
    parser.add_argument("--failures", action="store_true", help="print them to standard error")
    options = parser.parse_args()

    path = options.graph or options.data / "freebase" / "graph.ttl.gz"
    graph, oracle, files = open_graph(path), Oracle(path), {}
    for name in ("webqsp", "cwq-slice"):
        with (options.data / "freebase" / name / f"{options.split}.jsonl").open("rb") as file:
            files[f"{name} {options.split}"] = [json.loads(line) for line in file], oracle
    if options.split == "test":  # its ids are not this graph's, so there are no results to compare
        with gzip.open(options.data / "native" / "ComplexWebQuestions_test.json.gz") as file:
            files["cwq native test"] = json.load(file), None
    report = {}
    for name, (records, judge) in files.items():
        if options.sample:
            records = random.Random(0).sample(records, min(options.sample, len(records)))
        report[name] = measure(graph, records, judge, options.failures)
    oracle.close()
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
