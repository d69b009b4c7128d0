import family
import pytest
import tiny

import hoptrail

DESCRIPTION = {"relations": {"born_in": {"synonyms": ["comes from"]}}}


@pytest.fixture(scope="session")
def described(family_file):
    return hoptrail.open_graph(family_file, DESCRIPTION)


@pytest.fixture(scope="session")
def tiny_model(described, tmp_path_factory):
    """A calibrated model of the family graph, with a description."""
    folder = tmp_path_factory.mktemp("tiny")
    questions, dev = family.questions(family.SEEN, 12), family.questions(family.UNSEEN, 50)
    backbone = tiny.write_backbone(folder / "backbone")
    return tiny.train(described, questions, folder / "model", dev=dev, backbone=backbone).model


@pytest.fixture(scope="session")
def ships(tmp_path_factory):
    """Another graph, which shares one relation with the family's."""
    path = tmp_path_factory.mktemp("ships") / "ships.txt"
    facts = [
        (f"Ship{c}", r, f"{r.title()}{c}") for c in "abcdef" for r in ("flag", "owner", "port")
    ]
    path.write_text(
        "".join("|".join(fact) + "\n" for fact in [*facts, ("Ownera", "born_in", "Porta")])
    )
    return path
