"""Turn the triples that readers collected into a graph's arrays, schema and name entries."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hoptrail.graph import spelling, vocabulary
from hoptrail.graph.description import Description
from hoptrail.graph.facts import Facts, Numbering
from hoptrail.graph.layout import VALUE_KINDS, Arrays, literal_from_key, literal_key
from hoptrail.graph.names import NameEntry
from hoptrail.graph.naming import apply_iris, apply_labels
from hoptrail.graph.ontology import Ontology, find_ontology
from hoptrail.graph.roles import find_roles
from hoptrail.graph.schema import Schema
from hoptrail.graph.statistics import Groups, Integers, Mask, measure_kin, measure_relations
from hoptrail.graph.terms import Literal, Node
from hoptrail.graph.values import is_native, parse_value, settle_day_first


class Built(NamedTuple):
    """Everything that an imported graph stores."""

    arrays: Arrays
    schema: Schema
    entries: Iterator[NameEntry]


class _Values(NamedTuple):
    kinds: NDArray[np.uint8]
    values: NDArray[np.float64]
    native: Mask
    day_first: bool | None


def build(facts: Facts, description: Description | None = None) -> Built:
    """Sort, name and measure a graph. The facts are emptied on the way, to save memory."""
    description = description or Description()
    ids, node_numbers = _sort(facts.nodes)
    keys, literal_numbers = _sort(facts.literals)
    relations, relation_numbers = _sort(facts.relations)
    groups = _group(facts, node_numbers, literal_numbers, relation_numbers)

    roles = find_roles(groups, relations, facts.labels, description)
    types = _types(groups, roles.types, roles.subclasses)
    ontology = Ontology.none(groups, types)
    if not description.kinds.keep_ontology:
        ontology = find_ontology(groups, ids, relations, types, roles) or ontology

    names = [""] * len(ids)
    for node, name in facts.names.items():
        names[node_numbers[node]] = name
    labels = _labels(groups, roles.ranks, keys, names.copy())
    aliases = apply_labels(names, labels, description.names.language)
    words = {id: vocabulary.relation_words(id) for id in relations} | facts.words
    words |= _relation_labels(ids, names, relations)
    classes = {*types, *ontology.unused, *ontology.equivalents}
    apply_iris(names, ids, node_numbers[np.asarray(facts.iri_nodes)].tolist(), classes)

    stated = (groups.term >= len(ids)) & ~roles.labels[groups.slot // 2]
    value_terms = np.unique(groups.term[stated]).tolist()
    parsed = _parse(keys, value_terms, len(ids), facts.day_first)
    measured = measure_relations(
        groups,
        words,
        labels=roles.labels,
        type_relations=roles.types,
        named=np.fromiter(map(bool, names), np.bool_, len(names)),
        kinds=parsed.kinds,
        values=parsed.values,
        native=parsed.native,
    )
    schema = Schema(
        relations={
            relation.id: replace(relation, hidden=True) if hidden else relation
            for relation, hidden in zip(measured, ontology.relations, strict=True)
        },
        type_relations=tuple(relations[r] for r in roles.types),
        subclass_relations=tuple(relations[r] for r in roles.subclasses),
        types=tuple(Node(ids[node]) for node in ontology.types),
        day_first=parsed.day_first,
        iris=facts.iris,
        triples=len(groups.targets) // 2,
        nodes=len(ids),
        unused_types=tuple(Node(ids[node]) for node in ontology.unused),
        ontology_triples=ontology.triples,
    )
    arrays = _arrays(groups, ids + keys, names, parsed, roles.labels | ontology.relations)
    return Built(arrays, schema, _entries(arrays, names, aliases, ontology, keys, value_terms))


def _sort(numbering: Numbering) -> tuple[list[str], Integers]:
    """The keys in the order of their UTF-8 bytes, and each old number's place among them."""
    keys = list(numbering)
    numbering.clear()
    order = pc.sort_indices(pa.array(keys, pa.large_string())).to_numpy()
    places = np.empty(len(keys), np.int32)
    places[order] = np.arange(len(keys))
    return np.array(keys, dtype=object)[order].tolist(), places


def _group(facts: Facts, nodes: Integers, literals: Integers, relations: Integers) -> Groups:
    # Literal n was written ~n, which as an index counts from the end.
    terms = np.concatenate([nodes, literals[::-1] + len(nodes)])
    triples = np.array(facts.triples, np.int32).reshape(-1, 3)
    del facts.triples[:]
    for column, numbers in enumerate((terms, relations, terms)):
        triples[:, column] = numbers[triples[:, column]]
    return Groups(triples, len(nodes), len(terms), len(relations))


