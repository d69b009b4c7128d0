"""A paper's preset, combined with another method."""

import family
import tiny

import hoptrail


def test_sft_learns_by_likelihood_under_a_preset_that_turns_it_off(family_graph, tmp_path):
    questions = family.questions(family.SEEN, 4)
    report = hoptrail.train(
        family_graph,
        questions,
        tmp_path / "model",
        dev=questions[:1],
        backbone=tiny.write_backbone(tmp_path / "backbone"),
        preset="fd-port",
        method="sft",
        config=tiny.BRIEF | {"trees": 1},
    )
    assert report.history[0]["loss"] > 0
