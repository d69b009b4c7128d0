"""Made-up graphs for people's wordings of Wikidata's relations, and for their aliases."""

import math
import random
import re
from collections import Counter, defaultdict

from entries import Entry, is_done, read_lines
from graph_files import LABEL, XSD, GraphFile
from names import made_up

from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.terms import Hop, Literal, Node
from hoptrail.plans.steps import Follow, Start, Stop

# The relations that one kind of subject has, by what their objects are.
_RELATIONS = {
    ("person", "place"): "P19 P20 P27 P119",
    ("person", "person"): "P40 P737",
    ("person", "word"): "P21 P413 P106 P140 P509 P172 P1303 P607 P1142 P641 P136 P264 P800",
    ("title", "person"): "P175 P86 P58 P57 P162 P50 P170 P676 P344 P1431 P1040",
    ("title", "group"): "P264 P123 P272 P178",
    ("title", "word"): "P136 P364 P404 P179 P144 P156 P155",
    ("title", "place"): "P495",
    ("place", "place"): "P17 P131 P276 P403 P150",
    ("place", "person"): "P138 P112 P84 P287",
    ("place", "word"): "P421 P149 P31",
    ("word", "word"): "P397 P398 P196 P171 P105 P59 P65 P61",
}
_FACTS = [(*kinds, key) for kinds, keys in _RELATIONS.items() for key in keys.split()]
_EACH_RELATION, _PEOPLE_GRAPHS = 38, 8
_ALIAS_GRAPHS, _EACH_ALIAS_GRAPH, _OTHERS = 14, 150, 6
_FRAME_SHARE, _RARE = 0.025, 8
_WORD = re.compile(r"\w+(?:[-.&]\w+|'(?!s\b)\w+)*")
_PREPOSITION = re.compile(r" (of|by|in|at|to|for|from|with|on|after|as)$")


class PropertyFile(GraphFile):
    """A graph whose relations are Wikidata's, known only by their labels."""

    def __init__(self, properties, rng):
        super().__init__()
        self._properties, self._rng, self._nodes = properties, rng, {}

    def named(self, name):
        """Return the one node of a name."""
        self._nodes[name] = self._nodes.get(name) or self.node(name)
        return self._nodes[name]

    def fact(self, node, key, direction="forward", naming="word"):
        """Give a node a made-up fact, and return the hop to it."""
        relation, rng = self.relation(key), self._rng
        self.add(Node(relation), LABEL, Literal(self._properties[key]["label"]))
        match self._properties[key]["datatype"]:
            case "quantity":
                other = Literal(str(rng.randrange(2, 900)), f"{XSD}integer")
            case "time":
                other = Literal(
                    f"{rng.randrange(1900, 2020)}-0{rng.randint(1, 9)}-15", f"{XSD}date"
                )
            case _:  # a few of each relation, so that plans can go on from them
                other = self.named(made_up(naming, random.Random(f"{key}{rng.randrange(12)}")))
        self.add(*((node, relation, other) if direction == "forward" else (other, relation, node)))
        return Hop(relation, direction)


def subject_of(text, frame, counts):
    """Return a question's rarest run of words, or None if no run stands out.

    Args:
        text: The question.
        frame: The words that many questions of its relation have.
        counts: How many questions have each word.
    """
    runs = [[]]
    for word in _WORD.finditer(text):
        if word[0].lower() in STOP_WORDS or word[0] == "s":
            continue
        if word[0].lower() in frame:
            runs.append([])
        else:
            runs[-1].append(word)
    scored = [(sum(math.log(3000 / counts[w[0].lower()]) for w in run), run) for run in runs]
    *others, (score, best) = sorted(scored, key=lambda pair: pair[0])
    if not best or len(best) > 5 or (others and others[-1][0] > 0.6 * score):
        return None
    is_rare = min(counts[word[0].lower()] for word in best) <= _RARE * len(best)
    name = text[best[0].start() : best[-1].end()] + re.match(r"( \d+)?", text[best[-1].end() :])[0]
    return name if is_rare and not re.search("'s | (in|by|is|was|did|does) ", name) else None


def _people_questions(data, rng):
    """Return as many questions of each relation and direction, each with its subject."""
    groups, counts, known = defaultdict(list), Counter(), {key for *_, key in _FACTS}
    for record in read_lines(data / "wikidata/simplequestions-train.jsonl"):
        counts.update(set(map(str.lower, _WORD.findall(record["question"]))))
        if record["property"] in known:
            groups[record["property"], record["backwards"]].append(record["question"])
    chosen = []
    for (key, backwards), texts in groups.items():
        own = Counter(w for text in texts for w in set(map(str.lower, _WORD.findall(text))))
        frame = {word for word, n in own.items() if n >= max(3, _FRAME_SHARE * len(texts))}
        frame |= {word for word in own if counts[word] > 400}
        rng.shuffle(texts)
        found = [(t, s) for t in texts[: 6 * _EACH_RELATION] if (s := subject_of(t, frame, counts))]
        chosen += [(text, name, key, backwards) for text, name in found[:_EACH_RELATION]]
    rng.shuffle(chosen)
    return chosen


