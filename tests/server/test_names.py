import pytest

import hoptrail
from hoptrail.server.names import search_names

TURTLE = """
@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:City rdfs:label "city" . :Film rdfs:label "film" .
:paris1 a :City ; rdfs:label "Paris" ; :country :france ; :motto "Fluctuat nec mergitur" .
:paris2 a :Film ; rdfs:label "Paris" .
:last a :Film ; rdfs:label "Last Night in Paris" ; :shotIn :paris1, :zurich, :france, :parish .
:parish rdfs:label "Parish Hall" .
:zurich a :City ; rdfs:label "Zürich" .
:france rdfs:label "France" .
"""


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "graph.ttl"
    path.write_text(TURTLE, encoding="utf-8")
    return hoptrail.open_graph(path)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("paris", ["paris1", "paris2", "parish", "last"]),
        ("night in pa", ["last"]),
        ("ha", ["parish"]),
        ("ZUR", ["zurich"]),
        ("frnace", ["france"]),
        ("urn:x:zurich", ["zurich"]),
        ('" OR * \x00', []),
        (" ", []),
    ],
)
def test_names_are_found_as_they_are_typed(graph, text, ids):
    found = search_names(graph, text, 10)["names"]
    assert [match["id"].removeprefix("urn:x:") for match in found] == ids


def test_namesakes_are_told_apart(graph):
    city, film = search_names(graph, "Paris", 2)["names"]
    assert city["description"].startswith("city; country: France") and film["description"] == "film"


def test_values_are_listed_apart(graph):
    assert search_names(graph, "fluct", 5) == {"names": [], "values": ["Fluctuat nec mergitur"]}
