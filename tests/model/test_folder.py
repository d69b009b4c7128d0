"""Model folders of this format, the one before and the one after."""

import json
import shutil

import pytest
from released.stored import unpack

import hoptrail
from hoptrail.model.folder import FORMAT, load_model, read_model, save_model
from hoptrail.storage import MANIFEST, Format


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder with a graph and a model in format 1."""
    return unpack(tmp_path_factory.mktemp("released"), "graph", "model")


def contents(folder):
    files = (path for path in folder.parent.rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def test_format_1_gives_a_profile_and_is_only_read(released, caplog):
    folder = released / "model"
    before, profile = contents(folder), read_model(folder).profile
    stored = json.loads((folder / "caution.json").read_bytes())
    assert vars(profile.calibrator) == stored and profile.calibrator.calibrated
    assert profile.exclusion == json.loads((folder / "model.json").read_bytes())["exclusion"]
    assert len(profile.examples()) == len((folder / "questions.jsonl").read_bytes().splitlines())
    question = profile.examples()[0].question.text
    assert hoptrail.ask(released / "graph", question, folder).calibrated
    assert not caplog.messages and contents(folder) == before


def test_format_1_saved_again_is_format_2_with_the_same_answers(released, tmp_path):
    save_model(load_model(released / "model"), tmp_path / "m")
    assert json.loads((tmp_path / "m" / MANIFEST).read_bytes())["format"] == 2
    old, new = (
        hoptrail.Engine(released / "graph", m) for m in (released / "model", tmp_path / "m")
    )
    texts = [x.question.text for x in read_model(tmp_path / "m").profile.examples()[:5]]
    assert [*map(new.ask, texts)] == [*map(old.ask, texts)]


def test_format_1_knows_another_graph(released, family_graph, caplog):
    assert not hoptrail.ask(family_graph, "Where was Alavex born?", released / "model").calibrated
    assert "another graph" in caplog.text


def test_format_1_without_word_usage_knows_its_graph_by_its_examples(released, tmp_path):
    with Format("model").replace(tmp_path / "old") as folder:
        later = shutil.ignore_patterns(MANIFEST, "caution.json")
        shutil.copytree(released / "model", folder, ignore=later, dirs_exist_ok=True)
        record = json.loads((folder / "model.json").read_bytes())
        del record["search"]["answer_share"], record["checksums"]["caution.json"]
        (folder / "model.json").write_text(json.dumps(record))
    profile, whole = (read_model(m).profile for m in (tmp_path / "old", released / "model"))
    assert len(set(profile.schema.relations) & set(whole.schema.relations)) > 5
    text = profile.examples()[0].question.text
    old, new = (
        hoptrail.ask(released / "graph", text, m) for m in (tmp_path / "old", released / "model")
    )
    assert old.answers == new.answers != () and not old.calibrated


def test_a_model_with_a_later_version_s_setting_is_not_called_damaged(tmp_path):
    with FORMAT.replace(tmp_path / "new") as folder:
        (folder / "model.json").write_text(json.dumps({"search": {"novelty": 1}}))
    with pytest.raises(hoptrail.InputError, match=r"lacks: novelty\.\nUpgrade hoptrail"):
        read_model(tmp_path / "new")


def test_a_changed_profile_is_called_damaged(tiny_model, tmp_path):
    file = shutil.copytree(tiny_model, tmp_path / "m") / "profile/profile.json"
    file.write_text(file.read_text().replace("born_in", "died_in"))
    with pytest.raises(hoptrail.InputError, match=r"damaged: profile/profile\.json has changed"):
        read_model(tmp_path / "m")
