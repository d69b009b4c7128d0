"""The papers' presets."""

import family
import tiny

import hoptrail
from hoptrail.training import exclusion
from hoptrail.training.fdport import search


def train_with_fd_port(graph, folder, **options):
    questions = family.questions(family.SEEN, 4)
    options |= {"dev": questions[:1], "preset": "fd-port"}
    return hoptrail.train(graph, questions, folder / "model", **options)


def test_sft_learns_by_likelihood_under_a_preset_that_turns_it_off(family_graph, tmp_path):
    backbone, config = tiny.write_backbone(tmp_path / "backbone"), tiny.BRIEF | {"trees": 1}
    options = {"backbone": backbone, "method": "sft", "config": config}
    report = train_with_fd_port(family_graph, tmp_path, **options)
    assert report.history[0]["loss"] > 0


def test_fd_port_trains_by_tree_search_alone(family_graph, tmp_path, monkeypatch):
    for module, aid in (
        (search, "beam_search"),
        (search, "guided_search"),
        (exclusion, "guided_search"),
    ):
        monkeypatch.delattr(module, aid)
    config = {"rounds": 2, "patience": 2, "epochs": 1, "fewest_updates": 1, "tuned_layers": 0}
    config |= {"search": {"beam_states": 2}}
    report = train_with_fd_port(family_graph, tmp_path, config=config)
    assert len(report.history) == 2 and all(entry["solved"] for entry in report.history)
    assert list(report.stages) == ["training"] and not report.made
