"""Every key of a description file is accepted under its released name, and changes the graph."""

import contextlib
import functools
import gzip
import time

import openpyxl
import pytest
from released.stored import Mock, recorded

import hoptrail

TURTLE = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:ann a :Emp ; rdfs:label "Ann"@en, "Anke"@de ; :voll "Ann Lee" ; :ruf "Nan" ; :mgr :bo .
:ann :art :Chef .
:bo a :Emp ; rdfs:label "Bo"@en ; :voll "Bo Wu" ; :art :Koch .
:Chef :unter :Koch .
:mgr a owl:ObjectProperty ; rdfs:domain :Emp ; rdfs:range :Emp .
"""
TURTLE += "".join(f"<urn:k:{n}> a owl:Class ; :note [ :number {n} ] .\n" for n in range(200))
TURTLE += "".join(f"<http://staff.example/{n}> a :Emp ; :mgr :ann .\n" for n in range(12))
PEOPLE = "code,who,sort,buddy\n7,Ann,cook,8\n8,Bo,baker,9\n9,Cy,cook,7\n"
THINGS = "id,name,nick,sort\n1,Ann,Nan,cook\n2,Bo,Bob,cook\n"
EDGES = "a,b,c,d\nAnn,knows,Bo,Cy\nBo,knows,Cy,Ann\nCy,likes,Ann,Bo\n"
COLUMNS = {"subject": "a", "relation": "b", "object": "c"}

# Each key's value, and a file that it makes a difference to.
READ = {
    "encoding": ("cp1251", "id,name\n1,Жанна\n2,Bo\n".encode("cp1251")),
    "delimiter": (";", "name;a,b,c\nAnn;1,2,3\nBo;4,5,6\n"),
    "quoted": (False, 'id,name\n1,"Ann"\n2,"Bo"\n'),
    "decimal": ("comma", "name;height\nAnn;1,250\nBo;2,500\n"),
    "dates": ("day-first", "name,born\nAnn,03/04/2020\nBo,05/06/2021\n"),
    "serials": ("dates", "name,start date\nAnn,45292\nBo,45300\n"),
    "header": (False, "subject,relation,object\nAnn,knows,Bo\nBo,knows,Cy\n"),
    "totals": (True, "name,pay\nAnn,1\nBo,2\nCy,7\n"),
    "id": ("nick", THINGS),
    "name": ("nick", THINGS),
    "type": ("sort", THINGS),
    "links": (["buddy"], PEOPLE.replace("code", "id")),
    "separator": (";", "name,skills\nAnn,sewing;welding\nBo,baking\n"),
    "skip_broken": (True, "id,name\n1,Ann\n2,Bo,x,y\n3,Cy\n"),
    "files": ({"*.csv": {"name": "nick"}}, THINGS),
}
RDF = {
    "names": {"language": "de", "labels": ["voll"], "aliases": ["ruf"]},
    "kinds": {"types": ["art"], "subclasses": ["unter"], "keep_ontology": True},
    "relations": {"words": "boss", "synonyms": ["chief"], "hide": True},
    "types": {"words": "employee", "synonyms": ["worker"], "hide": True},
}
RDF["relations"] |= {"symmetric": True, "hierarchy": True}
TESTED_ALONE = {"read.sheet", "read.exclude", "read.max_unpacked_mb"}
TESTED_ALONE |= {f"endpoint.{key}" for key in ("graph", "seconds", "survey_seconds", "retries")}
TESTED_ALONE |= {f"endpoint.{key}" for key in ("page_size", "most_members", "most_names")}


def seen(source, description):
    """Return what a user can see of a graph, or None if it is refused."""
    try:
        graph = hoptrail.open_graph(source, description)
    except hoptrail.InputError:
        return None
    hoptrail.export_graph(graph, export := source.with_name("export.nt"))
    summary = hoptrail.info(graph) | {"warnings": []}
    return summary, export.read_text(encoding="utf-8"), hoptrail.link(graph, "Nan")


def assert_takes_effect(source, description, usual=None):
    assert seen(source, description) not in (None, seen(source, usual))


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_no_key_is_left_untested():
    old = recorded("keys")["description"]
    tables = RDF | {"read": READ | COLUMNS}
    tested = {f"{table}.{key}" for table, keys in tables.items() for key in keys}
    assert tested | TESTED_ALONE == {f"{table}.{key}" for table in old for key in old[table]}


@pytest.mark.parametrize("key", READ)
def test_a_key_of_read_takes_effect(tmp_path, key):
    value, content = READ[key]
    assert_takes_effect(written(tmp_path / "people.csv", content), {"read": {key: value}})


@pytest.mark.parametrize("key", COLUMNS)
def test_a_key_chooses_a_column_of_an_edge_list(tmp_path, key):
    source = written(tmp_path / "edges.csv", EDGES)
    assert_takes_effect(source, {"read": COLUMNS | {key: 4}}, {"read": COLUMNS})


def test_sheet_chooses_one_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for title, name in (("old", "Ann"), ("new", "Bo")):
        sheet = book.create_sheet(title)
        for row in (["name", "town"], [name, "Leeds"], [f"{name} junior", "York"]):
            sheet.append(row)
    book.save(tmp_path / "people.xlsx")
    assert_takes_effect(tmp_path / "people.xlsx", {"read": {"sheet": "new"}})


def test_exclude_leaves_out_files_of_a_folder(tmp_path):
    (tmp_path / "graph").mkdir()
    written(tmp_path / "graph/old.csv", THINGS)
    written(tmp_path / "graph/new.ttl", TURTLE)
    assert_takes_effect(tmp_path / "graph", {"read": {"exclude": ["old*"]}})


def test_max_unpacked_mb_limits_a_compressed_file(tmp_path):
    source = written(tmp_path / "g.ttl.gz", gzip.compress((TURTLE + "#\n" * 2**20).encode()))
    assert seen(source, None) and not seen(source, {"read": {"max_unpacked_mb": 1}})


@pytest.mark.parametrize(("table", "key"), [(table, key) for table in RDF for key in RDF[table]])
def test_a_key_about_names_types_or_relations_takes_effect(tmp_path, table, key):
    entry, usual = (
        {key: RDF[table][key]},
        {"kinds": {"types": ["art"]}} if key == "subclasses" else {},
    )
    if name := {"relations": "mgr", "types": "Emp"}.get(table):
        entry = {name: entry}
    description = {table: usual.get(table, {}) | entry}
    assert_takes_effect(written(tmp_path / "g.ttl", TURTLE), description, usual)


@pytest.fixture
def endpoint(company, tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    with Mock((company / "company.ttl").read_text(encoding="utf-8")) as server:
        yield server


def test_graph_and_page_size_reach_the_endpoint(endpoint):
    hoptrail.open_graph(endpoint.url, {"endpoint": {"graph": "urn:test:one", "page_size": 97}})
    forms = [form for _, form in endpoint.requests]
    assert all(form["default-graph-uri"] == ["urn:test:one"] for form in forms)
    assert any("LIMIT 97" in form["query"][0] for form in forms)


def test_most_names_limits_the_survey(endpoint):
    assert not hoptrail.link(endpoint.url, "Notelark", {"endpoint": {"most_names": 1}})
    assert hoptrail.link(endpoint.url, "Notelark")


def test_most_members_limits_what_is_fetched(endpoint, company):
    def answer(**keys):
        graph = hoptrail.open_graph(endpoint.url, {"endpoint": keys})
        return hoptrail.ask(graph, "Which of the games has the lowest price?", company / "model")

    assert answer(most_members=2) != answer()


def test_retries_and_the_time_limits_bound_the_wait(endpoint):
    def open_graph(**keys):
        return hoptrail.open_graph(endpoint.url, {"endpoint": keys})

    def busy(handler, _):
        handler.reply(b"", 503)

    def slow(seconds, handler, body):
        time.sleep(seconds)
        with contextlib.suppress(OSError):  # the client has left
            handler.reply(body)

    endpoint.faults = [busy]
    with pytest.raises(hoptrail.HoptrailError, match="503"):
        open_graph(retries=0)
    endpoint.faults = [functools.partial(slow, 0.2)] * 5
    with pytest.raises(hoptrail.HoptrailError, match=r"0\.05 s"):
        open_graph(retries=0, survey_seconds=0.05)
    endpoint.faults = [busy]
    open_graph(retries=1)
    graph = open_graph(retries=0, seconds=1)
    endpoint.faults = [functools.partial(slow, 2)]
    with pytest.raises(hoptrail.HoptrailError, match="1 s"):
        hoptrail.link(graph, "Notelark")
