import gc
import json
import tempfile
import tomllib

import pytest
import rdflib

from hoptrail import InputError
from hoptrail.api.graphs import describe, import_graph, info, link, open_graph
from hoptrail.description.tables import read_description
from hoptrail.graph.terms import Hop, Node

EX = "http://example.org/"
TURTLE = f"""
@prefix : <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:p1 a :Emp ; rdfs:label "Ann"@en, "Anna"@de ; :wf :c1 ; :auditBy "robot" ; :auditId "x9" ;
    :called "Ann Lee" ; :handle "annie" ; :category :Staff .
:p2 a :Emp, :Row ; rdfs:label "Bob" ; :wf :c1 ; :mt :p1 .
:c1 a :Org ; rdfs:label "Acme" .
:r1 a :Row ; rdfs:label "Leftover" .
"""
WORDS = {
    "relations": {
        "wf": {"words": "works for", "synonyms": ["employed by"]},
        EX + "mt": {"symmetric": True, "hierarchy": True},
        "audit*": {"hide": True},
        "auditId": {"hide": False},
    },
    "types": {"Emp": {"words": "employee", "synonyms": "staff member"}, "Row": {"hide": True}},
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "staff.ttl").write_text(TURTLE)
    return tmp_path / "staff.ttl"


def linked(graph, text):
    return {match.get("id") or match["value"] for m in link(graph, text) for match in m["matches"]}


def test_relations_get_their_words_and_marks(source):
    relations = open_graph(source, WORDS).schema.relations
    assert (relations[EX + "wf"].words, relations[EX + "wf"].synonyms) == (
        "works for",
        ("employed by",),
    )
    assert relations[EX + "mt"].symmetric and relations[EX + "mt"].hierarchy
    assert [id for id, relation in relations.items() if relation.hidden] == [EX + "auditBy"]


def test_a_type_links_by_its_words_and_synonyms(source):
    graph = open_graph(source, WORDS)
    assert graph.name(Node(EX + "Emp")) == "employee"
    for text in ("how many employees?", "staff members", "Emp"):
        assert EX + "Emp" in linked(graph, text)


def test_what_is_hidden_is_neither_offered_nor_linked(source):
    graph = open_graph(source, WORDS)
    ann, hop = graph.select([Node(EX + "p1")]), Hop(EX + "auditBy")
    assert hop not in graph.hops(ann) and hop not in graph.cooccurring(Hop(EX + "wf"))
    assert graph.follow(ann, hop).size == 1
    assert linked(graph, "robot, Row, Leftover and Bob") == {EX + "p2"}
    assert len(linked(source, "robot, Row, Leftover and Bob")) == 4


def test_names_and_types_come_from_the_chosen_relations(source):
    assert open_graph(source, {"names": {"language": "de"}}).name(Node(EX + "p1")) == "Anna"
    chosen = {"names": {"labels": "called", "aliases": "handle"}, "kinds": {"types": "category"}}
    graph = open_graph(source, chosen)
    assert graph.name(Node(EX + "p1")) == "Ann Lee"
    assert all(Node(EX + "p1") in graph.names.exact(name) for name in ("Ann", "Anna", "annie"))
    assert Node(EX + "Staff") in graph.schema.types
    assert not graph.schema.relations[EX + "called"].label


def test_a_relation_of_an_edge_list_can_give_names(tmp_path):
    (tmp_path / "g.txt").write_text("p1|called|Ann\np1|knows|p2\np2|called|Bob\n")
    graph = import_graph(tmp_path / "g.txt", tmp_path / "g", {"names": {"labels": ["called"]}})
    assert graph.name(Node("p1")) == "Ann"
    assert graph.names.exact("p1") == [Node("p1")]


def test_only_a_change_that_shapes_the_import_makes_another(source):
    for description, imports in ((None, 1), (WORDS, 1), ({"names": {"language": "de"}}, 2)):
        open_graph(source, description)
        assert len(list((source.parent / "cache" / "graphs").glob("staff*"))) == imports


def test_a_cached_import_does_not_pass_its_words_on(source):
    open_graph(source, WORDS)
    assert open_graph(source).schema.relations[EX + "wf"].words == "wf"


