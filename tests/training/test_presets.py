"""The papers' presets."""

import family
import tiny

import hoptrail
from hoptrail.training import exclusion
from hoptrail.training.fdport import search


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


def test_fd_port_trains_by_tree_search_alone(family_graph, tmp_path, monkeypatch):
    for module, aid in (
        (search, "beam_search"),
        (search, "guided_search"),
        (exclusion, "guided_search"),
    ):
        monkeypatch.delattr(module, aid)
    questions = family.questions(family.SEEN, 4)
    report = hoptrail.train(
        family_graph,
        questions,
        tmp_path / "model",
        dev=questions[:1],
        preset="fd-port",
        config={"rounds": 2, "patience": 2, "epochs": 1, "fewest_updates": 1}
        | {"tuned_layers": 0, "search": {"beam_states": 2}},
    )
    assert len(report.history) == 2 and all(entry["solved"] for entry in report.history)
    assert list(report.stages) == ["training"] and not report.made
