"""The names of `hoptrail.__all__` keep their arguments, methods and fields. More may be added."""

import pytest
from released import surface
from released.stored import differences, recorded, unpack

import hoptrail

PYTHON, OUTPUTS = recorded("python"), recorded("commands")["outputs"]


def test_every_name_is_exported():
    assert set(PYTHON["names"]) <= set(hoptrail.__all__)
    assert issubclass(hoptrail.InputError, hoptrail.HoptrailError)
    with pytest.raises(hoptrail.InputError):
        hoptrail.open_graph("")


@pytest.mark.parametrize("name", PYTHON["signatures"])
def test_every_call_that_was_valid_means_the_same(name):
    owner, _, method = name.partition(".")
    function = getattr(hoptrail, owner)
    old = PYTHON["signatures"][name]
    new = surface.parameters(getattr(function, method) if method else function)
    required = [parameter[0] for parameter in old if parameter[2] is None]  # may gain a default
    new = [[x, kind, None if x in required else default] for x, kind, default in new]
    positional = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
    assert new[: len(positional)] == positional
    assert [parameter for parameter in old if parameter not in new] == []
    added = [parameter for parameter in new if parameter not in old]
    assert [x for x, kind, default in added if default is None and "VAR" not in kind] == []


def test_the_verbs_take_their_arguments_by_name(company, tmp_path, monkeypatch):
    monkeypatch.chdir(company)
    monkeypatch.setenv("HOPTRAIL_RUNTIME", "torch")
    graph = hoptrail.import_graph(sources=["company.ttl"], out=tmp_path / "g", skip_broken=True)
    few, predictions = hoptrail.QuestionFile("few.jsonl", encoding="utf-8"), tmp_path / "p.jsonl"
    found = {
        "info": hoptrail.info(graph=graph),
        "search": hoptrail.link(graph=graph, text="Team Kestrel engineers 1200"),
        "ask": hoptrail.ask(graph=graph, question=surface.QUESTION, model="model").to_json(),
        "eval": hoptrail.evaluate(graph, questions=few, model="model", predictions=predictions),
        "score": hoptrail.score(predictions=predictions, questions=few),
    }
    assert differences({name: OUTPUTS[name][0] for name in found}, found, 0.002) == []
    suggested = hoptrail.suggest(graph, questions="unlabelled.jsonl", model="model", count=2)
    assert differences(OUTPUTS["suggest"], suggested, 0.002) == []
    assert "[relations." in hoptrail.describe(graph=graph)


def test_an_answer_has_its_fields_and_methods(company):
    engine = hoptrail.Engine(company / "graph", company / "model")
    (answer,) = engine.ask_all([{"question": surface.QUESTION}], link=True)
    assert isinstance(answer, hoptrail.Answer)
    assert [name for name in PYTHON["fields"]["Answer"] if not hasattr(answer, name)] == []
    alternative = answer.alternatives[0]
    for name in ("confidence", "answers", "count", "plan", "sparql"):
        assert differences(alternative.to_json()[name], getattr(alternative, name)) == []
    frame = answer.to_frame()
    assert list(frame.columns)[:3] == ["id", "name", "value"]
    assert list(frame["id"]) == [item["id"] for item in answer.answers]
    assert {"question", "status", "reason", "confidence", "complete"} <= frame.attrs.keys()
    assert answer.answers[0]["name"] in answer._repr_html_()


def test_training_tells_its_progress_and_reports(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path, "run"))
    odd = {"id": "odd", "question": "Who is Alavex's dentist?", "answers": ["Dr Nobody"]}
    known, told = {"question": "Who is Alavex's spouse?", "answers": ["Alamir"]}, []
    config = {"rounds": 1, "fewest_updates": 1, "synthetic": 0}
    options = {"dev": [known], "backbone": "backbone", "config": config, "on_progress": told.append}
    report = hoptrail.train("family.txt", [known, odd], "model", **options)
    for item in (report, told[0]):
        name = type(item).__name__
        assert type(item) is getattr(hoptrail, name)
        assert [field for field in PYTHON["fields"][name] if not hasattr(item, field)] == []
    assert {"round", "questions", "solved", "loss", "dev_f1", "seconds"} <= report.history[0].keys()
    (unsolved,) = report.unsolved
    assert (unsolved.id, unsolved.question, unsolved.best_f1) == ("odd", odd["question"], 0)
    assert unsolved.reason and report.dev_kind == "held out"
