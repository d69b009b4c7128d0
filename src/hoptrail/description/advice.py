"""Warn of what makes a graph hard to ask about. Each warning gives its cause, then its remedy."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from hoptrail.description.samples import TypeSample
from hoptrail.english.detection import backbone_advice, mostly_non_latin
from hoptrail.english.words import TWO_LETTER_WORDS, TYPE_NOUNS
from hoptrail.graph import vocabulary
from hoptrail.graph.protocol import Graph
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import Hop, Literal, Term

_LISTED = 6
_TAGGED = 24  # nodes whose labels' language tags are looked at
_TYPE_RELATION = re.compile(rf"(\w+ )?({'|'.join(TYPE_NOUNS)})")
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xz]{2,}")


def find_warnings(
    graph: Graph, types: Sequence[TypeSample], named: Mapping[Term, str], named_nodes: int
) -> list[str]:
    """Return the warnings of a graph's import, then those that its samples give."""
    relations = [r for r in graph.schema.relations.values() if not (r.hidden or r.label)]
    return [
        *getattr(graph, "warnings", ()),
        *_opaque_relations(relations),
        *_unnamed_nodes(graph, types, named_nodes),
        *_coded_names(named),
        *_missing_types(graph, relations),
        *islice(_foreign_text(graph, relations, types, named), 1),
    ]


def is_opaque(relation: Relation) -> bool:
    """Return whether a relation has no words but its id, and that is a code or an abbreviation."""
    if relation.words != vocabulary.relation_words(relation.id) or not relation.words.isascii():
        return False
    words = re.findall("[a-z]+", relation.words)
    if len(words) <= 2 and any(map(_NO_VOWEL.fullmatch, words)):
        return True
    everyday = bool(words) and TWO_LETTER_WORDS.issuperset(relation.words.split())
    return not everyday and relation.words != "is a" and all(len(word) <= 2 for word in words)


def _opaque_relations(relations: Sequence[Relation]) -> Iterator[str]:
    opaque = sorted(filter(is_opaque, relations), key=lambda relation: -relation.triples)
    if names := [vocabulary.local_name(relation.id) for relation in opaque]:
        subject = "1 relation has an opaque name"
        if len(names) > 1:
            subject = f"{len(names):,} relations have opaque names"
        yield (
            f"{subject}, which questions are unlikely to use: {_listed(names)}.\n"
            "Give them words in a description file. `hoptrail info GRAPH --describe` writes one."
        )


def _unnamed_nodes(graph: Graph, types: Sequence[TypeSample], named_nodes: int) -> Iterator[str]:
    unnamed = [t for t in types if 2 * sum(not graph.name(m) for m in t.members) > len(t.members)]
    missing = graph.schema.nodes - named_nodes
    if unnamed:
        names = _listed([graph.name(sample.node) or sample.node.id for sample in unnamed])
        cause = f"Nodes of these types have no names: {names}."
    elif 2 * missing > graph.schema.nodes and not graph.schema.ontology_triples:
        cause = f"{missing:,} of {graph.schema.nodes:,} nodes have no name."
    else:
        return
    hops = (hop for t in unnamed for hop in graph.hops(graph.select(t.members)))
    relations = [graph.schema.relations[h.relation] for h in hops if h.direction == "forward"]
    likely = [r for r in relations or graph.schema.relations.values() if _could_name(r)]
    best = max(likely, key=lambda r: ("name" in r.words, r.targets), default=None)
    example = _toml_name(best.id if best else "full_name")
    yield (
        f"{cause} They are found only by their values and links.\n"
        "That suits events and records. If a relation holds their names, put it under [names] in "
        f"a description file, as in: labels = [{example}]"
    )


def _could_name(relation: Relation) -> bool:
    """Return whether a relation leads to texts, and mostly to a different one for each subject."""
    plain = relation.literal > 0.9 and not (relation.kind or relation.label or relation.hidden)
    return plain and 2 * relation.targets > relation.sources and "id" not in relation.words.split()


def _coded_names(named: Mapping[Term, str]) -> Iterator[str]:
    codes = [name for name in named.values() if vocabulary.is_opaque(name.rpartition(":")[2])]
    if 2 * len(codes) > len(named):
        yield (
            f"Most names are codes, such as {', '.join(codes[:3])}, so questions must use those.\n"
            "Add a table with `id` and `name` columns, or put the relation that holds the names "
            "under [names] in a description file."
        )


def _missing_types(graph: Graph, relations: Sequence[Relation]) -> Iterator[str]:
    likely = [r for r in relations if r.literal < 0.5 and _TYPE_RELATION.fullmatch(r.words)]
    if likely and not graph.schema.type_relations:
        name = _toml_name(likely[0].id)
        yield (
            "No node has a type, so a question cannot start from all the things of a kind.\n"
            f"If {name} gives types, say so under [kinds] in a description file: types = [{name}]"
        )


def _foreign_text(
    graph: Graph,
    relations: Sequence[Relation],
    types: Sequence[TypeSample],
    named: Mapping[Term, str],
) -> Iterator[str]:
    """Warn of text that is not English. Names in Latin letters count only by their tags."""
    typing = (*graph.schema.type_relations, *graph.schema.subclass_relations)
    words = [r.words for r in relations if r.id not in typing and not is_opaque(r)]
    words += filter(None, (graph.name(sample.node) for sample in types))
    if mostly_non_latin(words):
        yield backbone_advice("The relations' and types' words are not in English")
    if mostly_non_latin(list(named.values())):
        yield backbone_advice("Most names are not in English")
    tags = _name_tags(graph, dict(islice(named.items(), _TAGGED)))
    if 2 * (tags["en"] + tags[""]) < tags.total():
        tag = next(tag for tag, _ in tags.most_common() if tag not in ("en", ""))
        yield backbone_advice(f"Most names are in the language {tag!r}")


def _name_tags(graph: Graph, named: Mapping[Term, str]) -> Counter[str]:
    """Count the language tags of some nodes' names. A name that is English too counts as that."""
    nodes, names = graph.select(named), set(named.values())
    tags: dict[str, str] = {}
    for relation in graph.schema.relations.values():
        if relation.label:
            for label in graph.members(graph.follow(nodes, Hop(relation.id)), 50 * _TAGGED).items:
                if isinstance(label, Literal) and label.text in names:
                    tag = label.language.partition("-")[0].lower()
                    tags[label.text] = tag if tag == "en" else tags.get(label.text, tag)
    return Counter(tags.values())


def _toml_name(id: str) -> str:
    return json.dumps(vocabulary.local_name(id), ensure_ascii=False)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
