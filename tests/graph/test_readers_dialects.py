import pytest
from graph.reading import read

from hoptrail.errors import InputError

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
