import pytest
from ingest.reading import read

from hoptrail.errors import InputError
from hoptrail.graph.iris import RDFS_LABEL, XSD

ADMIN = {
    "nodes.csv": ":ID,:LABEL,born:int,name,title\n0,Film,,,Heat\n1,Person;Actor,1940,Al,\n",
    "edges.csv": ":START_ID,:END_ID,:TYPE,name,roles:string[]\n1,0,ACTED_IN,lead,Vince;Lt\n",
}
APOC_ROWS = (
    '"0",":Film","","","Heat",,,,,\n'
    '"1",":Person:Actor","1940","Al","",,,,,\n'
    ',,,,,"1","0","ACTED_IN","lead","[""Vince"",""Lt""]"\n'
)
APOC = '"_id","_labels","born","name","title","_start","_end","_type","name","roles"\n' + APOC_ROWS
DIALECTS = {
    "apoc": {"all.csv": APOC},
    "apoc with types": {
        "all.csv": "_id:id,_labels:label,born:long,name,title,_start:id,_end:id,_type:label,"
        "name,roles\n" + APOC_ROWS
    },
    "gremlin": {
        "v.csv": "~id,name:String(single),title,born:Int,old:Bool,~label\n"
        "0,,Heat,,,Film\n1,Al,,1940,,Person;Actor\n",
        "e.csv": "~id,~from,~to,~label,name:String,roles:String[]\ne,1,0,ACTED_IN,lead,Vince;Lt\n",
    },
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_property_graph_is_the_same_whoever_exported_it(tmp_path, dialect):
    got, expected = read(tmp_path, DIALECTS[dialect]), read(tmp_path, ADMIN)
    assert ("1", "ACTED_IN", "0") in got.facts and got.names["1"] == "Al"
    assert (got.facts, got.names, got.warnings) == (expected.facts, expected.names, "")


def test_apocs_names_and_texts_stay_as_they_are(tmp_path):
    text = "_id,_labels,dc:title,_start,_end,_type\n0,,[draft],,,\n"
    assert read(tmp_path, {"all.csv": text}).spelled == {("0", "dc:title", "[draft]")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [(",,,,,1,7,KNOWS,,", "'7' is the id of no node"), ("2,:Film", "expected 10 columns")],
)
def test_a_broken_line_of_apocs_keeps_its_number(tmp_path, line, cause):
    files = {"all.csv": f"{APOC}{line}\n"}
    with pytest.raises(InputError, match=f"line 5: .*{cause}"):
        read(tmp_path, files)
    assert read(tmp_path, files, skip_broken=True).facts == read(tmp_path, ADMIN).facts


def test_gremlins_edges_need_no_vertices(tmp_path):
    text = "~id,~from,~to,~label\ne,Al,Heat,ACTED_IN\n"
    assert read(tmp_path, {"e.csv": text}).facts == {("Al", "ACTED_IN", "Heat")}


def test_a_predicate_is_the_relation_even_beside_a_column_of_that_name(tmp_path):
    text = "subject\tpredicate\tobject\trelation\nTBX4\tcontributes_to\tCOPD\tRO:0003304\n"
    assert ("TBX4", "contributes_to", "COPD") in read(tmp_path, {"edges.tsv": text}).facts


def test_edges_under_unknown_headings_get_a_warning_whose_remedy_works(tmp_path):
    files = {"kg.csv": "relation,x_id,x_name,y_id,y_name\ntargets,d1,Aspirin,g1,PTGS1\n"}
    assert 'subject = "COLUMN"' in read(tmp_path, files).warnings
    got = read(tmp_path, files, subject="x_id", object="y_id")
    assert (got.facts, got.names["g1"], got.warnings) == ({("d1", "targets", "g1")}, "PTGS1", "")


@pytest.mark.parametrize("name", ["graph.csv", "graph.ttl.gz", "graph.parquet"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "git lfs pull"),
        ("\n<!DOCTYPE html>\n<html><title>Sign in</title></html>\n", "a web page"),
    ],
)
def test_a_download_that_went_wrong_is_named(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, {name: content})


