import pytest
from graph.imported import import_files

from hoptrail.description.summary import summarise
from hoptrail.english.detection import MULTILINGUAL

PREFIXES = "@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
CLEAN = ':ann a :Person ; :worksFor :acme ; :born "1990-03-04" . :acme a :Company .'


class ProtocolOnly:
    """A graph that shows nothing of its storage, as an endpoint does."""

    def __init__(self, graph):
        self._graph = graph

    def __getattr__(self, name):
        if name in ("arrays", "term", "warnings", "term_counts", "example_triples"):
            raise AttributeError(name)
        return getattr(self._graph, name)


def summary_of(folder, text):
    files = {"g.txt": text} if "|" in text else {"g.ttl": PREFIXES + text}
    return summarise(import_files(folder, files))


def test_types_and_relations_come_with_examples(tmp_path):
    summary = summary_of(tmp_path, CLEAN)
    assert {t["name"]: t["examples"] for t in summary["type_details"]} == {
        "Company": ["acme"],
        "Person": ["ann"],
    }
    relations = {r["words"]: r for r in summary["relation_details"]}
    assert relations["works for"]["example"] == ["ann", "acme"]
    assert relations["born"]["kind"] == "date"
    assert summary["warnings"] == []


def test_the_protocol_is_enough(tmp_path):
    graph = import_files(tmp_path, {"g.ttl": PREFIXES + CLEAN})
    expected = summarise(graph)
    del expected["literals"]
    assert summarise(ProtocolOnly(graph)) == expected


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Ann|CbG|Bob\nAnn|P17|Bob\nAnn|in|Rome\n", ["2 relations have opaque names", "CbG, P17"]),
        (':Q1 a :Person ; :surname "Lee" .', ["no names: Person", 'labels = ["surname"]']),
        ("Q1|knows|Q2\nQ2|knows|Q3\n", ["Most names are codes"]),
        ("Ann|category|Staff\n", ['types = ["category"]']),
        (':ann :born "03/04/2020" .', ["03/04/2020"]),
        ("东京|位于|日本\n", [MULTILINGUAL]),
        ("Москва|capital of|Россия\n", [MULTILINGUAL]),
        (':k rdfs:label "Köln"@de ; :river :r . :r rdfs:label "Rhein"@de .', ["'de'"]),
    ],
)
def test_a_warning_says_what_to_change(tmp_path, text, parts):
    (warning,) = summary_of(tmp_path, text)["warnings"]
    assert all(part in warning for part in parts)
