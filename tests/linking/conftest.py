import pytest

from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker

TURTLE = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .

:obama a :Person ; rdfs:label "Barack Obama" ; :born_in :usa ; :gender "male" .
:franklin a :Person ; rdfs:label "Benjamin Franklin" ; :born_in :usa ; :gender "male" .
:kennedy a :Person ; rdfs:label "John F. Kennedy" ; :born_in :usa .
:marley a :Person ; rdfs:label "Bob Marley" ; skos:altLabel "Tuff Gong" ; :born_in :jamaica .
:jordan a :Person ; rdfs:label "Jordan" ; :born_in :usa .
:isa a :Person ; rdfs:label "Isa" ; :surname "Jordan" ; :born_in :italy .
:usa a :Country ; rdfs:label "United States of America" ; :area 9833520 .
:jamaica a :Country ; rdfs:label "Jamaica" ; :area 10991 .
:italy a :Country ; rdfs:label "Italy" ; :area 301340 .
:paris a :City ; rdfs:label "Paris" ; :area 105 ; :twin :tokyo ; :river :seine .
:paris_texas a :City ; rdfs:label "Paris" ; :area 96 .
:tokyo a :City ; rdfs:label "東京" .
:york a :City ; rdfs:label "York" .
:new_york a :City ; rdfs:label "New_York" .
:amelie a :Film ; rdfs:label "Amélie" ; :year 2001 ; :set_in :paris .
:spider a :Film ; rdfs:label "Spider-Man" ; :year 2002 ; :set_in :new_york .
:up a :Film ; rdfs:label "Up" ; :year 2009 ; :sequels 0 ; :animated true .
:airplane a :Film ; rdfs:label "Airplane!" ; :year 1980 .
:nineteen a :Film ; rdfs:label "1984" ; :year 1984 .
:apollo a :Film ; rdfs:label "Apollo 13" ; :year 1995 .
:officer a :Officer ; :rank "Police Constable" ; :surname "Brister" ; :phone "7-(469)440-8216" ;
    :email "b.brister@example.org" ; :postcode "BL1 6RN" .
:call1 a :PhoneCall ; :date "7/08/2017" ; :time "14:44" ; :duration "15" ; :by :officer .
:call2 a :PhoneCall ; :date "26/08/2017" ; :time "15:00" ; :duration "21" ;
    :outcome "Investigation complete; no suspect identified" .
"""


@pytest.fixture(scope="package")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linking")
    (folder / "world.ttl").write_text(TURTLE, encoding="utf-8")
    return import_graph([folder / "world.ttl"], folder / "graph")


@pytest.fixture(scope="package")
def linker(graph):
    return Linker(graph)
