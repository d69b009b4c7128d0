"""What each process of `test_processes` runs. It writes what it found to a file of its own."""

import json
import math
import sys
from pathlib import Path

import family
import torch

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.api.inputs import read_valid_questions
from hoptrail.policy.loading import untrained_policy
from hoptrail.processes.group import ProcessGroup, process_group, use_process_group
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.fdport.search import ExampleSearch
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.distributed import join_launch
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import read_settings

work, small_lm = Path(sys.argv[1]), sys.argv[2]
graph = hoptrail.open_graph(work / "family.txt")
QUICK = {"tuned_layers": 1, "exclusion": "never", "fewest_updates": 1, "epochs": 1}


def compare(backbone, objective):
    """One update by the process group, and the same by this process alone."""
    settings = read_settings(QUICK, None, backbone is not None, backbone=backbone)
    settings = settings.model_copy(update={"batch_size": 5, "guided_width": 1, "simulations": 0})
    policy = untrained_policy(settings.model_dump(), "cpu")
    policy.network.train = lambda *_: policy.network  # no dropout, which differs by process
    answerer = Answerer(graph, policy, "never", settings.training_search)
    records = read_valid_questions(family.questions(family.SEEN, 5))
    found = ExampleSearch(answerer, settings, False, "0").run(
        [*map(TrainingQuestion, records)], math.inf
    )
    examples = [example for *_, example in found]

    def update():
        learner = Learner(policy, settings)
        start = learner.average()
        options = {"epochs": 1, "seed": "0", "deadline": math.inf, "report": lambda *_: None}
        loss = learner.fit(examples, objective=objective, **options)
        raw = [learner.state()[f"raw/{name}"] - weight for name, weight in start.items()]
        gradients = [w.grad for w in learner.weights.values() if w.grad is not None]
        found = loss, *(torch.cat([t.flatten() for t in each]) for each in (gradients, raw))
        learner.take(start)
        return found

    together = update()
    with use_process_group(ProcessGroup()):
        alone = update()
    gaps = [float((a - b).norm() / b.norm()) for a, b in zip(together[1:], alone[1:], strict=True)]
    return {"losses": [together[0], alone[0]], "gaps": gaps, "sum": float(together[2].sum())}


def resumed():
    def stop(*_):
        save(*_)
        raise KeyboardInterrupt

    def train():
        config = QUICK | {
            "rounds": 2,
            "round_questions": 40,
            "dev_questions": 8,
            "dr2": {"dpo": False},
        }
        return hoptrail.train(graph, out=work / "model", config=config, device="cpu")

    save, StageRunner.save = StageRunner.save, stop
    try:
        train()
    except KeyboardInterrupt:
        StageRunner.save = save
    first = json.loads((work / "model.training/state.json").read_text())["run"]["models"]
    return {"before": first["model"]["history"], "after": train().history}


with join_launch("cpu"):
    rank = process_group().rank
    results = {"share": process_group().share(lambda own: [(job, rank) for job in own], range(5))}
    results |= {"encoder": compare(None, "fdport"), "causal": compare(small_lm, "dpo")}
results["resumed"] = resumed()
(work / f"{rank}.json").write_text(json.dumps(results))
