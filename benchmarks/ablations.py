"""Reproduce the comparisons of docs/ablations.md: every method on WebQSP, from one shared search.

    python benchmarks/ablations.py DATA WORK [ROW...] [--dev-only]

A pilot model learns from 1,600 answers, and then searches once for every training question. Each
row trains a new model on those trees, for a fixed number of passes. A row is `NAME`, `NAME/SEED`,
or `NAME/SEED/KEY=VALUE` with a setting changed. Models and results gather in WORK, and are reused.
"""

import argparse
import gc
import json
import logging
import pickle
import random
import time
import tomllib
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean, stdev

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.ranking import plan_probabilities, propose_plans, rank
from hoptrail.answering.trail import answers_of
from hoptrail.api.inputs import read_valid_questions
from hoptrail.diagnosis.error_sampling import ErrorSampler
from hoptrail.diagnosis.pairs import confused_pairs
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.errors import InputError
from hoptrail.evaluation.evaluator import aliases
from hoptrail.evaluation.matching import Predicted
from hoptrail.evaluation.metrics import score_answers
from hoptrail.plans.structure import structure
from hoptrail.policy.loading import untrained_policy
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches_by_length, parallel_map
from hoptrail.training.context import Training
from hoptrail.training.data.questions import TrainingQuestion, training_questions
from hoptrail.training.dr2 import gold_plan
from hoptrail.training.fdport.search import ExampleSearch
from hoptrail.training.methods import run_method
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import read_settings

COMMON = {"minutes": 60, "exclusion": "answer", "rounds": 2, "epochs": 1}
STEPS = {"method": "fdport", "search": {"ranking": "steps"}}
THREE_SEEDS = {
    "sft": {"method": "sft"},
    "dpo": {"method": "dpo"},
    "adjacent-flow": {"method": "fdport", "flow": "adjacent"},
    "full-flow": {"method": "fdport"},
    "dr2": {"method": "dr2"},
    "fdport+dr2": {"method": "fdport+dr2"},
}
ONE_SEED = {
    "no-inverse": {"method": "dr2", "dr2": {"inverse_questions": False}},
    "no-judge": {"method": "dr2", "dr2": {"judge": False}},
    "no-pairs": {"method": "dr2", "dr2": {"summarise": False}},
    "threshold-0.6": {"method": "dr2", "dr2": {"threshold": 0.6}},
    "threshold-0.9": {"method": "dr2", "dr2": {"threshold": 0.9}},
    "no-whole-plans": STEPS,
    "300-questions": {"method": "fdport", "size": 300},
    "1000-questions": {"method": "fdport", "size": 1000},
}
# FD-PORT's own ablations change how the model of `no-whole-plans` answers.
DECODINGS = {
    "no-search": {"beam_states": 1, "beam_steps": 1, "value_weight": 0.0},
    "no-policy": {"policy_weight": 0.0, "value_weight": 10.0},
    "no-value": {"value_weight": 0.0},
}
CONFUSED_PAIRS = 20
MEASURES = ("f1", "hits_at_1", "confusable_f1", "gold_above_0.9", "seconds")


