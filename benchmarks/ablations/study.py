"""One data set: a pilot model's search, and the rows that learn from it for equal times."""

import gc
import pickle
import random
import time
import tomllib
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from measures import Scorer
from rows import ROWS

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.api.inputs import read_valid_questions
from hoptrail.diagnosis.error_sampling import ErrorSampler
from hoptrail.diagnosis.pairs import confused_pairs
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.policy.loading import untrained_policy
from hoptrail.search.settings import SearchSettings
from hoptrail.training.context import Training
from hoptrail.training.data.questions import TrainingQuestion, training_questions
from hoptrail.training.dr2 import gold_plan
from hoptrail.training.fdport.search import ExampleSearch
from hoptrail.training.methods import run_method
from hoptrail.training.run.checkpoint import Checkpoint, RunState
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import read_settings


class DataSet(NamedTuple):
    """Paths within DATA, and a row's training time. With no `dev`, a tenth is held out."""

    graph: str
    train: str
    dev: str | None
    test: str
    exclusion: str
    seconds: int


_FREEBASE, _CWQ, _WEBQSP = "freebase/graph.ttl.gz", "freebase/cwq-slice", "freebase/webqsp"
SETS = {
    "pole": DataSet("pole/graph", "pole/train", None, "pole/test-compositional", "back", 75),
    "cwq": DataSet(_FREEBASE, f"{_CWQ}/train", None, f"{_CWQ}/test", "answer", 50),
    "webqsp": DataSet(
        _FREEBASE, f"{_WEBQSP}/train", f"{_WEBQSP}/dev", f"{_WEBQSP}/test", "answer", 200
    ),
}
# The paper's reward and exploration term, for the rows that share the pilot's search.
PAPER = {"reward": "plain", "search": {"extra_visits": 0}}
SHARED = {"first_round": 3000, "epochs": 1, "fewest_updates": 1}  # a round is one pass
BEAM = {"beam_states": 5, "beam_steps": 10, "beam_margin": 5.0}  # with which every row is scored
OWN_SEARCH_SECONDS = 120
SHARED_STAGES = ("inducing", "collecting errors")
CONFUSED_PAIRS, DIAGNOSED = 20, 1000
TESTED = 508  # as many as the CWQ slice has


