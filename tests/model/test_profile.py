"""A profile is used on its own graph, however that changes, and on no other."""

import dataclasses

import family
import pytest
import tiny

import hoptrail
from hoptrail.model.folder import load_model, read_model, save_model
from hoptrail.model.profile import SchemaSummary, schema_difference

QUESTION = "Where was Alavex born?"
PREFIXES = "@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."


@pytest.fixture(autouse=True)
def _only_warnings(caplog):
    caplog.set_level("WARNING", "hoptrail")


@pytest.fixture
def schema_of(tmp_path_factory):
    def make(relations, types="T"):
        path = tmp_path_factory.mktemp("schema") / "g.ttl"
        facts = [f":a :{name} :b ." for name in relations] + [f":a a :{name} ." for name in types]
        path.write_text(f'{PREFIXES} :a rdfs:label "A" ; rdfs:seeAlso :b . {" ".join(facts)}')
        return hoptrail.open_graph(path).schema

    return make


@pytest.mark.parametrize(
    ("relations", "types", "same"),
    [
        ("abcd", "TU", True),
        ("abcdefg", "TUV", True),
        ("ab", "T", True),
        ("abcx", "", True),
        ("abxy", "TU", False),
        ("abcdefghijklm", "TU", False),
        ("x", "TU", False),
        ("abcd", "V", False),
    ],
)
def test_a_graph_is_known_by_most_of_its_relations_and_a_type(schema_of, relations, types, same):
    known = SchemaSummary.of(schema_of("abcd", "TU"))
    assert known.relations == list("abcd")
    assert (schema_difference(known, schema_of(relations, types)) is None) == same


@pytest.mark.parametrize(
    ("used", "relations", "same"),
    [("ab", "abcdefghij", True), ("abcdwxyz", "abcd", True), ("", "a", True), ("ab", "axy", False)],
)
def test_a_profile_without_a_schema_goes_by_the_relations_that_it_used(
    schema_of, used, relations, same
):
    assert (schema_difference(SchemaSummary(list(used)), schema_of(relations)) is None) == same


def test_an_export_is_the_same_graph(family_graph, tmp_path):
    hoptrail.export_graph(family_graph, tmp_path / "family.nt")
    exported = hoptrail.open_graph(tmp_path / "family.nt").schema
    assert SchemaSummary.of(exported) == SchemaSummary.of(family_graph.schema)


def test_the_profile_survives_new_facts_and_relations(described, tiny_model, tmp_path, caplog):
    gone = [key for key in family.facts() if key[1] == "based_in"]
    with family.write_graph(tmp_path / "g.txt", without=gone).open("a") as file:
        file.write("Newcomer|born_in|Dunwick\nNewcomer|plays|Oboe\n")
    changed = hoptrail.open_graph(tmp_path / "g.txt", described.description)
    assert hoptrail.ask(changed, QUESTION, tiny_model).calibrated
    assert not caplog.messages


def test_on_another_graph_a_model_warns_and_answers_as_its_weights_alone(
    tiny_model, ships, tmp_path, caplog
):
    save_model(dataclasses.replace(load_model(tiny_model), profile=None), tmp_path / "weights")
    assert not (tmp_path / "weights/profile").exists()
    alone = hoptrail.ask(ships, "Who is the owner of Shipa?", tmp_path / "weights")
    assert not caplog.messages
    engine = hoptrail.Engine(ships, tiny_model)
    assert "trained on another graph (1 of its 5 relations" in caplog.text
    answer = engine.ask("Who is the owner of Shipa?")
    assert answer == alone and answer.plan and not answer.calibrated
    with pytest.raises(hoptrail.InputError, match="no training questions"):
        hoptrail.diagnose(ships, model=tmp_path / "weights")


@pytest.mark.parametrize(
    ("description", "warning"),
    [
        (None, "with a description, and this graph has none: see relations.born_in."),
        (
            {"relations": {"spouse": {"words": "wed"}}},
            "another description: see relations.born_in,",
        ),
    ],
)
def test_another_description_is_pointed_out(family_file, tiny_model, caplog, description, warning):
    graph = hoptrail.open_graph(family_file, description)
    assert hoptrail.ask(graph, QUESTION, tiny_model).calibrated
    assert warning in caplog.text and "--description" in caplog.text


def test_training_on_another_graph_keeps_only_the_weights(tiny_model, ships, tmp_path, caplog):
    records = [{"question": f"Who owns Ship{c}?", "answers": [f"Owner{c}"]} for c in "abcdef"]
    config = {"exclusion": "auto", "backbone_rate": 0, "head_rate": 1e-30}
    report = tiny.train(ships, records, tmp_path / "m", config, from_model=tiny_model)
    assert "another graph" in caplog.text
    assert not report.calibrated and report.history[0]["questions"] == len(records)
    profile = read_model(report.model).profile
    assert {x.question.text for x in profile.examples()} == {r["question"] for r in records}
    assert (profile.exclusion, profile.description) == ("back", {})
    assert profile.calibrator.usage[""][""] == len(records)
    before, after = (load_model(m).policy.network.state_dict() for m in (tiny_model, report.model))
    assert all(after[name].allclose(weight) for name, weight in before.items())
    caplog.clear()
    assert not hoptrail.ask(ships, "Who owns Shipa?", report.model).calibrated
    assert not caplog.messages


def test_training_on_its_own_graph_keeps_the_profile(described, tiny_model, tmp_path):
    records = [{"question": "Whence Alavex?", "answers": [family.facts()["Alavex", "born_in"]]}]
    report = tiny.train(
        described, records, tmp_path / "m", {"exclusion": "auto"}, from_model=tiny_model
    )
    before, after = (read_model(model).profile for model in (tiny_model, report.model))
    assert report.calibrated and after.calibrator.weights == before.calibrator.weights
    assert after.exclusion == "answer" and report.history[0]["questions"] > 1
    assert len(after.examples()) == len(before.examples()) + 1
