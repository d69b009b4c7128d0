"""Summarise a graph from samples, and warn of what makes it hard to ask about.

docs/graphs.md lists the fields. Each warning gives its cause, then its remedy.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol, runtime_checkable

from hoptrail.description.shape import Shape, TypeSample, sample_type
from hoptrail.description.warning_groups import group_warnings
from hoptrail.english.detection import backbone_advice, mostly_non_latin
from hoptrail.english.words import TWO_LETTER_WORDS, TYPE_NOUNS
from hoptrail.graph import vocabulary
from hoptrail.graph.protocol import Graph
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.terms import Hop, Literal, Node, Term

_Ends = tuple[Term, Term]  # a triple's subject and object

_LISTED_TYPES = 100
_EXAMPLES = 3

_NAMES = 200
_MOST_EXAMPLES = 100  # relations, as each example may cost a server two queries

_LISTED = 6
_TAGGED = 24  # nodes whose labels' language tags are looked at
_TYPE_RELATION = re.compile(rf"(\w+ )?({'|'.join(TYPE_NOUNS)})")
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xz]{2,}")


@runtime_checkable
class _LocalGraph(Protocol):
    """A graph that can scan all of its triples cheaply, as the embedded store can."""

    def term_counts(self) -> dict[str, int]: ...

    def example_triples(self) -> dict[str, _Ends]: ...


def _sample_triples(graph: Graph, groups: Iterable[Iterable[Term]]) -> dict[str, _Ends]:
    """Return a subject and an object of each relation that is found around some groups of nodes."""
    found: dict[str, _Ends] = {}
    wanted = min(_MOST_EXAMPLES, sum(not r.hidden for r in graph.schema.relations.values()))
    for handle in map(graph.select, filter(None, groups)):
        for hop in graph.hops(handle):
            if len(found) < wanted and hop.relation not in found:
                edges = graph.edges(handle, hop, graph.follow(handle, hop), 1).items
                found |= {relation: (subject, end) for subject, relation, end in edges}
        if len(found) == wanted:
            break
    return found


def _samples(graph: Graph, instances: bool = True) -> tuple[list[TypeSample], dict[Term, str]]:
    """Return the commonest types and those of tables, and some nodes with their names.

    Without `instances`, the types' samples are empty.
    """
    schema = graph.schema
    of_tables = {table.type for table in schema.mapping.tables} if schema.mapping else set()
    listed = (n for at, n in enumerate(schema.types) if at < _LISTED_TYPES or n.id in of_tables)
    types = [
        sample_type(graph, node) if instances else TypeSample(node, graph.select([]), [])
        for node in listed
    ]
    return types, {n.term: n.text for n in graph.names.sample(_NAMES)}


def _counts(graph: Graph) -> dict[str, int]:
    schema = graph.schema
    counts = {"triples": schema.triples, "nodes": schema.nodes, "relations": len(schema.relations)}
    if isinstance(graph, _LocalGraph):
        return counts | graph.term_counts()
    return counts | {"named_nodes": graph.names.named()}


def _warnings(
    graph: Graph, types: Sequence[TypeSample], named: Mapping[Term, str], named_nodes: int
) -> list[str]:
    schema = graph.schema
    askable = [r for r in schema.relations.values() if not (r.hidden or r.label)]
    # The rows of related tables are often records, and the table of types says what names them.
    relational = schema.mapping is not None and schema.mapping.relational
    return [
        *getattr(graph, "warnings", ()),
        *_opaque_relations(askable),
        *(() if relational else (*_unnamed_nodes(graph, types, named_nodes), *_coded_names(named))),
        *_missing_types(graph, askable),
        *islice(_foreign_text(graph, askable, types, named), 1),
    ]


def counts_and_warnings(graph: Graph) -> dict[str, Any]:
    """Return those fields of `summarise`, without the time that examples and the shape take.

    Args:
        graph: Any graph.
    """
    counts, mapping = _counts(graph), graph.schema.mapping
    # No warning about related tables looks at their rows, and listing those takes much memory.
    samples = _samples(graph, instances=not (mapping and mapping.relational))
    return {**counts, "warnings": _warnings(graph, *samples, counts["named_nodes"])}


def summarise(graph: Graph) -> dict[str, Any]:
    """Return a graph's counts, its commonest types, its relations and its warnings, as JSON data.

    Args:
        graph: Only an imported one has a count of `literals`, and an example of every relation.
    """
    schema, counts, (types, named) = graph.schema, _counts(graph), _samples(graph)
    examples = _sample_triples(graph, [*(sample.members for sample in types), list(named)])
    if isinstance(graph, _LocalGraph):
        examples = graph.example_triples() | examples
    relations = sorted(schema.relations.values(), key=lambda r: (r.hidden, -r.triples))
    notes = getattr(graph, "notes", None)
    record = notes.record if notes else None
    may_be_guessed = record is not None and not (record.started or schema.iris)
    shape = Shape(graph, types, isinstance(graph, _LocalGraph), may_be_guessed)
    warnings = _warnings(graph, types, named, counts["named_nodes"])
    copied = record and record.databases and {"databases": record.databases, "at": record.started}
    return {
        **counts,
        "types": len(schema.types),
        "unused_types": len(schema.unused_types),
        "ontology_triples": schema.ontology_triples,
        "type_details": [_type(graph, sample) | shape.of_type(sample) for sample in types],
        "relation_details": [
            _relation(graph, r, examples.get(r.id)) | shape.of_relation(r) for r in relations
        ],
        "warnings": warnings,
        "warning_groups": warning_groups(warnings, notes.decisions if notes else ()),
        "tables": shape.tables(),
        "left_out": dict(schema.mapping.left_out) if schema.mapping else {},
        "copied": copied or None,
    }


def warning_groups(warnings: Sequence[str], marked: Iterable[str]) -> list[dict[str, Any]]:
    """Return some warnings in groups, as JSON data.

    Args:
        warnings: Whole messages.
        marked: Those that need a decision. Surveys and earlier imports mark none, but their
            wording shows it.
    """
    decisions = {*marked, *(warning for warning in warnings if "Settle it" in warning)}
    return [
        {"text": group.text(), "count": len(group.warnings), "needs_decision": group.needs_decision}
        for group in group_warnings(warnings, decisions)
    ]


def _type(graph: Graph, sample: TypeSample) -> dict[str, Any]:
    return {
        "id": sample.node.id,
        "name": graph.name(sample.node),
        "synonyms": list(graph.schema.type_synonyms.get(sample.node.id, ())),
        "instances": sample.instances.size,
        "examples": [_show(graph, member) for member in sample.members[:_EXAMPLES]],
    }


def _relation(graph: Graph, relation: Relation, example: _Ends | None) -> dict[str, Any]:
    return {
        "id": relation.id,
        "words": relation.words,
        "synonyms": list(relation.synonyms),
        "triples": relation.triples,
        "subjects": relation.sources,
        "objects": relation.targets,
        "kind": relation.kind,
        "label": relation.label,
        "gives": _gives(graph.schema, relation),
        "symmetric": relation.symmetric,
        "hierarchy": relation.hierarchy,
        "hidden": relation.hidden,
        "example": [_show(graph, term) for term in example] if example else None,
        "example_parsed": example is not None and graph.value(example[1]) is not None,
    }


def _gives(schema: Schema, relation: Relation) -> str | None:
    if relation.id in schema.type_relations:
        return "types"
    if relation.id in schema.subclass_relations:
        return "subclasses"
    return "names" if relation.label else None


def _show(graph: Graph, term: Term) -> str:
    return graph.describe(term) if isinstance(term, Node) else term.text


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
        many = f"{len(names):,} relations have opaque names"
        subject = many if len(names) > 1 else "1 relation has an opaque name"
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
