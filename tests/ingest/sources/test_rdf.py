import gzip

import pytest
from graph.imported import import_files, names, triples

from hoptrail.errors import InputError
from hoptrail.graph.iris import XSD
from hoptrail.graph.terms import Literal, Node
from hoptrail.graph.vocabulary import relation_words

EX = "http://example.org/"
PREFIXES = f"""@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix dct: <http://purl.org/dc/terms/> .
"""


def turtle(folder, text):
    return import_files(folder, {"a.ttl": PREFIXES + text})


def test_literals_keep_their_spelling_datatype_and_language(tmp_path):
    text = "\ufeff" + PREFIXES + ':a :p 1.50, "x", "x"@fr, "a\\"\\n" .\r\n'
    graph = import_files(tmp_path, {"a.ttl.gz": gzip.compress(text.encode())})
    assert {target for _, _, target in triples(graph)} == {
        Literal("1.50", XSD + "decimal"),
        Literal("x"),
        Literal("x", language="fr"),
        Literal('a"\n'),
    }


def test_blank_nodes_are_each_files_own_and_repeatable(tmp_path):
    files = {"a.nt": "_:x <a:p> _:x .\n", "a.ttl": "_:x <a:p> [] ."}
    graph = import_files(tmp_path, files)
    assert triples(graph) == {("_:a.1", "a:p", "_:a.1"), ("_:a+.1", "a:p", "_:a+.2")}
    assert set(names(graph).values()) == {None}


def test_english_labels_name_nodes_and_the_others_are_aliases(tmp_path):
    graph = turtle(
        tmp_path,
        """:a rdfs:label "Allemagne"@fr, "Germany"@en ; skos:altLabel "FRG" ; dct:title "About" .
        :b :thing.name "Bee" . :c rdfs:label "Japon"@fr ; :name :b .""",
    )
    assert names(graph) == {EX + "a": "Germany", EX + "b": "Bee", EX + "c": "Japon"}
    assert graph.names.exact("FRG") == graph.names.exact("allemagne") == [Node(EX + "a")]
    assert graph.schema.relations[EX + "thing.name"].label
    assert not graph.schema.relations[EX + "name"].label


@pytest.mark.parametrize(
    ("part", "name"),
    [
        ("Caf%C3%A9_de_Flore", "Café de Flore"),
        ("2001_A_Space_Odyssey", "2001 A Space Odyssey"),
        ("AHU01", "AHU01"),
        ("m.0100362r", None),
        ("g.125dz7hh6", None),
        ("Q42", None),
        ("1234", None),
        ("6f1c2a9e-0b7d-4c3e-9a41-52d8e7f0aa13", None),
    ],
)
def test_an_iri_names_its_node_only_with_words(tmp_path, part, name):
    assert turtle(tmp_path, f"<{EX}{part}> :p 1 .").name(Node(EX + part)) == name


def test_serial_ids_stay_unnamed_where_labels_are_the_norm(tmp_path):
    graph = turtle(tmp_path, ':ann rdfs:label "Ann" ; :in :marriage12, :AHU01, <x:room7> .')
    assert list(names(graph).values()) == ["AHU01", "Ann", None, "room7"]


def test_types_and_relations_get_their_words(tmp_path):
    graph = turtle(
        tmp_path, ':x a :PhoneCall ; :P7 :y . :PhoneCall rdfs:subClassOf :Event . :P7 :name "Via" .'
    )
    assert [graph.name(node) for node in graph.schema.types] == ["Phone Call", "Event"]
    assert graph.schema.relations[EX + "P7"].words == "via"


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (EX + "people.person.place_of_birth", "people person place of birth"),
        (EX + "terms#hasHTTPServer", "has http server"),
        ("KNOWS_LW", "knows lw"),
        ("imports/exports", "imports exports"),
        ("→", "→"),
    ],
)
def test_a_relation_reads_as_its_local_name(relation, words):
    assert relation_words(relation) == words


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "holds no triples"),
        ("<a:a> <a:p> 1 .\n<a:a> x:p 2 .\n", "line 2: this is not valid Turtle .*prefix x"),
        (b'<a:a> <a:p> "\xc3\xa9" .\n<a:a> <a:p> "Zo\xeb" .', "line 2: this is not UTF-8"),
        (gzip.compress(b"<a:a> <a:p> 1 .\n" * 99)[:-12], "cut short"),
        ("<< <a:a> <a:p> 1 >> <a:q> 2 .", "statement about the triple"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        import_files(tmp_path, {"a.ttl": content})
