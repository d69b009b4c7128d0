"""Graphs of made-up facts, and Hetionet, with questions of one to four hops."""

import csv
import gzip
import random
from collections import Counter

from chain_questions import QuestionMaker
from entries import Entry, is_done
from graph_files import XSD, GraphFile, spelled
from names import made_up
from schemas import read_schemas

from hoptrail.graph.terms import Hop, Literal

_HELD_OUT = ("horses", "power")
_FORMS = ("plain", "rdf", "mediated")
_QUESTIONS, _SYNTHETIC = 130, 55  # for each graph; a schema has two
_METAEDGES = ("CtD", "CpD", "CbG", "CuG", "CdG", "DaG", "DlA")  # in the order of the schema's links
_GENES = 150


class Domain:
    """A schema's facts in one form.

    Args:
        schema: Its types and relations.
        form: "plain" triples, "rdf", or "mediated", in which a link of many is a node with a year.
        rng: Chooses the labels and the facts.

    Attributes:
        members: By type, each node with its name.
        paths: By relation of the schema, the hops that lead along it.
    """

    def __init__(self, schema, form, rng):
        self.schema, self.file, self._rng = schema, GraphFile(form == "plain"), rng
        self._style = rng.choice(("snake", "camel", "upper" if form == "mediated" else "camel"))
        self._has = form == "rdf" and rng.random() < 0.6
        self.members, self.paths, self._used = {kind: {} for kind in schema.kinds}, {}, {}
        for relation in (*schema.links, *schema.values):
            mediated = form == "mediated" and relation.many and relation.source != relation.target
            self.paths[relation] = self._mediated(relation) if mediated else (self._hop(relation),)

    def _hop(self, relation):
        """Choose a label. Only in a graph with types may relations of different types share one."""
        labels = []
        for side, direction in ((relation.forward, "forward"), (relation.backward, "backward")):
            is_link = relation.target in self.schema.kinds
            other = "backward" if direction == "forward" else "forward"
            for noun in side.nouns:
                labels.append((f"has {noun}" if self._has else noun, direction))
                labels += [(f"{'is ' * self._has}{noun} of", other)] * (is_link and self._has)
            verbs = side.verbs if is_link else ()
            labels += [(v.rest if v.is_passive else v.finite(False), direction) for v in verbs]
        labels += [(f"number of {unit}", "forward") for unit in relation.marked.get("#", ())[:1]]
        labels += [(unit, "forward") for unit in relation.marked.get("#", ())[:1]]
        self._rng.shuffle(labels)
        key = None if self.file.plain else relation.source
        for words, direction in labels:
            users = self._used.setdefault(words, [])
            if len(words) > 3 and all(k != key and d == direction for k, d in users):
                users.append((key, direction))
                return Hop(self._relation(words), direction)
        return Hop(self._relation(f"{relation.source} {relation.forward.nouns[0]}"))

    def _mediated(self, relation):
        noun = relation.forward.nouns[0]
        first, second = f"{noun} record", f"record {relation.target}"
        return Hop(self._relation(first)), Hop(self._relation(second))

    def _relation(self, words):
        return self.file.relation(spelled(words, self._style))

    def add_member(self, kind, name):
        """Add a node of a type, and return it."""
        node = self.file.node(name, self.file.type(kind))
        self.members[kind][node] = name
        return node

    def add_fact(self, relation, subject, end):
        """Add one use of a relation of the schema."""
        *before, last = self.paths[relation]
        for hop in before:
            mediator = self.file.node(None)
            year = Literal(str(self._rng.randrange(1990, 2024)), f"{XSD}integer")
            self.file.add(subject, hop.relation, mediator)
            self.file.add(mediator, self._relation("since"), year)
            subject = mediator
        pair = (subject, end) if last.direction == "forward" else (end, subject)
        self.file.add(pair[0], last.relation, pair[1])


def _invent_facts(domain, rng):
    schema, taken = domain.schema, {}
    for name, kind in schema.kinds.items():
        outgoing = sum(link.source == name for link in schema.links)
        names = kind.members or [made_up(kind.naming, rng) for _ in range(12 + 12 * outgoing)]
        others = taken.setdefault(kind.naming, [])
        if domain.file.plain or kind.members or kind.naming == "person":
            names = [member for member in names if member not in others]
        else:  # namesakes, which only a type word tells apart
            names = [*names, *others[-2:]]
        for member in dict.fromkeys(names):
            domain.add_member(name, member)
            others.insert(0, member)
    for link in schema.links:
        targets = list(domain.members[link.target])
        for at, subject in enumerate(domain.members[link.source]):
            choices = targets[: at // 2 + 1] if link.source == link.target else targets
            count = rng.randint(1, 3 if link.many else 1) * (rng.random() < 0.94)
            for end in rng.choices(choices, k=count):
                if end != subject:
                    domain.add_fact(link, subject, end)
    for number, value in enumerate(schema.values):
        as_year = rng.random() < 0.4
        later = any(v.target == "date" and v.source == value.source for v in schema.values[:number])
        for subject in domain.members[value.source]:
            year = rng.randrange(1995, 2024) if later else rng.randrange(1935, 1995)
            if value.target != "date" or as_year:
                text = str(year if value.target == "date" else rng.choice(value.target))
                end = Literal(text, f"{XSD}integer")
            else:
                end = Literal(
                    f"{year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", f"{XSD}date"
                )
            domain.add_fact(value, subject, end)


def _read_hetionet(domain, folder):
    """Add Hetionet's edges, of its genes only those of the few that most compounds bind."""

    def rows(name, delimiter=","):
        with gzip.open(folder / name, "rt", encoding="utf-8", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))[1:]

    names = {key: name for key, name, _ in rows("hetionet-v1.0-nodes.tsv.gz", "\t")}
    edges = rows("compound_edges.csv.gz") + rows("disease_edges.csv.gz")
    genes = dict(Counter(end for _, edge, end in edges if edge == "CbG").most_common(_GENES))
    links, nodes = dict(zip(_METAEDGES, domain.schema.links, strict=True)), {}
    for source, edge, target in edges:
        if (link := links.get(edge)) and (link.target != "gene" or target in genes):
            for key, kind in ((source, link.source), (target, link.target)):
                nodes[key] = nodes.get(key) or domain.add_member(kind, names[key])
            domain.add_fact(link, nodes[source], nodes[target])


def build(data, work):
    """Write two graphs for each schema, in different forms, and one for a held-out schema."""
    for number, (name, schema) in enumerate(read_schemas().items()):
        held_out = name in _HELD_OUT
        forms = [_FORMS[(number + n) % 3] for n in range(2)]
        for form in [_FORMS[_HELD_OUT.index(name)]] if held_out else forms:
            if is_done(folder := work / f"{name}-{form}"):
                continue
            rng = random.Random(folder.name)
            domain = Domain(schema, form, rng)
            if name == "hetionet":
                _read_hetionet(domain, data / name)
            else:
                _invent_facts(domain, rng)
            entry = Entry(folder, domain.file.write(folder), held_out)
            questions = QuestionMaker(domain, entry, rng).questions(_QUESTIONS)
            for at, (text, plan, tags) in enumerate(questions):
                entry.add(
                    {"id": f"{folder.name}-{at}", "question": text, "tags": tags}, (plan,), rng
                )
            entry.write(synthetic=0 if held_out else _SYNTHETIC)