def test_gephis_undirected_edges_go_both_ways_and_its_type_is_no_property(tmp_path):
    text = "Source,Target,Type,Id,Label\nAl,Bo,Undirected,0,knows\nBo,Cy,Directed,1,pays\n"
    expected = {("Al", "knows", "Bo"), ("Bo", "knows", "Al"), ("Bo", "pays", "Cy")}
    assert read(tmp_path, {"edges.csv": text}).facts == expected


STATEMENTS = [
    ("<urn:x:al>", "<urn:x:likes>", "<http://example.org/tea>"),
    ("<urn:x:al>", f"<{RDFS_LABEL}>", r'"Al \"the pal\", Jr"@en'),
    ("<urn:x:al>", "<urn:x:age>", f'"33"^^<{XSD}integer>'),
]
RESULTS = {
    "g.tsv": "".join("\t".join(row) + "\n" for row in [("?s", "?p", "?o"), *STATEMENTS]),
    "g.csv": "s,p,o\nurn:x:al,urn:x:likes,http://example.org/tea\n"
    f'urn:x:al,{RDFS_LABEL},"Al ""the pal"", Jr"\nurn:x:al,urn:x:age,33\n',
}


@pytest.mark.parametrize("name", RESULTS)
def test_triples_that_a_server_saved_as_a_table_are_rdf(tmp_path, name):
    got = read(tmp_path, {name: RESULTS[name]})
    expected = read(tmp_path, {"g.nt": "".join(" ".join(row) + " .\n" for row in STATEMENTS)})
    assert (got.facts, got.names, got.warnings) == (expected.facts, expected.names, "")
    assert (got.reading.facts.labels, got.iris) == (expected.reading.facts.labels, expected.iris)
    assert (got.literals == expected.literals) == (name == "g.tsv")


def test_a_table_of_triples_has_its_own_blank_nodes_and_broken_lines(tmp_path):
    text = "s,p,o\n_:b,urn:x:p,_:c\nurn:x:a,_:p,1\nurn:x:a,urn:x:p,\n"
    with pytest.raises(InputError, match="line 3: the subject or the relation is no valid IRI"):
        read(tmp_path, {"a.csv": text})
    got = read(tmp_path, {"a.csv": text, "b.csv": text}, skip_broken=True)
    assert got.facts == {(f"_:{n}.csv.1", "urn:x:p", f"_:{n}.csv.2") for n in "ab"}
    assert got.reading.skipped == 4


def test_a_querys_results_are_named_by_the_label_beside_their_iri(tmp_path):
    rows = "item,itemLabel,river\n{0}1,Lyon,Rhône\n{0}1,Lyon,Saône\n{0}2,Paris,Seine\n"
    got = read(tmp_path, {"query.csv": rows.format(base := "http://example.org/Q")})
    assert (got.names[f"{base}1"], got.names[f"{base}2"], got.warnings) == ("Lyon", "Paris", "")
    assert {(f"{base}1", "river", river) for river in ("Rhône", "Saône")} <= got.spelled
    assert (f"{base}2", "a", "item") in got.facts


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("g.owl", '<?xml version="1.0"?>\n<Ontology xmlns="urn:x"/>', "as Turtle"),
        ("g.owl", "Prefix(:=<urn:x:>)\nOntology()", "as Turtle"),
        ("g.obo", "format-version: 1.2\n", "as Turtle"),
        ("g.dot", "digraph { a -> b; }\n", "as GraphML"),
        ("g.cypher", "CREATE (a:Person);\n", "apoc.export"),
    ],
)
def test_a_format_that_is_not_read_says_what_to_export(tmp_path, name, content, remedy):
    with pytest.raises(InputError, match=remedy):
        read(tmp_path, {name: content})
