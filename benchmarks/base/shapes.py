"""The facts of Spider's databases in other shapes, with their questions' plans rewritten."""

import json
import random
import re
from pathlib import Path

from entries import Entry, is_done, read_lines
from graph_files import SUBCLASS, TYPE, GraphFile, spelled

import hoptrail
from hoptrail.graph.terms import Hop, Literal, Node
from hoptrail.plans.parts.fields import read_terms, write_terms
from hoptrail.plans.records import plan_from_json
from hoptrail.plans.steps import Follow, Keep, Start
from hoptrail.questions.queries import plan_rows

_TRAINING, _HELD_OUT, _QUESTIONS = 42, 3, 110
_MAX_TRIPLES, _ALL = 4000, 1_000_000
_KEY = re.compile(r"\b(id|code)$")


class Reshaped:
    """A database's graph, written again with a seeded mix of changes.

    Args:
        graph: The database's.
        rng: Chooses the changes.
        lossless: Keep the types and every column, so that each question can still be asked.
    """

    def __init__(self, graph, rng, lossless):
        self._graph, self._rng = graph, rng
        self.file = GraphFile(plain=not lossless and rng.random() < 0.2)
        self._style = rng.choice(("camel", "camel", "snake", "terse"))
        self._has, self._shared = rng.random() < 0.45, rng.random() < 0.5 and not self.file.plain
        self._only_labels = rng.random() < 0.6 and not lossless
        self._may_subclass = rng.random() < 0.5 and not (lossless or self.file.plain)
        self._nodes, self._categories, self._subclasses = {}, {}, {}
        self._hops, self._names, self._subclassed, self._used = {}, set(), {}, {}
        tables = graph.schema.mapping.tables
        self._owners = {r: t for t in tables for r in t.relations.values()}
        for kind in graph.schema.types:
            self._nodes[kind] = self.file.type(self._words(graph.name(kind)))
        for relation in graph.schema.relations.values():
            self._add(relation)

    def _words(self, name):
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)

    def _node(self, term):
        if isinstance(term, Node) and term not in self._nodes:
            self._nodes[term] = self.file.node(self._graph.name(term))
        return self._nodes.get(term, term)

    def _add(self, relation):
        graph, hop, table = self._graph, Hop(relation.id), self._owners.get(relation.id)
        sources = graph.select(graph.holders(hop, _ALL))
        triples = graph.edges(sources, hop, graph.follow(sources, hop), _ALL).items
        pairs = [(self._node(subject), self._node(end)) for subject, _, end in triples]
        is_name = table and [table.relations.get(c) for c in table.name_columns] == [relation.id]
        is_category = relation.literal == 1 and relation.is_categorical and table and not is_name
        if relation.id in graph.schema.type_relations:
            for subject, kind in () if self.file.plain else pairs:
                self.file.add(subject, TYPE, kind)
        elif is_name and (self._only_labels or self.file.plain):
            self._names.add(relation.id)
        elif is_category and self._suits_subclasses(relation, table, pairs):
            self._subclassed[relation.id] = table.type
            for subject, end in pairs:
                kind = self._subclasses[end] = self.file.type(end.text)
                self.file.add(subject, TYPE, kind)
                self.file.add(kind, SUBCLASS, self._nodes[Node(table.type)])
        else:
            as_nodes = is_category and self._rng.random() < 0.75
            if as_nodes:
                pairs = [(subject, self._category(end, relation)) for subject, end in pairs]
            self._add_pairs(relation, table, pairs, as_nodes or relation.literal == 0)

    def _suits_subclasses(self, relation, table, pairs):
        worded = all(re.fullmatch(r"[A-Za-z][A-Za-z ]{3,24}", end.text) for _, end in pairs)
        sorts = re.search("type|category|class|kind|position|role|rank|genre|title", relation.words)
        is_first = table.type and table.type not in self._subclassed.values()
        return self._may_subclass and worded and sorts and is_first

    def _category(self, value, relation):
        if value not in self._categories:
            kinds = [self.file.type(relation.words)] * (self._rng.random() < 0.5)
            taken = any(kind in self._nodes.values() for kind in kinds)
            self._categories[value] = self.file.node(value.text, *(() if taken else kinds))
        return self._categories[value]

    def _add_pairs(self, relation, table, pairs, is_link):
        owner, words = self._words(table.name if table else "").lower(), relation.words
        turned = is_link and self._rng.random() < 0.35
        if is_link:
            words = _KEY.sub("", words).strip() or words
        if self._shared and not is_link:
            words = words.removeprefix(f"{owner.replace('_', ' ').removesuffix('s')} ")
        if self._used.get(words) and (is_link or not self._shared or self._used[words] == owner):
            words = f"{owner} {words}"
        self._used[words] = owner
        if not re.search(r"^(is|has) | (by|of|in|to|at|with)$", words):
            label = f"{'is ' * self._has}{words} of" if turned else f"{'has ' * self._has}{words}"
        else:
            label, turned = words, False
        identifier = self.file.relation(spelled(label, self._style))
        self._hops[relation.id] = Hop(identifier, "backward" if turned else "forward")
        for subject, end in pairs:
            self.file.add(*((end, identifier, subject) if turned else (subject, identifier, end)))

    def plans(self, steps, entry):
        """Return the forms that a stored plan may take here; none if it needs what was left out."""
        try:
            plan = plan_from_json(self._rewritten(steps, entry))
        except (KeyError, hoptrail.InputError):
            return []
        match plan_from_json(steps)[:2], plan[:2]:
            case (_, Follow(hop)), (Start(_, False), Follow()) if self._shared:
                if (table := self._owners.get(hop.relation)) and table.type:
                    is_a = Keep((), "is a", (self._nodes[Node(table.type)],))
                    return [plan, (*plan[:2], is_a, *plan[2:])]
        return [plan]

    def _rewritten(self, data, entry):
        if isinstance(data, list):
            data = self._with_subclasses(data) if data and "step" in data[0] else data
            kept = (item for item in data if item.get("relation") not in self._names)
            return [self._rewritten(item, entry) for item in kept]
        if not isinstance(data, dict):
            return data
        if "types" in data and self.file.plain:
            raise KeyError("types")
        new = {
            key: self._terms(value, entry)
            if key in ("terms", "types")
            else self._rewritten(value, entry)
            for key, value in data.items()
        }
        if "relation" in data:
            hop = self._hops[data["relation"]]
            if hop.direction == "backward":
                new["direction"] = Hop("", data["direction"]).reverse().direction
            new["relation"] = hop.relation
        return new

    def _with_subclasses(self, steps):
        """Return steps with a subclass in place of each test of the column that it replaced."""
        first, *rest = steps
        if "terms" in first and rest and rest[0].get("relation") in self._subclassed:
            steps = [{"step": "start", "types": first["terms"]}, *rest[1:]]
        return [
            step | {"path": step["path"][:-1], "test": "is a"}
            if step.get("test") == "="
            and step.get("path")
            and step["path"][-1]["relation"] in self._subclassed
            else step
            for step in steps
        ]

    def _terms(self, records, entry):
        found = []
        for term in read_terms(records):
            if term in self._subclasses:
                found.append(self._subclasses[term])
            elif isinstance(term, Literal):
                found += entry.linker.resolve(term.text)
            else:
                found.append(self._nodes[term])
        return write_terms(tuple(dict.fromkeys(found)))