def _people_graph(file, questions, rng):
    for text, name, key, backwards in questions:
        source, target, _ = rng.choice([fact for fact in _FACTS if fact[2] == key])
        kind, node = target if backwards else source, file.named(name.lower())
        is_value = backwards and kind == "word"  # such as a genre, which has no facts of its own
        others = [(k, "forward", to) for of, to, k in _FACTS if of == kind and not is_value]
        others += [(k, "backward", of) for of, to, k in _FACTS if to == kind]
        for other in rng.sample(others, min(len(others), _OTHERS + 3)):
            file.fact(node, *other)
        direction, naming = ("backward", source) if backwards else ("forward", target)
        yield text, node, file.fact(node, key, direction, naming)


def _alias_graph(file, properties, rng):
    wordings = Counter(x.lower() for p in properties for x in {p["label"], *p["aliases"]})
    asked = [
        (about, alias)
        for about in properties
        for alias in rng.sample(about["aliases"], min(4, len(about["aliases"])))
        if wordings[alias.lower()] == 1 and re.fullmatch(r"[a-z]{3,}( [a-z]+){0,3}", alias)
    ]
    for about, alias in rng.sample(asked, min(len(asked), _EACH_ALIAS_GRAPH)):
        node = file.named(name := made_up(rng.choice(("title", "group", "place", "word")), rng))
        backwards = about["datatype"] == "wikibase-item" and rng.random() < 0.3
        if not (frames := _alias_frames(alias, about["datatype"], backwards)):
            continue
        for other in rng.sample(properties, _OTHERS):
            turned = other["datatype"] == "wikibase-item" and rng.random() < 0.25
            file.fact(node, other["id"], "backward" if turned else "forward")
        if about["datatype"] == "wikibase-item" and rng.random() < 0.4:
            file.fact(node, about["id"], "forward" if backwards else "backward")
        hop = file.fact(node, about["id"], "backward" if backwards else "forward")
        yield rng.choice(frames).format(a=alias.removeprefix("is "), x=name), node, hop


def _alias_frames(alias, datatype, backwards):
    """Return the questions that suit an alias's part of speech."""
    first = alias.split()[0]
    if first in ("has", "have", "was") or _PREPOSITION.match(f" {first}"):
        return ()
    if _PREPOSITION.search(alias):
        if first.endswith("s") and first != "is":
            return ("What {a} {x}?",) if backwards else ("{x} {a} what?",)
        return ("What is {a} {x}?",) if backwards else ("What is {x} {a}?", "{x} is {a} what?")
    if alias.endswith("ed"):
        return ("When was {x} {a}?",) if datatype == "time" else ()
    if backwards:
        return ("What has {x} as its {a}?", "Whose {a} is {x}?", "What is {x} the {a} of?")
    if alias.startswith("number of "):
        return (f"How many {alias.removeprefix('number of ')} does {{x}} have?",)
    return ("What is the {a} of {x}?", "What is {x}'s {a}?", "Which {a} does {x} have?", "{x} {a}")


def build(data, work):
    """Write the graphs of SimpleQuestions, and then those of the aliases."""
    properties = {p["id"]: p for p in read_lines(data / "wikidata/properties.jsonl")}
    people = _people_questions(data, random.Random(0))
    kinds = ("wikibase-item", "quantity", "time")
    aliased = [p for p in properties.values() if p["aliases"] and p["datatype"] in kinds]
    jobs = [
        (f"people-{n}", _people_graph, people[n::_PEOPLE_GRAPHS]) for n in range(_PEOPLE_GRAPHS)
    ]
    jobs += [
        (f"aliases-{n}", _alias_graph, aliased[n::_ALIAS_GRAPHS]) for n in range(_ALIAS_GRAPHS)
    ]
    for name, make, items in jobs:
        if is_done(folder := work / name):
            continue
        file = PropertyFile(properties, rng := random.Random(name))
        questions = list(make(file, items, rng))
        entry = Entry(folder, file.write(folder))
        for at, (text, node, hop) in enumerate(questions):
            plan = (Start((node,)), Follow(hop), Stop())
            entry.add({"id": f"{name}-{at}", "question": text}, (plan,), rng)
        entry.write()