def test_an_imported_graph_keeps_its_description_until_another_is_given(source, tmp_path):
    import_graph(source, tmp_path / "g", WORDS | {"names": {"language": "de"}}, dates="day-first")
    assert open_graph(tmp_path / "g").schema.relations[EX + "wf"].words == "works for"
    other = open_graph(tmp_path / "g", {"names": {"language": "de"}})
    assert other.schema.relations[EX + "wf"].words == "wf"
    with pytest.raises(InputError, match=r"(?s)language under \[names\].*hoptrail import"):
        open_graph(tmp_path / "g", {"names": {"language": "fr"}})


def test_a_graph_stored_without_the_optional_fields_opens(source, tmp_path):
    before = import_graph(source, tmp_path / "g").schema
    schema, origin, manifest = (
        json.loads((tmp_path / "g" / f"{name}.json").read_text())
        for name in ("schema", "sources", "hoptrail")
    )
    del origin["warnings"]
    schema = dict(list(schema.items())[:8])
    schema["relations"] = {k: dict(list(r.items())[:16]) for k, r in schema["relations"].items()}
    for name, data in (
        ("schema.json", schema),
        ("sources.json", origin),
        ("hoptrail.json", manifest),
    ):
        manifest["files"][name] = (tmp_path / "g" / name).write_text(json.dumps(data))
        manifest["files"].pop("hoptrail.json", None)
    assert open_graph(tmp_path / "g").schema == before


def test_an_entry_for_nothing_warns_with_the_nearest_id(source, caplog):
    open_graph(source, {"relations": {"caled": {"words": "is called"}}})
    assert "Did you mean 'called'?" in caplog.text


@pytest.mark.parametrize("given", [None, WORDS | {"read": {"files": {"*.csv": {"id": 1}}}}])
def test_a_draft_changes_nothing(source, given):
    draft = tomllib.loads(describe(source, given))
    assert draft["relations"]["wf"]["words"] == ("works for" if given else "wf")
    assert info(source, draft) == info(source, given)


def test_a_draft_quotes_any_id(tmp_path):
    (tmp_path / "g.tsv").write_text('from\ttype\tto\na\tsays "x.y"\\\x7f\tb\na\t読む\tb\n')
    assert set(tomllib.loads(describe(tmp_path / "g.tsv"))["relations"]) == {
        'says "x.y"\\\x7f',
        "読む",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_description_may_be_saved_on_windows(tmp_path, encoding):
    (tmp_path / "d.toml").write_bytes('[relations.a]\r\nwords = "é"\r\n'.encode(encoding))
    assert read_description(tmp_path / "d.toml").relations["a"].words == "é"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[relations.a]\nwords = binds", "not valid TOML.*line 2"),
        (
            b'[relations.a]\nwords = "x"\n[relations.b]\nword = "y"',
            "line 4: .*Did you mean 'words'",
        ),
        (b'[relations.a]\nhide = true\n[relations.b]\nhide = "yes"', "line 4: .*true or false"),
        (b'[relations.film.genre]\nwords = "x"', r'needs quotes: \[relations."film.genre"\]'),
        (b'[relations]\na = "binds"', "line 2: .*must be a table"),
        (b"[types.a]\nsymmetric = true", "Its keys are words, synonyms, hide"),
        (b'\n[read]\ndates = "british"', "line 3: read.dates .*day-first"),
        (b'[read.files."a.csv"]\nsubjet = 1', "Did you mean 'subject'"),
        (b"[relation.a]", "Did you mean 'relations'"),
        (b'[relations.a]\nwords = "\xe9"', "line 2: this is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_remedy(tmp_path, content, message):
    (tmp_path / "d.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"(?s)d.toml.*{message}"):
        read_description(tmp_path / "d.toml")


def test_a_graph_in_memory_is_kept_on_disk_only_while_it_is_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    graph = open_graph(open_graph(rdflib.Graph().parse(data=TURTLE)), WORDS)
    gc.collect()
    assert linked(graph, "employees") == {EX + "Emp"}
    del graph
    gc.collect()
    assert not list(tmp_path.iterdir())
