"""Small random graphs in each kind of source, and random plans over every step."""

import csv
import io
from typing import NamedTuple

import pyoxigraph
from graph.imported import import_files

from hoptrail.graph.iris import RDF_TYPE, XSD
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Node, Quantity
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Stop, Top, ValueOf

AWKWARD = [
    'say "hi"',
    "back\\slash",
    "two\nlines",
    "\\u0022 }",
    "tab\t# it's",
    "é 😀",
    "SERVICE <x>",
]
NUMBERS = ["1", "2", "2.0", "2.5", "-3", "1,000", "1000"]
DATES = ["2009-01-01", "1 January 2009", "2009-12-31", "2010-06-15T08:30:00Z", "1999-03-02"]
TIMES = ["08:30", "8:30 am", "12:00:00", "23:59"]
SPANS = {"number": 1.5, "date": 365 * 86_400, "time": 3600}


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str | Literal


def random_graph(rng, source, folder):
    """A graph with ties, cycles, missing values, several values and mixed kinds."""
    things = [f"thing {n}" for n in range(4)] + rng.sample(AWKWARD, 3)
    facts = [
        Fact(rng.choice(things), relation, rng.choice(things))
        for relation in ("knows", "part_of")
        for _ in range(rng.randint(5, 10))
    ]
    typed = [Literal(text, XSD + "integer") for text in ("1", "2", "7", "-3")]
    typed += [Literal("2.5", XSD + "decimal"), Literal("2", XSD + "double")]
    pools = {
        "size": (typed if source == "rdf" else [Literal(text) for text in NUMBERS], 2),
        "weight": ([Literal(text) for text in NUMBERS], 1),
        "began": ([Literal(text) for text in DATES], 1),
        "ended": ([Literal(text) for text in [*DATES, "unknown"]], 2),
        "opens": ([Literal(text) for text in TIMES], 1),
        "mixed": ([Literal(text) for text in NUMBERS[:3] + DATES[:2] + TIMES[:1] + AWKWARD], 3),
    }
    for relation, (pool, most) in pools.items():
        for thing in things:
            count = rng.choice([0, 1, 1, most, most])
            facts += [Fact(thing, relation, value) for value in rng.sample(pool, count)]
    kinds = ["Animal", "Bird", "Owl", "Rock"]
    facts += [Fact(thing, "type", rng.choice(kinds)) for thing in things[1:]]
    if source != "property" and rng.random() < 0.7:
        facts += [Fact("Owl", "subClassOf", "Bird"), Fact("Bird", "subClassOf", "Animal")]
    files = {"rdf": _rdf, "delimited": _delimited, "property": _property}[source](facts, things)
    return import_files(folder, files)


def _rdf(facts, things):
    known = {"type": RDF_TYPE, "subClassOf": "http://www.w3.org/2000/01/rdf-schema#subClassOf"}

    def spell(term):
        if isinstance(term, Literal):
            datatype = pyoxigraph.NamedNode(term.datatype) if term.datatype else None
            language = "en" if term.text == AWKWARD[0] else None
            return str(pyoxigraph.Literal(term.text, datatype=datatype, language=language))
        if term in things:
            number = things.index(term)
            return f"<http://example.org/thing.{number}>" if number else "_:unnamed"
        return f"<{known.get(term, f'http://example.org/{term}')}>"

    return {"facts.nt": "".join(" ".join(map(spell, fact)) + " .\n" for fact in facts)}


def _delimited(facts, things):
    rows = [(s, r, o.text if isinstance(o, Literal) else o) for s, r, o in facts]
    return {"facts.csv": _table([("subject", "relation", "object"), *rows])}


def _property(facts, things):
    columns = ["size", "weight", "began", "ended", "opens", "mixed", "type"]
    nodes = [[":ID", "name", *(f"{column}:string[]" for column in columns[:-1]), ":LABEL"]]
    for number, thing in enumerate(things):
        own = [[o for s, r, o in facts if (s, r) == (thing, column)] for column in columns]
        nodes.append([number, thing, *(";".join(getattr(o, "text", o) for o in c) for c in own)])
    links = [(things.index(s), things.index(o), r) for s, r, o in facts if r not in columns]
    return {
        "nodes.csv": _table(nodes),
        "links.csv": _table([(":START_ID", ":END_ID", ":TYPE"), *links]),
    }


