import hoptrail
from hoptrail.diagnosis.teachers.replies import Replies

PROMPT = [{"role": "user", "content": "which is right?"}]


def test_teachers_replies_are_listed_and_cleared_with_the_graphs_or_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    (file := tmp_path / "crew.txt").write_text("Ann|knows|Bo\n")
    replies = Replies("a teacher")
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