class Study:
    """The shared search, and the rows that learn from it."""

    def __init__(self, data, work):
        self.work, self.results = work, work / "ablations.jsonl"
        if not (work / "freebase-graph").exists():
            hoptrail.import_graph(data / "freebase/graph.ttl.gz", work / "freebase-graph")
        self.graph = hoptrail.open_graph(work / "freebase-graph")
        self.files = {x: data / f"freebase/webqsp/{x}.jsonl" for x in ("train", "dev", "test")}
        self.policy = untrained_policy(read_settings(None).model_dump(), "cpu")
        self.answerer = answerer = Answerer(self.graph, self.policy, "answer", SearchSettings())
        # Every row asks the same questions, so what does not depend on the model is remembered.
        answerer.linker.link = cache(answerer.linker.link)
        answerer.grammar.available = cache(answerer.grammar.available)
        self.graph.common_values = cache(self.graph.common_values)
        self.items, self.examples, self.confusable = self._kept("search", self._first_search)

    def _path(self, name):
        return self.work / f"ablations-{name.replace('/', '-')}.pickle"

    def _kept(self, name, make=None):
        """What `make` gave when it first ran. Without `make`, None if it has not."""
        path = self._path(name)
        if make and not path.exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _train(self, settings, items, kind=Training, state=None):
        policy, answerer = self.policy, self.answerer
        fresh = untrained_policy(settings.model_dump(), "cpu")
        policy.network.load_state_dict(fresh.network.state_dict())
        answerer.settings = settings.training_search
        gc.freeze()
        checkpoint = Checkpoint(
            self.work / "ablation", RunIdentity(settings, None, [self.graph], ())
        )
        checkpoint.remove()  # a row that was interrupted starts again
        stages = StageRunner(checkpoint, items, time.monotonic(), settings.minutes, lambda _: None)
        stages.state = state or stages.state
        teacher = partial(load_teacher, None, policy, "cpu")
        training = kind(stages, answerer, policy, settings, teacher, items)
        run_method(training, "cpu")
        stages.finish()
        return stages.state

    def _first_search(self):
        """Also fixes the confusable structures: those of the pilot's worst pairs in training."""
        settings = read_settings(COMMON | {"method": "fdport", "rounds": 2, "epochs": 2})
        items = [
            TrainingQuestion(question) for question in read_valid_questions(self.files["train"])
        ]
        self._train(settings, items)
        pilot = self.answerer
        examples = {}
        for i, item, example in ExampleSearch(pilot, settings, True, "shared").run(items, 1e18):
            items[i], examples[item.question.id] = replace(item, visits=0), example
        known = [(x.question, gold_plan(x)) for x in items if gold_plan(x)]
        findings = ErrorSampler(pilot, settings.dr2).run(random.Random(0).sample(known, 1000))
        pairs = confused_pairs(finding for _, finding in findings if finding)[:CONFUSED_PAIRS]
        return items, examples, {side.structure for pair in pairs for side in pair.sides}

    def _shared_stages(self, settings):
        """What this seed's rows `dr2` and `full-flow` have done exactly as this row would."""
        state, flow = (self._kept(f"{row}/{settings.seed}") for row in ("dr2", "full-flow"))
        dr2, plain, joined = settings.dr2, DiagnosisSettings(), settings.method == "fdport+dr2"
        if state is None or (joined and flow is None):
            return None
        same = []
        for stage, alike in (
            ("inducing", dr2.induce_share == plain.induce_share),
            (
                "collecting errors",
                (dr2.samples, dr2.temperature) == (plain.samples, plain.temperature),
            ),
            ("judging", dr2.judge and dr2.summarise and dr2.threshold == plain.threshold),
            ("abducing", dr2.inverse_questions),
        ):
            if not alike:
                break
            same.append(stage)
        if not same:
            return None
        state.stages = {stage: state.stages[stage] for stage in same}
        for stage, note in (("judging", "verdicts"), ("abducing", "inverse")):
            if stage not in same:
                del state.notes[note]
        del state.models["model"], state.weights["model"]
        if joined:
            state.stages["FD-PORT"] = flow.stages["training"]
            state.models["model"] = flow.models["model"]
            state.weights["model"] = flow.weights["model"]
        return state

    def run(self, row, splits):
        name, seed, *changes = row.split("/")
        fields = COMMON | {"first_round": 3000} | (THREE_SEEDS | ONE_SEED)[name]
        for key, value in tomllib.loads("\n".join(changes)).items():
            fields[key] = fields.get(key, {}) | value if isinstance(value, dict) else value
        size = fields.pop("size", len(self.items))
        settings = read_settings(fields, seed=int(seed))

        examples = self.examples

        class SharedSearch(Training):
            """Takes each question's example from the pilot's search."""

            def search(self, items, *_):
                for i, item in enumerate(items):
                    yield i, replace(item, visits=item.visits + 1), examples[item.question.id]

        def train():
            items = random.Random(0).sample(self.items, size)
            shared = self._shared_stages(settings) if settings.repairs else None
            return self._train(settings, items, SharedSearch, shared)

        state = self._kept(row, train)
        Learner(self.policy, settings).take(state.weights["model"])
        decodings = DECODINGS if name == "no-whole-plans" else {}
        for label, decoding in {name: {}, **decodings}.items():
            self.answerer.settings = settings.training_search.model_copy(update=decoding)
            for split in splits:
                key = {"row": "/".join([label, *changes]), "seed": int(seed), "split": split}
                if not any(key.items() <= run.items() for run in self.finished()):
                    spent = {"seconds": sum(state.stages.values()), "stages": state.stages}
                    line = json.dumps(key | self._score(split) | spent)
                    with self.results.open("a") as file:
                        print(line, file=file)
                    print(line, flush=True)

    def _score(self, split):
        answerer, questions = self.answerer, read_valid_questions(self.files[split])
        scored = self._kept(
            split, lambda: training_questions(self.graph, answerer.linker, questions, True)
        )

        def job(positions):
            found, spaces = [], {}
            for i in positions:
                try:
                    spaces[i] = answerer.space(scored[i].question)
                except InputError:
                    found.append((i, 0.0, 0.0, 0.0))
            scorers = answerer.policy.read(list(spaces.values()))
            for (i, space), scorer in zip(spaces.items(), scorers, strict=True):
                found.append((i, *self._one(answerer, scored[i], Tree(space, scorer))))
            return found

        jobs = batches_by_length([x.question.text for x in scored], 64, 0)
        rows = [(scored[i].gold, *rest) for found in parallel_map(job, jobs) for i, *rest in found]
        hard = [r for r in rows if r[0] and structure(answerer.grammar, r[0]) in self.confusable]
        return {
            "f1": 100 * fmean(row[1] for row in rows),
            "hits_at_1": 100 * fmean(row[2] for row in rows),
            "confusable_f1": 100 * fmean(row[1] for row in hard),
            "gold_above_0.9": 100 * fmean(row[3] > 0.9 for row in rows if row[0]),
            "questions": [len(rows), len(hard), sum(bool(row[0]) for row in rows)],
        }

    def _one(self, answerer, item, tree):
        """F1, Hits@1 and the gold plan's probability. The gold plan plays no part in answering."""
        plans, search = propose_plans(tree, answerer.settings), answerer.settings
        if not plans:
            return 0.0, 0.0, 0.0
        answers = answers_of(self.graph, rank(tree, plans, search)[0].state).items
        predicted, question = [Predicted(**answer) for answer in answers], item.question
        score = score_answers(predicted, question, aliases(self.graph, question))
        gold = item.gold and tree.walk(item.gold)
        chance = plan_probabilities(tree, plans, search)[plans.index(gold)] if gold in plans else 0
        return score.f1, score.hits_at_1, float(chance)

    def finished(self):
        lines = self.results.read_text().splitlines() if self.results.exists() else ()
        return [json.loads(line) for line in lines]

    def table(self):
        """Each row's mean, and its standard deviation over seeds."""
        yield " | ".join(["row", "split", "seeds", *MEASURES])
        groups = {}
        for run in self.finished():
            groups.setdefault((run["row"], run["split"]), []).append(run)
        for key, runs in groups.items():
            columns = ([run[measure] for run in runs] for measure in MEASURES)
            yield " | ".join([*key, str(len(runs)), *map(_spread, columns)])


def _spread(values):
    deviation = f" ± {stdev(values):.1f}" if len(values) > 1 else ""
    return f"{fmean(values):.1f}{deviation}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(THREE_SEEDS | ONE_SEED))
    parser.add_argument("--dev-only", action="store_true", help="do not score the test file")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hoptrail").setLevel(logging.INFO)
    gc.set_threshold(50_000, 5, 5)
    options.work.mkdir(parents=True, exist_ok=True)
    study = Study(options.data, options.work)
    everything = [*THREE_SEEDS, *ONE_SEED, *(f"{x}/{seed}" for seed in (1, 2) for x in THREE_SEEDS)]
    for row in options.rows or everything:
        study.run(row if "/" in row else f"{row}/0", ["dev"] + ["test"] * (not options.dev_only))
    print("\n".join(study.table()))


if __name__ == "__main__":
    main()
