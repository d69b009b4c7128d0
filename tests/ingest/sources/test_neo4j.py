import os
from pathlib import Path

import pytest
from graph.imported import import_files, names, triples

from hoptrail.errors import InputError
from hoptrail.graph.iris import RDF_TYPE, XSD
from hoptrail.graph.terms import Literal, Node
from hoptrail.ingest.importing import import_graph

PEOPLE = ":ID,name\n1,Ann\n2,Bo\n"


def test_properties_become_relations_and_labels_become_types(tmp_path):
    text = (
        "code:ID,name,born:date,agent:int,tags:string[],note:IGNORE,:LABEL\n"
        "p1,Ann,1990,007,a;b,secret,Person;FieldAgent\nPerson,,,,,,Person\n"
    )
    graph = import_files(tmp_path, {"nodes.csv": text})
    assert triples(graph) == {
        ("p1", "code", Literal("p1")),
        ("p1", "name", Literal("Ann")),
        ("p1", "born", Literal("1990", XSD + "gYear")),
        ("p1", "agent", Literal("007", XSD + "integer")),
        ("p1", "tags", Literal("a")),
        ("p1", "tags", Literal("b")),
        ("p1", RDF_TYPE, ":Person"),
        ("p1", RDF_TYPE, "FieldAgent"),
        ("Person", "code", Literal("Person")),
        ("Person", RDF_TYPE, ":Person"),
    }
    assert names(graph) == {
        "p1": "Ann",
        "Person": None,
        ":Person": "Person",
        "FieldAgent": "Field Agent",
    }
    assert graph.schema.types == (Node(":Person"), Node("FieldAgent"))
    assert graph.schema.relations["name"].label


def test_ids_take_their_space_only_where_they_clash(tmp_path):
    files = {
        "people.csv": ":ID(Person),name,title\n1,Ann,Director\n2,Bo,\n",
        "films.csv": ":ID(Film),title\n1,Heat\n",
        "roles.csv": ":START_ID(Person),:END_ID(Film),:TYPE\n2,1,ACTED_IN\n",
    }
    graph = import_files(tmp_path, files)
    assert names(graph) == {"Person:1": "Ann", "2": "Bo", "Film:1": "Heat"}
    assert ("2", "ACTED_IN", "Film:1") in triples(graph)
    assert not graph.schema.relations["title"].label


def test_each_relationship_with_properties_gets_its_own_mediator(tmp_path):
    payments = ":START_ID,:END_ID,:TYPE,amount:int\n1,2,PAID,5\n1,2,PAID,5\n2,1,PAID,\n"
    graph = import_files(tmp_path, {"people.csv": PEOPLE, "paid.csv": payments})
    mediators = [id for id, name in names(graph).items() if name is None]
    assert len(mediators) == 2
    expected = {("1", "PAID", "2"), ("2", "PAID", "1")}
    for id in mediators:
        expected |= {
            ("1", "PAID.details", id),
            (id, "PAID.target", "2"),
            (id, "PAID.amount", Literal("5")),
        }
    assert {triple for triple in triples(graph) if triple[1] != "name"} == expected
    assert graph.schema.relations["PAID.amount"].words == "paid amount"


def test_header_files_find_their_data_by_name_or_by_order(tmp_path):
    files = {
        "people-part1.csv": "1,Ann\n",
        "people_header.csv": ":ID,name\n",
        "people-part2.csv": "2,Bo\n",
        "edge_header.csv": ":START_ID,:END_ID,:TYPE\n",
        "friends.csv": "1,2,KNOWS\n",
    }
    assert triples(import_files(tmp_path, files)) == {
        ("1", "name", Literal("Ann")),
        ("2", "name", Literal("Bo")),
        ("1", "KNOWS", "2"),
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", ":START_ID,:END_ID,:TYPE\n1,9,R\n", r"b\.csv, line 2: the :END_ID '9' is the id"),
        ("b.csv", ":START_ID,:END_ID,:TYPE\n1,2,\n", "line 2: the :TYPE is empty"),
        ("b.csv", ":START_ID,:TYPE\n1,R\n", "line 1: expected one :ID column"),
        ("b.csv", ":ID,name\n3,Cy\n1,Di\n", "line 3: another node already has the id '1'"),
        ("b.csv", ":ID,name\n3,Cy,Jr\n", "line 2: expected 2 columns"),
        ("b.csv", ":ID,age:int\n3,old\n", "line 2: age is declared int, but holds 'old'"),
        ("b.csv", ":ID,born:date\n3,32956\n", "line 2: born is declared date"),
        ("b.csv", ":ID,age:years\n3,4\n", "line 1: the column 'age:years'"),
        ("b_header.csv", ":ID,name\n", "header with no data file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        import_files(tmp_path, {"people.csv": PEOPLE, name: content})


@pytest.mark.skipif("HOPTRAIL_DATA" not in os.environ, reason="needs the benchmark data")
def test_a_real_export_imports(tmp_path):
    schema = import_graph([Path(os.environ["HOPTRAIL_DATA"], "pole/graph")], tmp_path / "g").schema
    assert schema.relations[RDF_TYPE].triples == 61_521
    assert schema.day_first is True
    assert [schema.relations[id].kind for id in ("date", "call_time", "nhs_no")] == [
        "date",
        "time",
        None,
    ]
