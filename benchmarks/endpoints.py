"""Reproduce the figures of docs/endpoints.md, on servers that this script starts on loopback.

    python benchmarks/endpoints.py DATA WORK ROW... [--questions N] [--servers NAME...]

DATA is as for accuracy.py, whose `metaqa-model` and `webqsp-model` must be in WORK. `virtuoso-t`,
`isql-vt` and `oxigraph` must be on PATH. The servers' data stays in WORK for later runs.
"""

import argparse
import json
import logging
import os
import random
import sys
import time
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from statistics import fmean, median, quantiles

from accuracy import HOPS, bracketed, lines, records

import hoptrail

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from endpoint.servers import Oxigraph, Virtuoso

ROWS = "metaqa", "training", "training_on_file", "webqsp"
SERVERS = {"virtuoso": lambda folder: Virtuoso(folder, rows=1_000_000), "oxigraph": Oxigraph}
TRAINING = {"rounds": 2, "minutes": 600}  # rounds end the run, so that speed plays no part


class Bench:
    def __init__(self, options):
        self.options, self.data, self.work = options, options.data, options.work

    def note(self, name, **figures):
        figures = {k: round(v, 2) if isinstance(v, float) else v for k, v in figures.items()}
        line = json.dumps({"row": name, **figures})
        with (self.work / "endpoints.jsonl").open("a") as results:
            print(line, file=results)
        print(line, flush=True)

    def server(self, name):
        return SERVERS[name](self.work / name)

    def behind(self, server, name, file):
        """A file's graph behind a server. It is loaded and surveyed the first time."""
        graph, loaded = f"urn:benchmark:{name}", server.folder / f"{name}.loaded"
        if not loaded.exists():
            server.load(file, graph)
            loaded.touch()
        began = time.monotonic()
        opened = hoptrail.open_graph(server.url_of(graph))
        queries, seconds = opened.connection.queries, time.monotonic() - began
        self.note(f"open {name}", server=server.program, queries=queries, seconds=seconds)
        return opened

    def sample(self, items):
        return random.Random(0).sample(items, min(self.options.questions, len(items)))

    def metaqa_file(self):
        source, export = self.data / "metaqa/kb.txt", self.work / "metaqa.nt"
        if not export.exists():
            hoptrail.export_graph(source, export)
        return hoptrail.open_graph(source), export

    def metaqa_questions(self, hop, split):
        for line in self.sample(lines(self.data / f"metaqa/{hop}/qa_{split}.txt")):
            topic, answers = bracketed(line)
            text = line.split("\t")[0].replace(f"[{topic}]", topic)
            yield {"question": text, "topics": [topic], "answers": answers}

    def ask(self, engine, graph, questions):
        """The answers, one at a time, and what they cost."""
        answers, queries, seconds = [], [], []
        connection = getattr(graph, "connection", None)
        deadline = time.monotonic() + 60 * self.options.minutes
        for question in takewhile(lambda _: time.monotonic() < deadline, questions):
            sent, began = connection.queries if connection else 0, time.monotonic()
            answer = engine.ask(question["question"], topics=question["topics"])
            answers.append(replace(answer, id=question.get("id", answer.id)))
            seconds.append(time.monotonic() - began)
            queries.append(connection.queries - sent if connection else 0)
        return answers, {
            "median_queries": median(queries),
            "mean_queries": fmean(queries),
            "queries_90th": quantiles(queries, n=10)[-1],
            "median_seconds": median(seconds),
            "mean_seconds": fmean(seconds),
        }

    def metaqa(self):
        (file, export), model = self.metaqa_file(), self.work / "metaqa-model"
        asked = {hop: list(self.metaqa_questions(hop, self.options.split)) for hop in HOPS}
        engine = hoptrail.Engine(file, model)
        expected = {hop: self.ask(engine, file, asked[hop]) for hop in HOPS}
        for hop in HOPS:
            self.note(f"metaqa {hop}", server=None, **expected[hop][1])
        for name in self.options.servers:
            with self.server(name) as server:
                graph = self.behind(server, "metaqa", export)
                engine = hoptrail.Engine(graph, model)
                for hop in HOPS:
                    answers, cost = self.ask(engine, graph, asked[hop])
                    same = agreement(answers, expected[hop][0])
                    self.note(f"metaqa {hop}", server=name, **same, **cost)

    def training(self):
        for name in self.options.servers:
            with self.server(name) as server:
                self.train(name, self.behind(server, "metaqa", self.metaqa_file()[1]))

    def training_on_file(self):
        self.train("file", self.metaqa_file()[0])

    def train(self, name, graph):
        """Every model is scored on the file, so that only their training differs."""
        pool = [question for hop in HOPS for question in self.metaqa_questions(hop, "dev")]
        tests = [question for hop in HOPS for question in self.metaqa_questions(hop, "test")]
        model, began = self.work / f"metaqa-{name}-model", time.process_time()
        config = {**TRAINING, "seed": self.options.seed}
        report = hoptrail.train(graph, self.sample(pool), model, method="fdport", config=config)
        cost = {"seconds": report.seconds, "cpu_seconds": time.process_time() - began}
        cost["queries"] = graph.connection.queries if name in SERVERS else 0
        scores = hoptrail.Engine(self.metaqa_file()[0], model).evaluate(tests, analyse=False)
        self.note(
            "training",
            through=name,
            seed=config["seed"],
            f1=scores["f1"],
            rounds=report.rounds,
            **cost,
        )

    def webqsp(self):
        source, model = self.data / "freebase/graph.ttl.gz", self.work / "webqsp-model"
        imported = self.work / "freebase-graph"
        if not imported.exists():
            hoptrail.import_graph(source, imported)
        asked = self.sample(records(self.data / f"freebase/webqsp/{self.options.split}.jsonl"))

        def run(name, graph, asked):
            answers, cost = self.ask(hoptrail.Engine(graph, model), graph, asked)
            self.note("webqsp", server=name, f1=self.score(name, asked, answers), **cost)
            return answers

        with self.server("virtuoso") as server:
            answers = run("virtuoso", self.behind(server, "freebase", source), asked)
        expected = run("file", hoptrail.open_graph(imported), asked[: len(answers)])
        self.note("webqsp", **agreement(answers, expected))

    def score(self, name, questions, answers):
        files = self.work / f"webqsp-{name}-answers.jsonl", self.work / "webqsp-asked.jsonl"
        contents = [answer.to_json() for answer in answers], questions[: len(answers)]
        for file, items in zip(files, contents, strict=True):
            file.write_text("".join(json.dumps(item) + "\n" for item in items))
        return hoptrail.score(*files)["f1"]


def agreement(answers, expected):
    """How many have the same answers in the same order, and how many are alike in every field."""
    pairs = list(zip(answers, expected, strict=False))
    return {
        "questions": len(pairs),
        "same_answers": sum(ours.answers == theirs.answers for ours, theirs in pairs),
        "identical": sum(ours == theirs for ours, theirs in pairs),
        "incomplete": sum(not ours.complete for ours in answers),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--questions", type=int, default=300, help="of each file, and to train on")
    parser.add_argument("--minutes", type=float, default=600, help="then ask a server no more")
    parser.add_argument("--seed", type=int, default=0, help="of training; the sample stays")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    options = parser.parse_args()
    options.work = options.work.resolve()
    os.environ.setdefault("HOPTRAIL_CACHE", str(options.work / "cache"))
    os.environ["HOPTRAIL_WORKERS"] = "1"  # so that this process sends, and counts, every query
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hoptrail").setLevel(logging.INFO)
    for row in options.rows:
        getattr(Bench(options), row)()


if __name__ == "__main__":
    main()
