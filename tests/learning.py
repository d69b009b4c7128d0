"""What every test of learning shares: its seed, and the untrained model that it must beat.

`HOPTRAIL_TEST_SEED` sets the seed. With `-rP`, pytest shows the scores of the tests that pass.
"""

import os

SEED = int(os.environ.get("HOPTRAIL_TEST_SEED", "0"))


def f1(engine, questions, **options):
    """Return an engine's F1 on some questions, out of 100."""
    return engine.evaluate(questions, analyse=False, **options)["f1"]


def assert_learned(trained, untrained, *, at_least, margin):
    """Check that a score reaches a bar, and beats the untrained model's on the same questions."""
    print(f"seed {SEED}: {trained:.1f}, from {untrained:.1f} untrained")
    assert trained >= at_least
    assert trained >= untrained + margin
