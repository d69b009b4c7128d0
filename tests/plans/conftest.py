import pytest
from graph.imported import import_files
from plans.shop import write_shop

from hoptrail.ingest.importing import import_graph

TOWNS = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:Port rdfs:subClassOf :Town .
:Alba a :Port ; :region :North ; :population 900 ; :road :Brig, :Cray ; :motto "ever on"@en .
:Brig a :Town ; :region :North ; :population 400 ; :road :Alba, :Cray .
:Cray a :Town ; :region :South ; :population 400 ; :road :Dun .
:Dun a :Port ; :region :South .
:North :partOf :Isle . :South :partOf :Isle . :Isle :partOf :Realm .
:Alba :office :t1, :t2, :t3 .
:t1 :holder :Ann ; :title :Mayor ; :from "2001-05-01"^^xsd:date ; :to "2009-03-01"^^xsd:date .
:t2 :holder :Bo ; :title :Mayor ; :from "2009-03-02"^^xsd:date .
:t3 :holder :Cy ; :title :Clerk ; :from "2012-01-01"^^xsd:date .
:Ann :town.born.in :Brig . :Bo :town.born.in :Dun .
"""


@pytest.fixture(scope="session")
def towns(tmp_path_factory):
    return import_files(tmp_path_factory.mktemp("towns"), {"towns.ttl": TOWNS})


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return import_graph([write_shop(folder)], folder / "graph")
