"""An invented harbour: ships, ports and voyages, with a hub, a hierarchy and awkward values."""

import random

from hoptrail.graph.terms import Hop, Node

NS = "http://example.org/harbour/"
SHIPS = 170
AWKWARD = ('say "hi" } ?s ?p ?o #', "back\\u0022slash \\", "line\r\nbreak\x01", "é 中 😀", " ")

_FIXED = r"""
@prefix : <http://example.org/harbour/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Ferry rdfs:subClassOf :Ship . :Tanker rdfs:subClassOf :Ship .
:within rdfs:label "lies in" .
:p0 rdfs:label "Ashmere"@en, "Eschensee"@de ; :within :Northshire ; :twin :p1 ; :depth 12 .
:p1 rdfs:label "Brookfen" ; :within :Northshire ; :twin :p0 ; :depth 7.5 .
:p2 rdfs:label "Cragholt"^^xsd:string ; :within :Southshire ; :twin :p3 ; :depth 12 .
:p3 rdfs:label "Dunwick" ; :within :Southshire ; :depth 3 .
:Northshire :within :Isle . :Southshire :within :Isle .
:Northshire :contains :p0, :p1 . :Southshire :contains :p2, :p3 . :Isle :contains :Northshire .
:p0 :opens "06:30:00"^^xsd:time ; :founded "1871-03-04"^^xsd:date ; :area 1234567.891e0 .
:p1 :opens "07:00:00"^^xsd:time ; :founded "4 May 1902" ; :area 0.12345678901234566e0 .
:p0 :motto "say \"hi\" } ?s ?p ?o #", "back\\u0022slash \\", "line\r\nbreak\u0001" .
:p1 :motto "é 中 😀", " " . :p2 :motto "typed"^^xsd:string, "", false, :é .
"""


def node(name):
    return Node(NS + name)


def hop(name, direction="forward", repeat=False):
    return Hop(NS + name, direction, repeat)


def write_graph(path):
    """Ship n weighs 100 + n % 50, and each of the first 12 made a voyage of n + 1 days."""
    rng, lines = random.Random(0), [_FIXED]
    for n in range(SHIPS):
        kind, home = "Tanker" if n % 5 == 0 else "Ferry", 0 if n < 160 else 1 + n % 3
        lines.append(f':s{n} a :{kind} ; rdfs:label "Ship {n}" ; :home :p{home} .')
        lines.append(f":s{n} :tons {100 + n % 50} .")
        if n < 12:
            lines.append(f":s{n} :voyage [ :to :p{n % 4} ; :days {n + 1} ] .")
        if n % 4 == 0:
            lines.append(f":s{n} :escorts :s{rng.randrange(SHIPS)}, :s{rng.randrange(SHIPS)} .")
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
