"""Every command keeps its flags, its exit statuses and the fields of its JSON."""

import json
import os
from pathlib import Path

import pytest
from released.stored import differences, recorded, unpack
from released.surface import COMMAND_LINES, QUESTION, command, command_outputs, shape

COMMANDS, OUTPUTS = recorded("commands")["commands"], recorded("commands")["outputs"]
VARYING = ("cache", "diagnose")  # these hold paths, times, samples and advice


@pytest.fixture(scope="module")
def outputs(company):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(company)
        patch.setenv("HOPTRAIL_RUNTIME", "torch")
        return command_outputs()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_every_flag_that_it_took(name):
    flags = COMMANDS[name]["flags"]
    given = " ".join(f"{flag} 1" if takes_value else flag for flag, takes_value in flags.items())
    assert command(f"{name} {given} --help")[0] == 0
    assert command(f"{name} {given} --no-such-flag --help")[0] == 2


@pytest.mark.parametrize("name", COMMAND_LINES)
def test_the_json_has_the_same_fields_and_values(outputs, name):
    assert shape(OUTPUTS[name]) - shape(outputs[name]) == set()
    if name not in VARYING:
        assert differences(OUTPUTS[name], outputs[name], 0.002) == []


def test_a_graph_is_imported_described_exported_and_cleared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "name;born;height\nЖанна;03/04/2020;1,250\nBo;05/06/2021;2,500\nbroken;a;b;c;d\n"
    Path("people.csv").write_bytes(rows.encode("cp1251"))
    flags = "--skip-broken --encoding cp1251 --dates day-first --decimal comma"
    assert command("import people.csv --out graph --encoding cp1251")[0] == 2
    assert command(f"import people.csv --out graph {flags}")[0] == 0
    Path("draft.toml").write_text(command("info graph --describe")[1], encoding="utf-8")
    assert command("export graph --out graph.nt --description draft.toml")[0] == 0
    triples = Path("graph.nt").read_text(encoding="utf-8")
    assert all(text in triples for text in ('"Жанна"', '"2020-04-03T', '"1.25"'))

    assert command(f"info people.csv {flags}")[0] == 0
    (entry,) = json.loads(command("cache people.csv --clear --json")[1])
    assert entry["state"] == "current" and not Path(entry["folder"]).exists()


def test_a_model_is_trained_and_trained_on(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path, "run"))
    Path("few.jsonl").write_text("".join(Path("run.jsonl").read_text().splitlines(True)[:4]))
    settings = "rounds = 1\nfewest_updates = 1\nsynthetic = 0\nguided_width = 2\ntrees = 1\n"
    Path("brief.toml").write_text(settings)
    line = "train family.txt few.jsonl --dev few.jsonl --config brief.toml --device cpu --minutes 5"
    flags = "--backbone backbone --seed 1 --method fdport --preset fd-port"
    assert command(f"{line} {flags} --out first")[0] == 0
    assert command(f"{line} --from first --out second")[0] == 0
    status, output = command("ask family.txt 'Where was Alavex born?' --model second --json")
    assert status == 0 and json.loads(output)["plan"][0] == "start at Alavex"


def test_the_prompt_takes_a_correction(company, tmp_path, monkeypatch):
    monkeypatch.chdir(company)
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as typed:
        typed.write(f"{QUESTION}\n/right\n/pick 1\n/answer Team Heron\n/none\n/quit\n")
    with os.fdopen(reading) as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert command(f"ask graph --model model --corrections '{tmp_path}/new.jsonl'")[0] == 0
    records = list(map(json.loads, (tmp_path / "new.jsonl").read_text().splitlines()))
    assert [record["question"] for record in records] == [QUESTION] * 4
    assert [record["answers"] for record in records[2:]] == [["Team Heron"], []]