class Study:
    """Trains and scores the rows of one data set, from answers alone and with topics given."""

    def __init__(self, data, work, name):
        self.work, self.name, self.set = work, name, SETS[name]
        stored = work / f"{self.set.graph.partition('/')[0]}-graph"
        if not stored.exists():
            hoptrail.import_graph(data / self.set.graph, stored)
        self.graph = hoptrail.open_graph(stored)
        self.policy = untrained_policy(read_settings(None).model_dump(), "cpu")
        self.answerer = Answerer(self.graph, self.policy, self.set.exclusion, SearchSettings())
        self.answerer.linker.link = cache(self.answerer.linker.link)  # every row is asked the same
        self.items, self.examples, self.scorer = self._kept("pilot", partial(self._pilot, data))

    def _kept(self, name, make=None):
        """Return what `make` gave when it first ran. Without `make`, None if it has not."""
        path = self.work / f"ablations-{self.name}-{name}.pickle"
        if make and not path.exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _questions(self, data):
        def read(name):
            asked = read_valid_questions(data / f"{name}.jsonl")
            return [question for question in asked if "string-order" not in question.tags]

        train, test = read(self.set.train), read(self.set.test)
        if self.set.dev:
            return train, read(self.set.dev), test
        test = random.Random(0).sample(test, min(len(test), TESTED))
        kin = {}  # a CWQ id begins with that of the question which it extends
        for question in train:
            kin.setdefault(question.id.partition("_")[0], []).append(question)
        groups = list(kin.values())
        random.Random(0).shuffle(groups)
        held = len(groups) // 10
        return [*chain(*groups[held:])], [*chain(*groups[:held])], test

    def _pilot(self, data):
        """Train for two short rounds, and search every question once for each ranking.

        The pilot also fixes what the rows are measured on: the plans of the scored questions, and
        the structures of its own worst pairs in training.
        """
        fields = PAPER | {"method": "fdport", "rounds": 2, "exclusion": self.set.exclusion}
        settings, pilot = read_settings(fields, minutes=60), self.answerer
        train, dev, test = self._questions(data)
        items, examples = [TrainingQuestion(question) for question in train], {}
        self._train(settings, items)
        for ranking in ("whole", "steps"):  # an example for whole plans holds more, and costs more
            search = ExampleSearch(pilot, settings.with_search(ranking=ranking), True, "shared")
            for i, item, example in search.run(items, 1e18):
                items[i], examples[ranking, item.question.id] = replace(item, visits=0), example
        known = [(x.question, gold_plan(x)) for x in items if gold_plan(x)]
        diagnosed = random.Random(0).sample(known, DIAGNOSED if self.name == "webqsp" else 0)
        findings = ErrorSampler(pilot, settings.dr2).run(diagnosed)
        pairs = confused_pairs(finding for _, finding in findings if finding)[:CONFUSED_PAIRS]
        splits = {
            split: training_questions(self.graph, pilot.linker, questions, True)
            for split, questions in (("dev", dev), ("test", test))
        }
        confusable = {side.structure for pair in pairs for side in pair.sides}
        return items, examples, Scorer(pilot, settings, splits, confusable, self.name != "webqsp")

    def _train(self, settings, items, kind=Training, state=None):
        fresh = untrained_policy(settings.model_dump(), "cpu")
        self.policy.network.load_state_dict(fresh.network.state_dict())
        wanted = dict(fresh.network.named_parameters())
        for name, weight in self.policy.network.named_parameters():
            weight.requires_grad_(wanted[name].requires_grad)
        self.answerer.settings = settings.training_search
        gc.freeze()
        identity = RunIdentity(settings, None, [self.graph], ())
        checkpoint = Checkpoint(self.work / f"ablation-{self.name}-{settings.seed}", identity)
        checkpoint.remove()  # a row that was interrupted starts again
        state = state or RunState()
        began = time.monotonic() - sum(state.stages.values())
        stages = StageRunner(checkpoint, items, began, settings.minutes, lambda _: None)
        stages.state = state
        state.stages["search for gold plans"] = 0.0  # the pilot's serve
        teacher = partial(load_teacher, None, self.policy, "cpu")
        run_method(kind(stages, self.answerer, self.policy, settings, teacher, items), "cpu")
        stages.finish()
        return state

    def _keep_errors(self, state, seed):
        """Store DR²'s state after the stages that its rows share. Their time counts for each."""
        shared = RunState()
        shared.stages = {stage: state.stages[stage] for stage in SHARED_STAGES}
        shared.notes = {"findings": state.notes["findings"]}
        shared.models = {"induced": state.models["induced"]}
        shared.weights = {"induced": state.weights["induced"]}
        self._kept(f"errors-{seed}", lambda: shared)

    def run(self, row, seed, splits):
        """Train one row, and return its scores on some splits, and what it did."""
        name, *changes = row.split("/")
        fields = _merged(ROWS[self.name][name], tomllib.loads("\n".join(changes)))
        size, decodings = fields.pop("size", len(self.items)), fields.pop("decodings", {})
        preset, own_search = fields.pop("preset", None), fields.pop("own_search", False)
        common = {"minutes": (OWN_SEARCH_SECONDS if own_search else self.set.seconds) / 60}
        common |= {} if preset else {"exclusion": self.set.exclusion}
        common |= {} if own_search else SHARED | PAPER
        examples = self.examples

        class SharedSearch(Training):
            """Takes each question's example from the pilot's search."""

            def search(self, items, *_):
                for i, item in enumerate(items):
                    example = examples[self.settings.search.ranking, item.question.id]
                    yield i, replace(item, visits=item.visits + 1), example

        items = random.Random(0).sample(self.items, size)
        if own_search:
            items = [TrainingQuestion(item.question) for item in items]
        settings = read_settings(_merged(common, fields), preset, seed=seed)
        is_dr2 = settings.method == "dr2"
        earlier = self._kept(f"errors-{seed}") if is_dr2 else None
        state = self._train(settings, items, Training if own_search else SharedSearch, earlier)
        if is_dr2:
            self._keep_errors(state, seed)
        search, scores = settings.search.model_copy(update=BEAM), {}
        for label, decoding in {"": {}, **decodings}.items():
            self.answerer.settings = search.model_copy(update=decoding)
            for split in splits:
                scores[f"{split} {label}".strip()] = self.scorer.score(self.answerer, split)
        done = {"stages": state.stages, "verdicts": Counter(state.notes.get("verdicts", ()))}
        done |= {"updates": state.models["model"].steps, "history": state.models["model"].history}
        return {"scores": scores, **done, "inverse": len(state.notes.get("inverse", ()))}


def _merged(fields, changes):
    """Return some settings with changes, which go into a table and do not replace it."""
    tables = {k: fields.get(k, {}) | v for k, v in changes.items() if isinstance(v, dict)}
    return fields | changes | tables