def _named_rows(graph, plan):
    def text(cell):
        return " ".join(str(cell["name"] if isinstance(cell, dict) else cell).lower().split())

    return {tuple(map(text, row)) for row in plan_rows(graph, plan) or ()}


def build(_data, work):
    """Reshape some of the small databases whose questions the first part wrote."""
    folders = sorted(path.parent for path in work.parent.glob("spider/*/entry.json"))
    random.Random(0).shuffle(folders)
    left = {True: _HELD_OUT, False: _TRAINING}
    for folder in folders:
        source = json.loads((folder / "entry.json").read_text(encoding="utf-8"))
        if not left[held_out := source["held_out"]] or source["planned"] < (35 if held_out else 60):
            continue
        graph = hoptrail.open_graph(Path(source["source"]))
        if graph.schema.triples <= _MAX_TRIPLES:
            left[held_out] -= 1
            if not is_done(work / folder.name):
                _carry_over(
                    graph, read_lines(folder / "questions.jsonl"), work / folder.name, held_out
                )


def _carry_over(graph, records, folder, held_out):
    rng = random.Random(folder.name)
    reshaped = Reshaped(graph, rng, lossless=held_out)
    entry, agreeing = Entry(folder, reshaped.file.write(folder), held_out), {}
    if reshaped.file.plain:
        records = [record for record in records if "types" not in record["steps"]["plan"][0]]
    for record in records if held_out else rng.sample(records, min(len(records), _QUESTIONS)):
        steps = record.pop("steps", {}).get("plan")
        if steps and (key := json.dumps(steps)) not in agreeing:
            rows, plans = _named_rows(graph, plan_from_json(steps)), reshaped.plans(steps, entry)
            agreeing[key] = [plan for plan in plans if _named_rows(entry.graph, plan) == rows]
        entry.add(record, agreeing[key] if steps else (), rng)
    entry.write()
