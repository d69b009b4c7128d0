"""What every test of learning shares: its seed, and the untrained model that it must beat.

`HOPTRAIL_TEST_SEED` sets the seed. With `-rP`, pytest shows the scores of the tests that pass.
"""

import os

import hoptrail

SEED = int(os.environ.get("HOPTRAIL_TEST_SEED", "0"))

_NO_LEARNING = {"rounds": 1, "epochs": 1, "fewest_updates": 1, "synthetic": 0, "scout": False}
_NO_LEARNING |= {"method": "sft", "backbone_rate": 0.0, "head_rate": 1e-30}


def untrained_engine(graph, questions, folder, config=None, **options):
    """Return an engine with the weights that a run with these settings starts from.

    It trains on a few of the questions at learning rates too small to move a weight, so it suits
    any backbone. `hoptrail.Engine(graph)` is cheaper, where the backbone is the default one.
    """
    config = (config or {}) | _NO_LEARNING
    few = questions[:4]
    hoptrail.train(graph, few, folder, dev=few[:1], config=config, seed=SEED, **options)
    return hoptrail.Engine(graph, folder)


def f1(engine, questions, **options):
    """Return an engine's F1 on some questions, out of 100."""
    return engine.evaluate(questions, analyse=False, **options)["f1"]


def assert_learned(trained, untrained, *, at_least, margin):
    """Check that a score reaches a bar, and beats the untrained model's on the same questions."""
    print(f"seed {SEED}: {trained:.1f}, from {untrained:.1f} untrained")
    assert trained >= at_least
    assert trained >= untrained + margin
