"""Reproduce the accuracy figures of docs/benchmarks.md, through the command line.

    python benchmarks/accuracy.py DATA WORK [ROW...] [--minutes N] [--sample N] [--keep] [--quick]

DATA is laid out as docs/benchmark-data.md says. Graphs, models and a JSON file of results for each
row go into WORK. Training files are copied without the fields that a row must not learn from.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent
HOPS = ("1-hop", "2-hop", "3-hop")
ANALYSED = ("metaqa", "webqsp", "pole")
SHOWN = ("questions", "f1", "exact", "hits_at_1", "substring_f1", "substring_hit")
SHOWN += ("execution_accuracy",)
SHOWN += ("declined", "unsure", "calibration_error", "confident_hits_at_1")
# Used only to take facts out of the graph, never to train.
METAQA_RELATIONS = {
    "actor": "starred_actors",
    "director": "directed_by",
    "writer": "written_by",
    "year": "release_year",
    "language": "in_language",
    "genre": "has_genre",
    "tag": "has_tags",
    "tags": "has_tags",
    "imdbvotes": "has_imdb_votes",
    "imdbrating": "has_imdb_rating",
}


def hoptrail(*arguments):
    command = [sys.executable, "-m", "hoptrail", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def lines(path):
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def records(path):
    return [json.loads(line) for line in lines(path)]


def bracketed(line):
    """A MetaQA line's topic and answers."""
    text, answers = line.split("\t")
    return text[text.index("[") + 1 : text.rindex("]")], answers.split("|")