def _table(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


class Planner:
    """Mostly steps that lead somewhere, so that long plans are not all empty."""

    def __init__(self, rng, graph):
        self.rng, self.graph = rng, graph
        self.terms = [graph.term(index) for index in range(len(graph.arrays.values))]

    def plan(self):
        steps, sets = [self._start()], []
        sets.append(steps[0].apply(self.graph, sets, ()))
        for _ in range(self.rng.randint(0, 4)):
            makers = [self._follow, self._follow, self._keep, self._keep, self._during, self._top]
            make = self.rng.choice(makers)
            for _ in range(4):
                reached = (step := make(sets)).apply(self.graph, sets, steps)
                if reached.size:
                    break
            steps.append(step)
            sets.append(reached)
        return (*steps, self._last(sets[-1]))

    def _start(self):
        if self.rng.random() < 0.3:
            return Start(self._types(), instances=True)
        nodes = [term for term in self.terms if isinstance(term, Node)]
        return Start(self._some(self.rng.choice([nodes, nodes, self.terms]), 6))

    def _follow(self, sets):
        exclude = self.rng.randrange(len(sets)) if self.rng.random() < 0.4 else None
        return Follow(self._path(sets[-1], 1)[0], exclude)

    def _keep(self, sets):
        rng = self.rng
        path = self._path(sets[-1], rng.choice([0, 1, 1, 1, 2]))
        ends = self.graph.members(walk(self.graph, sets[-1], path), 99).items
        test = rng.choice(["=", "=", "!=", "!=", "<", "<=", ">", ">=", "has", "has not", "is a"])
        if test in ("has", "has not", "is a"):
            return Keep(path, test, self._types() if test == "is a" else None)
        others = self._some(self.graph.members(sets[-1], 99).items or self.terms, 2)
        operands = [self._quantity(ends), ValueOf(others)]
        if test in ("=", "!="):
            operands.append(self._some(ends or self.terms, 2))
        return Keep(path, test, rng.choice(operands))

    def _during(self, sets):
        begin, end = (self.rng.choice([None, *self._path(sets[-1], 1) * 3]) for _ in range(2))
        ends = walk(self.graph, sets[-1], (begin or end or Hop("none"),))
        return During(begin, end, self._quantity(self.graph.members(ends, 99).items))

    def _top(self, sets):
        rng = self.rng
        path = self._path(sets[-1], rng.choice([0, 1, 1, 1, 2]))
        by = rng.choice(["value", "value", "count", "sum"])
        kind = rng.choice([path_kind(self.graph, path)] * 3 + ["date", "time"])
        order = Order(path, by, rng.random() < 0.5, kind if by == "value" else "number")
        first = rng.choice([1, 1, 2, 3])
        return Top(order, first, first + rng.choice([0, 0, 1, 2]))

    def _last(self, members):
        kinds = ["stop"] * 6 + ["count", "exists", "sum", "average", "minimum", "maximum"]
        kind = self.rng.choice(kinds)
        if kind in ("stop", "count", "exists"):
            return Stop() if kind == "stop" else Reduce(kind)
        return Reduce(kind, self._path(members, self.rng.choice([1, 1, 2])))

    def _path(self, members, length):
        rng, path = self.rng, ()
        for _ in range(length):
            hops = list(self.graph.hops(walk(self.graph, members, path)))
            if not hops or rng.random() < 0.1:
                hops = [Hop(relation) for relation in (*self.graph.schema.relations, "missing")]
            hop = rng.choice(hops)
            direction = "both" if rng.random() < 0.15 else hop.direction
            path += (Hop(hop.relation, direction, rng.random() < 0.15),)
        return path

    def _quantity(self, ends):
        values = [value for term in ends if (value := self.graph.value(term))]
        point = self.rng.choice(values or [Quantity("number", 2.0, 2.0, "2")])
        span = self.rng.choice([0, SPANS[point.kind]])
        return Quantity(point.kind, point.low, point.low + span, point.text)

    def _types(self):
        return self._some(self.graph.schema.types or self.terms, 2)

    def _some(self, terms, most):
        count = min(len(terms), self.rng.choice([1, 1, most]))
        strangers = [Node("http://example.org/stranger"), Literal(AWKWARD[3] + "?")]
        extra = [self.rng.choice(strangers)] if self.rng.random() < 0.05 else []
        return (*self.rng.sample(list(terms), count), *extra)