def _types(groups: Groups, typing: Sequence[int], subclassing: Sequence[int]) -> list[int]:
    """The nodes that are types, those with the most instances first."""
    _, _, of_instances = groups.forward(typing)
    narrow, _, broad = groups.forward(subclassing)
    types = np.unique(np.concatenate([of_instances, narrow, broad]))
    types = types[types < groups.nodes]
    instances = np.bincount(of_instances, minlength=groups.terms)[types]
    return [int(node) for node in types[np.argsort(-instances, kind="stable")]]


def _labels(
    groups: Groups, ranks: dict[int, int], keys: Sequence[str], names: Sequence[str]
) -> Iterator[tuple[int, int, str]]:
    columns = (column.tolist() for column in groups.forward(list(ranks)))
    for node, relation, target in zip(*columns, strict=True):
        if target >= groups.nodes:
            yield node, ranks[relation], keys[target - groups.nodes]
        elif ranks[relation] < 0 or ranks[relation] == vocabulary.ALIAS_RANK:
            # An edge list makes a node of every text, a name included.
            yield node, ranks[relation], literal_key(Literal(names[target]))


def _relation_labels(
    ids: Sequence[str], names: Sequence[str], relations: Sequence[str]
) -> dict[str, str]:
    """The words of the relations that are also nodes with a label."""
    words = {}
    for id in relations:
        node = bisect_left(ids, id)
        if node < len(ids) and ids[node] == id and names[node] not in ("", id):
            words[id] = vocabulary.split_words(names[node]).lower()
    return words


def _parse(keys: Sequence[str], terms: Sequence[int], nodes: int, known: bool | None) -> _Values:
    literals = [literal_from_key(keys[term - nodes]) for term in terms]
    day_first = settle_day_first((literal.text for literal in literals), known)
    total = nodes + len(keys)
    parsed = _Values(
        np.zeros(total, np.uint8), np.zeros(total), np.ones(total, np.bool_), day_first
    )
    for term, literal in zip(terms, literals, strict=True):
        value = parse_value(literal, day_first)
        parsed.native[term] = is_native(literal, value)
        if value is not None:
            parsed.kinds[term], parsed.values[term] = VALUE_KINDS[value[0]], value[1]
    return parsed


def _pack(texts: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    _, offsets, data = pa.array(texts, pa.large_string()).buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1)
    return np.frombuffer(data, np.uint8, ends[-1]), ends


def _arrays(
    groups: Groups, terms: Sequence[str], names: Sequence[str], parsed: _Values, unasked: Mask
) -> Arrays:
    kin_slots, kin_shares = measure_kin(groups, unasked)
    term_text, term_offsets = _pack(terms)
    name_text, name_offsets = _pack(names)
    return Arrays(
        term_text=term_text,
        term_offsets=term_offsets,
        name_text=name_text,
        name_offsets=name_offsets,
        value_kinds=parsed.kinds,
        values=parsed.values,
        term_groups=np.searchsorted(groups.term, np.arange(groups.terms + 1)).astype(np.int64),
        group_keys=np.asarray(groups.keys, np.int64),
        group_offsets=np.asarray(groups.offsets, np.int64),
        targets=np.asarray(groups.targets, np.int32),
        kin_slots=kin_slots,
        kin_shares=kin_shares,
    )


def _entries(
    arrays: Arrays,
    names: Sequence[str],
    aliases: Sequence[tuple[int, str]],
    ontology: Ontology,
    keys: Sequence[str],
    value_terms: Sequence[int],
) -> Iterator[NameEntry]:
    degrees = np.diff(arrays.group_offsets[arrays.term_groups]).tolist()
    types, aside = set(ontology.types), ontology.terms.tolist()
    for node, name in enumerate(names):
        if name and not aside[node]:
            yield NameEntry(name, node, degrees[node], "type" if node in types else "name")
    for node, alias in aliases:
        if not aside[node]:
            yield NameEntry(alias, node, degrees[node], "alias")
    for term in value_terms:
        if not aside[term]:
            text = literal_from_key(keys[term - len(names)]).text
            yield NameEntry(text, term, degrees[term], "value")
    for other, node in ontology.equivalents.items():
        if names[other]:
            yield NameEntry(names[other], node, degrees[node], "alias")
    taken = {"", *(spelling.plain(names[node]) for node in (*types, *ontology.equivalents))}
    for node in ontology.unused:
        if spelling.plain(names[node]) not in taken:
            yield NameEntry(names[node], node, 0, "unused")