class Bench:
    """One row's runs, and their results."""

    def __init__(self, row, options):
        self.row, self.options, self.results = row, options, {}
        self.data, self.work = options.data, options.work
        self.model = self.work / f"{row}-model"

    def note(self, name, result, shown=None):
        self.results[name] = result
        (self.work / f"{self.row}.json").write_text(json.dumps(self.results, indent=1))
        print(self.row, name, json.dumps(shown or result), flush=True)

    def graph(self, source, name, *flags):
        out = self.work / f"{name}-graph"
        if not out.exists():
            hoptrail("import", source, "--out", out, *flags)
        return out

    def write(self, name, items):
        path = self.work / f"{name}.jsonl"
        path.write_text("".join(json.dumps(item) + "\n" for item in items))
        return path

    def stripped(self, path, *also):
        fields = ("id", "question", "answers", "alt_answers", "topics", *also)
        kept = [{k: v for k, v in record.items() if k in fields} for record in records(path)]
        return self.write(f"{self.row}-{path.parent.name}-{path.stem}", kept)

    def train(self, graph, *arguments, minutes):
        if self.options.keep and self.model.exists():
            return
        minutes, began = min(minutes, self.options.minutes), time.monotonic()
        arguments += ("--seed", self.options.seed)
        said = hoptrail("train", graph, *arguments, "--out", self.model, "--minutes", minutes)
        seconds = round(time.monotonic() - began)
        self.note("train", {"minutes": minutes, "seconds": seconds, "said": said.split("\n")[:3]})

    def score(self, name, graph, questions, modes=("given", "linked")):
        for mode in modes:
            flags = ["--json", "--link"] if mode == "linked" else ["--json"]
            if mode == "linked" or self.row not in ANALYSED or self.options.quick:
                flags.append("--no-analysis")
            scores = json.loads(hoptrail("eval", graph, questions, "--model", self.model, *flags))
            shown = {key: scores.get(key, 0) for key in SHOWN} | scores.get("lost", {})
            self.note(f"{name}, {mode}", scores, {k: round(v, 3) for k, v in shown.items()})

    def metaqa(self, *config, modes=("given", "linked")):
        folder = self.data / "metaqa"
        graph = self.graph(folder / "kb.txt", "metaqa")
        self.train(graph, *(folder / hop / "qa_dev.txt" for hop in HOPS), *config, minutes=10)
        if not config:
            self.score("rewordings", graph, self.write("rewordings", self._rewordings(folder)))
            self._removed_facts(folder)
            self._declining(folder, graph)
        self._score_hops(graph, modes)

    def rewordings(self):
        """The first part of `metaqa`, to repeat with other seeds."""
        folder = self.data / "metaqa"
        graph = self.graph(folder / "kb.txt", "metaqa")
        self.train(graph, *(folder / hop / "qa_dev.txt" for hop in HOPS), minutes=10)
        self.score("rewordings", graph, self.write("rewordings", self._rewordings(folder)))

    def metaqa_alone(self):
        graph = self.graph(self.data / "metaqa/kb.txt", "metaqa")
        self.train(graph, minutes=10)
        self._score_hops(graph, ("given", "linked"))

    def metaqa_few(self):
        graph, few = self.graph(self.data / "metaqa/kb.txt", "metaqa"), self.work / "metaqa-few.txt"
        files = (lines(self.data / f"metaqa/{hop}/qa_dev.txt") for hop in HOPS)
        few.write_text("\n".join(x for f in files for x in random.Random(0).sample(f, 20)), "utf-8")
        self.train(graph, few, minutes=10)
        self._score_hops(graph, ("given",))

    def metaqa_corrected(self):
        """The model of `metaqa-alone` is told the answers to ten questions that it gets wrong."""
        graph = self.graph(self.data / "metaqa/kb.txt", "metaqa")
        model, file = self.work / "metaqa-alone-model", self.work / "metaqa-corrections.txt"
        dev = [line for hop in HOPS for line in lines(self.data / f"metaqa/{hop}/qa_dev.txt")]
        asked = random.Random(0).sample(dev, 300)
        file.write_text("\n".join(asked), "utf-8")
        said = hoptrail("ask", graph, "--questions", file, "--model", model, "--json").splitlines()
        found = ({x.get("name") or x.get("value") for x in json.loads(a)["answers"]} for a in said)
        wrong = [q for q, names in zip(asked, found, strict=True) if names != {*bracketed(q)[1]}]
        file.write_text("\n".join(wrong[:10]), "utf-8")
        self.train(graph, file, "--from", model, minutes=10)
        self.score("the corrections", graph, file, ["given"])
        self._score_hops(graph, ("given",))

    def _score_hops(self, graph, modes):
        for hop in HOPS:
            for mode in modes:
                test = self.data / f"metaqa/{hop}/qa_test.txt"
                if self.options.sample:
                    sample = random.Random(0).sample(lines(test), self.options.sample)
                    test = self.work / "metaqa-sample.txt"
                    test.write_text("\n".join(sample), "utf-8")
                self.score(hop, graph, test, [mode])

    def metaqa_paper(self):
        """These losses leave the policy flat and its beam wide, so rounds are checked on fewer."""
        dev = self.work / "metaqa-dev.txt"
        asked = [line for hop in HOPS for line in lines(self.data / f"metaqa/{hop}/qa_dev.txt")]
        dev.write_text("\n".join(random.Random(0).sample(asked, 120)), "utf-8")
        self.metaqa("--config", HERE / "paper.toml", "--dev", dev, modes=["given"])

    def _rewordings(self, folder):
        tests = [lines(folder / hop / "qa_test.txt") for hop in HOPS]
        for record in records(HERE / "rewordings.jsonl"):
            topic, answers = bracketed(tests[record["hop"] - 1][record["line"] - 1])
            text, tags = record["question"].replace("{topic}", topic), [HOPS[record["hop"] - 1]]
            yield {"question": text, "topics": [topic], "answers": answers, "tags": tags}

    def _removed_facts(self, folder):
        """Ask for facts that were taken out. Each topic keeps other facts, which might tempt."""
        triples = [tuple(line.split("|")) for line in lines(folder / "kb.txt")]
        about = {}
        for triple in triples:
            for end in (0, 2):
                about.setdefault(triple[end], []).append(triple)
        tests = zip(*(lines(folder / f"1-hop/qa_test{x}.txt") for x in ("", "_qtype")), strict=True)
        tests, removed, asked = list(tests), set(), []
        for line, chain in random.Random(0).sample(tests, len(tests)):
            topic, (source, target) = bracketed(line)[0], chain.split("_to_")
            relation, end = (
                METAQA_RELATIONS[target if source == "movie" else source],
                2 * (source != "movie"),
            )
            facts = {t for t in about.get(topic, ()) if t[1] == relation and t[end] == topic}
            if facts and set(about[topic]) - facts - removed and len(asked) < 100:
                removed |= facts
                asked.append(line.split("\t")[0])
        graph, questions = self.work / "removed.txt", self.work / "removed-questions.txt"
        graph.write_text("".join("|".join(t) + "\n" for t in triples if t not in removed), "utf-8")
        questions.write_text("\n".join(asked), "utf-8")
        said = hoptrail("ask", graph, "--questions", questions, "--model", self.model, "--json")
        answers = [json.loads(line) for line in said.splitlines()]
        none = [answer for answer in answers if not answer["answers"]]
        declined = sum(answer["status"] == "no_answer" for answer in none)
        self.note(
            "removed facts", {"asked": len(answers), "no other": len(none), "declined": declined}
        )

    def _declining(self, folder, graph):
        """Ask for facts that the graph never had, then for those of a hidden relation."""
        self._statuses("unanswerable", graph, HERE / "questions/unanswerable-test.jsonl")
        tests = zip(*(lines(folder / f"1-hop/qa_test{x}.txt") for x in ("", "_qtype")), strict=True)
        tests, asked, hiding = list(tests), self.work / "hidden.txt", self.work / "hiding.toml"
        for kind in ("director", "writer", "actor", "year", "genre", "language"):
            own = [line for line, chain in tests if kind in chain.split("_to_")]
            asked.write_text("\n".join(random.Random(0).sample(own, 100)), "utf-8")
            hiding.write_text(f"[relations.{METAQA_RELATIONS[kind]}]\nhide = true\n")
            self._statuses(f"{kind} hidden", folder / "kb.txt", asked, "--description", hiding)

    def _statuses(self, name, graph, questions, *flags):
        flags += ("--questions", questions, "--model", self.model, "--json")
        said = hoptrail("ask", graph, *flags).splitlines()
        self.note(name, Counter(json.loads(line)["status"] for line in said))

    def webqsp_alone(self):
        folder, graph = self._freebase()
        self.train(graph, "--base", "none", minutes=20)  # the base has learned WebQSP's questions
        self.score("test", graph, folder / "webqsp/test.jsonl", ["given"])

    def webqsp(self):
        folder, graph = self._freebase()
        train, dev = (self.stripped(folder / f"webqsp/{x}.jsonl") for x in ("train", "dev"))
        self.train(graph, train, "--dev", dev, minutes=20)
        self.score("test", graph, folder / "webqsp/test.jsonl")
        self.score("cwq-slice test", graph, folder / "cwq-slice/test.jsonl", ["given"])

    def webqsp_sparql(self):
        folder, graph = self._freebase()
        train = self.stripped(folder / "webqsp/train.jsonl", "sparql")
        dev = self.stripped(folder / "webqsp/dev.jsonl")
        self.train(graph, train, "--dev", dev, minutes=20)
        self.score("test", graph, folder / "webqsp/test.jsonl")

    def cwq(self):
        folder, graph = self._freebase()
        train = [self.stripped(folder / f"{x}/train.jsonl") for x in ("cwq-slice", "webqsp")]
        self.train(graph, *train, minutes=20)
        self.score("test", graph, folder / "cwq-slice/test.jsonl")

    def _freebase(self):
        folder = self.data / "freebase"
        return folder, self.graph(folder / "graph.ttl.gz", "freebase")

    def pole(self):
        folder = self.data / "pole"
        graph = self.graph(folder / "graph", "pole")
        self.train(graph, self.stripped(folder / "train.jsonl"), minutes=20)
        for name in ("iid", "compositional"):
            self.score(name, graph, self._pole_test(name))

    def pole_alone(self):
        graph = self.graph(self.data / "pole/graph", "pole")
        self.train(graph, minutes=10)
        self.score("iid", graph, self._pole_test("iid"))

    def _pole_test(self, name):
        test = records(self.data / f"pole/test-{name}.jsonl")
        return self.write(f"pole-{name}", [x for x in test if "string-order" not in x["tags"]])

    def hetionet(self):
        description = HERE.parent / "examples/hetionet/description.toml"
        self._written(self.graph(self.data / "hetionet", "hetionet", "--description", description))

    def buildings(self):
        self._written(self.graph(self.data / "buildings/bldg11.ttl.gz", "bldg11"))

    def northwind(self):
        self._written(self.data / "northwind/northwind.sqlite")

    def _written(self, graph):
        self.train(graph, minutes=10)
        self.score("test", graph, HERE / f"questions/{self.row}.jsonl", ["linked"])

    def company(self):
        folder = HERE.parent / "tests/data/company"
        config = self.work / "company.toml"
        config.write_text("rounds = 3\n")
        questions = self.stripped(folder / "train.jsonl")
        self.train(folder / "graph.ttl", questions, "--config", config, minutes=20)
        self.score("test", folder / "graph.ttl", folder / "test.jsonl", ["linked"])


ROWS = (
    "metaqa",
    "rewordings",
    "metaqa-paper",
    "webqsp",
    "webqsp-sparql",
    "cwq",
    "pole",
    "company",
    "metaqa-alone",
    "metaqa-few",
    "metaqa-corrected",
    "webqsp-alone",
    "pole-alone",
    "hetionet",
    "buildings",
    "northwind",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument("--minutes", type=float, default=20, help="lower every row's time limit")
    parser.add_argument("--sample", type=int, help="test questions a hop, in MetaQA's rows")
    parser.add_argument("--seed", type=int, default=0, help="of training")
    parser.add_argument("--keep", action="store_true", help="score the models already in WORK")
    parser.add_argument("--quick", action="store_true", help="do not say where F1 is lost")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    options.work.mkdir(parents=True, exist_ok=True)
    for row in options.rows or ROWS:
        getattr(Bench(row, options), row.replace("-", "_"))()


if __name__ == "__main__":
    main()
