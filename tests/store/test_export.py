from dataclasses import replace

import pyoxigraph
import pytest
from graph.imported import import_files, names, triples
from hypothesis import given, settings
from hypothesis import strategies as st

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.schema import Schema
from hoptrail.ingest.importing import import_graph
from hoptrail.store.export import export_graph

TABLE = 'Zoë "Z"|born|3 March 1990\nBo\\|born|1985-11-02\nBo\\|x:knows|a:b\nBo\\|is a|Pilot\n'
TURTLE = """@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a <http://www.w3.org/2000/01/rdf-schema#label> "A\\n"@en ; :size 5, 2.5, 1e3 ; :job [ :pay "7" ] ;
   :on "2020-01-01"^^xsd:date ; :rough "0.1"^^xsd:float ; :limit 1, "INF"^^xsd:double ."""


def exported(graph, folder):
    export_graph(graph, folder / "out.nt")
    store = pyoxigraph.Store()
    store.load(path=folder / "out.nt")
    return store


def test_sparql_compares_dates_however_they_were_spelled(tmp_path):
    graph = import_files(tmp_path, {"a.txt": TABLE})
    query = f"""SELECT ?who ?name WHERE {{
        ?who <{iris.parsed_iri(graph.schema, "born")}> ?date ; <{iris.RDFS_LABEL}> ?name .
        FILTER(?date > {iris.typed_literal("date", 600_000_000)}) }}"""
    ((who, name),) = exported(graph, tmp_path).query(query)
    assert iris.node_id(graph.schema, who.value) == name.value == 'Zoë "Z"'


def test_only_relations_that_sparql_compares_as_we_do_go_without_companions(tmp_path):
    graph = import_files(tmp_path, {"a.ttl": TURTLE})
    companions = {
        (quad.predicate.value.rpartition("%2F")[2], quad.object.value)
        for quad in exported(graph, tmp_path)
        if quad.predicate.value.startswith(iris.PARSED_PREFIX)
    }
    expected = {("pay", "7"), ("on", "2020-01-01T00:00:00Z"), ("rough", "0.1"), ("limit", "1")}
    assert companions == expected


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ({"a.txt": TABLE}, iris.RDFS_LABEL),
        ({"a.ttl": TURTLE}, None),
        ({"a.txt": TABLE.replace("a:b", "a: b"), "a.ttl": TURTLE}, iris.SKOS_LABEL),
        ({"n.csv": ":ID,name,age:int,:LABEL\nx,Ann,3,Person\ny,,4,Person\n"}, iris.RDFS_LABEL),
    ],
)
def test_an_export_imports_as_the_same_graph(tmp_path, files, added):
    graph = import_files(tmp_path, files)
    export_graph(graph, tmp_path / "out.nt.gz")
    again = import_graph([tmp_path / "out.nt.gz"], tmp_path / "again")
    assert {triple for triple in triples(again) if triple[1] != added} == triples(graph)
    assert names(again) == names(graph)
    assert (again.schema.iris, again.schema.types) == (graph.schema.iris, graph.schema.types)


def test_an_export_is_only_written_to_an_n_triples_file(tmp_path):
    graph = import_files(tmp_path, {"a.txt": TABLE})
    with pytest.raises(InputError, match=r"\.nt or \.nt\.gz"):
        export_graph(graph, tmp_path / "source" / "a.txt")


PLAIN = Schema({}, (), (), (), None, False, 0, 0)
beginnings = st.sampled_from(["", "_:", "a:", "http://example.org/", iris.NODE_PREFIX, "%41"])


@settings(derandomize=True, deadline=None, database=None)
@given(beginnings, st.text(), st.booleans())
def test_any_id_has_an_iri_that_leads_back_to_it(beginning, rest, rdf):
    schema, id = replace(PLAIN, iris=rdf), beginning + rest
    node, relation = iris.node_iri(schema, id), iris.relation_iri(schema, id)
    assert iris.node_id(schema, pyoxigraph.NamedNode(node).value) == id
    assert iris.relation_id(schema, pyoxigraph.NamedNode(relation).value) == id
