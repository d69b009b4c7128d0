import numpy as np

import hoptrail
from hoptrail import array_cache
from hoptrail.diagnosis.teachers.language_model import ReplyCache

PROMPT = [{"role": "user", "content": "which is right?"}]


def test_teachers_replies_are_listed_and_cleared_with_the_graphs_or_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    (file := tmp_path / "crew.txt").write_text("Ann|knows|Bo\n")
    replies = ReplyCache("a teacher")
    replies.put(PROMPT, "the first")
    hoptrail.open_graph(file)
    assert [(e["source"], e["state"]) for e in hoptrail.cache() if e["bytes"]] == [
        (str(file), "current"),
        ("teacher-replies", "kept"),
    ]

    hoptrail.cache(file, clear=True)
    assert replies.get(PROMPT) == "the first"
    for only in ("teacher-replies", None):
        replies.put(PROMPT, "the first")
        assert len(hoptrail.cache(only, clear=True)) == 1
        assert replies.get(PROMPT) is None and hoptrail.cache() == []


def test_compiled_models_are_listed_and_cleared_but_a_users_files_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    array_cache.cached_arrays("policy", "a key", lambda: {"weights": np.zeros(1000, np.float32)})
    (mine := tmp_path / "derived" / "notes.txt").write_text("mine" * 9000)
    (entry,) = hoptrail.cache()
    assert entry["source"] == "compiled-models" and 4000 < entry["bytes"] < 5000

    hoptrail.cache("compiled-models", clear=True)
    assert hoptrail.cache() == [] and list(mine.parent.iterdir()) == [mine]
