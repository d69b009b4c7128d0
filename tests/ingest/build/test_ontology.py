import pytest

from hoptrail.api.graphs import import_graph, info, link
from hoptrail.graph.terms import Node
from hoptrail.plans.legal.grammar import Grammar

O = "http://example.org/ontology#"  # noqa: E741
HEAD = f"""
@prefix : <http://example.org/site#> . @prefix o: <{O}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
o:Pump a owl:Class ; rdfs:subClassOf o:Machine ; o:tagged o:Water ; o:note "moves water" .
o:Boiler a owl:Class ; rdfs:subClassOf o:Machine .
o:Fan_Pump a owl:Class . o:Circulator a owl:Class ; owl:equivalentClass o:Pump .
o:Water a o:Tag . o:Spare a o:Tag ; o:broader o:Water . o:Old_Pump o:replacedBy o:Pump .
o:Litre a o:Unit ; rdfs:label "litre" . o:Machine o:usualUnit o:Litre .
"""
ONTOLOGY = HEAD + "".join(
    f'o:Kind{n} a owl:Class ; rdfs:label "Pump model {n}" ; sh:rule [ sh:name "rule" ] .\n'
    for n in range(150)
)
DATA = "".join(f":P_{n}a a o:Pump ; o:feeds :P_{n + 1}a ; o:unit o:Litre .\n" for n in range(12))


def imported(folder, text, description=None):
    (folder / "site.ttl").write_text(text)
    return import_graph(folder / "site.ttl", folder / "graph", description)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("site"), ONTOLOGY + DATA)


def names(graph, text):
    return {
        match.get("name") or match["value"] for m in link(graph, text) for match in m["matches"]
    }


def test_the_types_and_relations_are_the_datas(site):
    summary = info(site)
    assert [entry["name"] for entry in summary["type_details"]] == ["Pump", "Unit", "Machine"]
    shown = [r["words"] for r in summary["relation_details"] if not (r["hidden"] or r["gives"])]
    assert shown == ["feeds", "unit"]
    assert summary["triples"] - summary["ontology_triples"] == 3 * 12 + 2


def test_no_step_leads_into_the_ontology(site):
    hops = Grammar(site).available(site.select([Node(O + "Pump")]), None).hops
    assert {site.schema.relations[hop.relation].words for hop in hops} <= {
        *("type", "sub class of", "feeds", "unit")
    }


def test_only_what_the_data_uses_links(site):
    assert names(site, "which pump moves water by a rule, in litres?") == {"Pump", "litre"}


def test_an_unused_class_links_by_its_whole_name_and_an_equivalent_as_the_used_one(site):
    assert names(site, "how many boilers?") == {"Boiler"}
    assert names(site, "a fan") == set()
    assert names(site, "circulators") == {"Pump"}


@pytest.mark.parametrize(
    ("text", "description"),
    [(ONTOLOGY, None), (HEAD + DATA, None), (ONTOLOGY + DATA, {"kinds": {"keep_ontology": True}})],
    ids=["no data", "small", "kept"],
)
def test_an_ontology_may_stay(tmp_path, text, description):
    schema = imported(tmp_path, text, description).schema
    assert not schema.ontology_triples
    assert not any(relation.hidden for relation in schema.relations.values())
