from datetime import date, datetime

import networkx
import pandas
import pyarrow
import pyoxigraph
import pytest
import rdflib
from ingest.reading import parquet, read, read_sources, workbook
from pyoxigraph import RdfFormat

from hoptrail.errors import InputError

TURTLE = '<a:zoë> <a:name> "Zoë"@fr ; <a:age> 7 ; <a:has> [ <a:size> 1.5 ] .\n'
RDF_XML = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE rdf:RDF [<!ENTITY {}>]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="http://x/">
<rdf:Description rdf:about="http://x/a"><x:p>&e;</x:p></rdf:Description></rdf:RDF>"""
STAFF = {
    "name": ["Ann", "Bo"],
    "born": [datetime(1990, 3, 4), None],
    "height": [1.234, 2.0],
    "code": ["007", "NA"],
}
STAFF_ROWS = [list(STAFF), *zip(*STAFF.values(), strict=True)]
STAFF_FACTS = {
    *(("Ann", "born", "1990-03-04"), ("Ann", "height", "1.234"), ("Ann", "code", "007")),
    *(("Bo", "height", "2"), ("Bo", "code", "NA"), ("Ann", "a", "thing"), ("Bo", "a", "thing")),
}


@pytest.mark.parametrize("suffix", ["nt", "nq", "trig", "rdf", "jsonld"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_rdf_syntax_gives_the_same_triples(tmp_path, suffix, encoding):
    turtle = TURTLE.replace("<a:", "<http://x/")
    syntax = RdfFormat.from_extension(suffix)
    graph = pyoxigraph.NamedNode("a:g") if syntax.supports_datasets else None
    quads = [
        pyoxigraph.Quad(*quad.triple, graph) for quad in pyoxigraph.parse(turtle, RdfFormat.TURTLE)
    ]
    content = pyoxigraph.serialize(quads, format=syntax).decode().encode(encoding)
    got, expected = read(tmp_path, {f"a.{suffix}": content}), read(tmp_path, {"a.ttl": turtle})
    assert got.facts == expected.facts
    assert got.literals == expected.literals


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.owl", RDF_XML.format("ISO-8859-1", 'e "ééé"').encode("latin-1")),
        ("a.xml", RDF_XML.format("UTF-8", 'e "ééé"')),
        ("a.owl", '@prefix x: <http://x/> . x:a x:p "ééé" .'),
        ("a.txt", '# a dump\n<http://x/a> <http://x/p> "ééé" .\n'),
        ("a.json", '{"@context": {"@vocab": "http://x/"}, "@id": "http://x/a", "p": "ééé"}'),
    ],
)
def test_content_tells_what_a_suffix_does_not(tmp_path, name, content):
    assert read(tmp_path, {name: content}).spelled == {("http://x/a", "http://x/p", "ééé")}


def test_nothing_outside_a_file_is_read(tmp_path):
    (tmp_path / "context.json").write_text('{"@context": {"@vocab": "http://x/"}}')
    address = (tmp_path / "context.json").as_uri()
    for files in (
        {"a.rdf": RDF_XML.format("UTF-8", f'e SYSTEM "{address}"')},
        {"a.jsonld": f'{{"@context": "{address}", "@id": "a:a", "p": 1}}'},
    ):
        with pytest.raises(InputError, match="fetches nothing"):
            read(tmp_path, files)


def test_typed_tables_give_the_same_facts(tmp_path):
    offset = [[], *([None, *row] for row in [["Our staff"], *STAFF_ROWS])]
    sheets = {"Read me": [["Made by", "Ann"]], "Sheet1": offset}
    for got in (
        read(tmp_path, {"a.xlsx": workbook(sheets)}, decimal="comma"),
        read(tmp_path, {"a.parquet": parquet(STAFF)}),
        read_sources([pandas.DataFrame(STAFF)]),
        read_sources([pandas.DataFrame(STAFF).set_index("name")]),
        read_sources([pyarrow.table(STAFF)]),
    ):
        assert got.spelled == STAFF_FACTS
        assert {("Ann", "height", 1.234), ("Ann", "born", date(1990, 3, 4))} <= got.facts


def test_lists_are_several_values_and_a_column_may_mix_types():
    frame = pandas.DataFrame({"name": ["Ann", 1984], "tags": [["a", "b"], []]})
    assert read_sources([frame]).spelled == {
        *(("Ann", "tags", "a"), ("Ann", "tags", "b"), ("Ann", "a", "thing"), ("1984", "a", "thing"))
    }
    assert read_sources([pandas.DataFrame([("a", "r", "b")])]).facts == {("a", "r", "b")}


def test_two_frames_keep_their_own_numbering():
    frames = [pandas.DataFrame({"id": [1], "name": [name]}) for name in ("Ann", "Oslo")]
    assert {"Ann", "Oslo"} <= set(read_sources(frames).names.values())


def test_a_workbooks_sheets_are_read_together_or_one_is_chosen(tmp_path):
    def edit(book):
        book["Nodes"]["C2"].number_format = "000"
        book["Old"].sheet_state = "hidden"

    sheets = {
        "Nodes": [["id", "name", "code", "sum"], [1, "Ann", 7, "=1+1"], [2, "Bo"]],
        "Edges": [["source", "type", "target"], [1, "knows", 2]],
        "Old": [["x", "r", "y"]],
    }
    files = {"a.xlsx": workbook(sheets, edit)}
    got = read(tmp_path, files)
    assert got.spelled == {
        ("1", "name", "Ann"),
        ("1", "code", "007"),
        ("2", "name", "Bo"),
        ("1", "knows", "2"),
    }
    assert "hidden sheet" in got.warnings
    assert "formulas have no saved result" in got.warnings
    assert read(tmp_path, files, sheet="old").facts == {("x", "r", "y")}
    with pytest.raises(InputError, match="no sheet 'New'"):
        read(tmp_path, files, sheet="New")


@pytest.mark.parametrize("kind", [networkx.DiGraph, networkx.MultiDiGraph, networkx.Graph])
def test_a_network_is_the_same_in_memory_and_as_graphml(tmp_path, kind):
    graph = kind()
    graph.add_node(1, label="Ann", kind="Person", height=1.5)
    graph.add_edge(1, 2, relation="knows")
    networkx.write_graphml(graph, tmp_path / "a.graphml")
    expected = {
        ("1", "label", ("Ann",)),
        ("1", "a", "Person"),
        ("1", "height", 1.5),
        ("1", "knows", "2"),
    }
    expected |= set() if graph.is_directed() else {("2", "knows", "1")}
    for got in (read_sources([graph]), read_sources([tmp_path / "a.graphml"])):
        assert got.facts == expected
        assert got.names == {"1": "Ann", "2": "2", "Person": "Person"}


def test_graphml_has_defaults_drawn_labels_and_edge_properties(tmp_path):
    content = """<graphml xmlns:y="y"><key id="g" for="node" yfiles.type="nodegraphics"/>
    <key id="w" for="edge" attr.name="weight" attr.type="double"><default>1.50</default></key>
    <graph><node id="a" labels=":Cat:Pet"><data key="g">
    <y:S><y:NodeLabel>Tom</y:NodeLabel></y:S></data>
    </node><edge source="a" target="b"/></graph></graphml>"""
    got = read(tmp_path, {"a.graphml": content})
    assert got.names["a"] == "Tom"
    assert {("a", "a", "Pet"), ("_:a.linked to.b", "linked to.weight", "1.50")} <= got.spelled


def test_an_rdflib_graph_is_read_and_other_objects_are_refused(tmp_path):
    graph = rdflib.Graph().parse(data=TURTLE, format="turtle")
    assert read_sources([graph]).facts == read(tmp_path, {"graph.ttl": TURTLE}).facts
    with pytest.raises(InputError, match="type int"):
        read_sources([3])
