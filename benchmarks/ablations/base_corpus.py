"""DR² on the base's corpus: the shipped base trains on for equal times, by DR² or by rounds."""

import gc
import time
from statistics import fmean

import hoptrail
from hoptrail.api.inputs import read_valid_questions
from hoptrail.model.base import base_folder
from hoptrail.model.folder import load_model
from hoptrail.training.objectives.learner import Learner, copy_weights
from hoptrail.training.pretraining.corpus import Source, prepare_graphs, read_corpus
from hoptrail.training.pretraining.profile import held_out_outcomes
from hoptrail.training.pretraining.run import DEFAULTS, CorpusRounds
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import read_settings

SECONDS = 120
RATE = 0.3  # of the usual rates, for both rows, since the base has settled


class CorpusStudy:
    """Scores each row on all the questions of the corpus's held-out graphs, with no topics."""

    def __init__(self, _data, work, _name):
        self.work, settings = work, self._settings(0)
        self.base = load_model(base_folder(settings.model_dump()), "cpu")
        self.base.policy.head.corrections.requires_grad_(False)
        self.weights = copy_weights(self.base.policy)
        sources = [
            Source(
                x, hoptrail.open_graph(x.source, x.description), read_valid_questions(x.questions)
            )
            for x in read_corpus(work / "corpus.toml")
        ]
        self.graphs = prepare_graphs(sources, self.base.policy, settings, lambda *_: None)
        gc.freeze()

    @staticmethod
    def _settings(seed):
        fields = DEFAULTS | {"dev_questions": 1, "search": {"follow_ups": True}}
        return read_settings(fields, seed=seed, minutes=SECONDS / 60)

    def run(self, row, seed, _splits):
        settings, policy = self._settings(seed), self.base.policy
        if row == "rounds":  # repair lowers its own rates
            rates = {
                name: RATE * getattr(settings, name) for name in ("backbone_rate", "head_rate")
            }
            settings = settings.model_copy(update=rates)
        Learner(policy, settings).take(self.weights)
        checkpoint = Checkpoint(self.work / "ablation-corpus", RunIdentity(settings, None, [], ()))
        checkpoint.remove()
        stages = StageRunner(checkpoint, [], time.monotonic(), settings.minutes, lambda _: None)
        rounds = CorpusRounds(self.graphs, policy, settings, stages, warm=True)
        if row == "rounds":
            stages.run(row, 1, rounds.run)
        elif row == "dr2":
            rounds.progress.history.append({})
            stages.run(row, 1, rounds.repair)
        stages.finish()
        outcomes = held_out_outcomes(self.graphs, self.base.search.answering(False), 1500)
        scores = {
            "f1": 100 * fmean(fmean(x.score.f1 for x in own) for own in outcomes),
            "execution_accuracy": 100 * fmean(fmean(x.all_right for x in own) for own in outcomes),
        }
        return {"scores": {"held out": scores}, "stages": stages.state.stages}
