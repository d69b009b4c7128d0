"""Measure a server's graph and index its names, once."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from hoptrail.description.tables import Description
from hoptrail.endpoint.client.keys import ENCODED, Key, sort_key, term_of, to_int
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.survey.inventory import Inventory
from hoptrail.endpoint.survey.listing import TermListing
from hoptrail.endpoint.survey.statistics import Statistics
from hoptrail.endpoint.survey.stored import FORMAT, NAMES, RECORD, SurveyArrays, SurveyRecord
from hoptrail.graph import iris, vocabulary
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Node
from hoptrail.ingest.build.name_index import write_index
from hoptrail.store.layout import VALUE_KINDS, literal_from_key
from hoptrail.store.names import NameEntry

Categories = dict[tuple[Key, int], int]

_CATEGORY_MEMBERS = 3  # a value is categorical when this many terms have it
_MOST_BLANK_TRIPLES = 500_000
_REPORT_SECONDS = 30
_VIRTUOSO_OWN = "<http://www.openlinksw.com/schemas/virtrdf#"

logger = logging.getLogger("hoptrail")


def build_survey(pager: Pager, description: Description, size: int, out: Path) -> None:
    """Survey the server's graph, which has `size` triples, and write the result to a folder."""
    began = time.monotonic()
    pager.relabels = _loses_blank_nodes(pager)
    inventory = Inventory(pager, description)
    listed = TermListing(inventory, description)
    statistics = _measure(inventory, listed)
    schema = _schema(inventory, listed, statistics)
    categories = _categories(inventory, schema)

    others = (key for key, _ in (*categories, *listed.aliases))
    keys = sorted({*listed.names, *chain(*listed.values.values()), *others}, key=sort_key)
    arrays = _arrays(keys, listed, categories, statistics)
    record = SurveyRecord(
        source=pager.connection.name,
        size=size,
        seconds=time.monotonic() - began,
        schema=schema,
        predicates=inventory.predicates,
        ignored=inventory.ignored,
        label_ranks=inventory.label_ranks,
        encoded=inventory.encoded,
        relabels=pager.relabels,
        capped=listed.capped,
        warnings=list(_warnings(inventory, listed)),
    )
    for warning in record.warnings:
        logger.warning("%s", warning)
    with FORMAT.replace(out) as folder:
        for name, array in vars(arrays).items():
            np.save(folder / f"{name}.npy", array)
        (folder / RECORD).write_bytes(TypeAdapter(SurveyRecord).dump_json(record))
        write_index(folder / NAMES, _entries(keys, listed))


def _loses_blank_nodes(pager: Pager) -> bool:
    """Return whether blank nodes cannot be followed: their labels change, or they are too many."""
    if pager.connection.virtuoso:
        return False
    blank = "{ ?x ?p ?o } UNION { ?s ?p ?x } FILTER(isBlank(?x))"
    if not 0 < (triples := pager.count(blank)) <= _MOST_BLANK_TRIPLES:
        return triples > 0
    listing = f"SELECT DISTINCT ?x WHERE {{ {blank} }} LIMIT"
    first = pager.connection.send(f"{listing} 2", ["x"])
    again = pager.connection.send(f"{listing} 1 OFFSET {len(first) - 1}", ["x"])
    return first[-1:] != again


def _measure(inventory: Inventory, listed: TermListing) -> Statistics:
    asked = [inventory.predicates[r] for r in np.flatnonzero(~inventory.roles.labels).tolist()]
    scopes, statistics = list(inventory.scopes(asked, sampled=True)), Statistics(inventory, listed)
    reported = time.monotonic()
    for done, scope in enumerate(scopes):
        if time.monotonic() > reported + _REPORT_SECONDS:
            logger.info("Measured %d%% of the relations.", 100 * done // len(scopes))
            reported = time.monotonic()
        statistics.measure(scope)
    return statistics


def _schema(inventory: Inventory, listed: TermListing, statistics: Statistics) -> Schema:
    ids, by_iri = inventory.ids, set(listed.by_iri)
    words = {id: vocabulary.relation_words(id) for id in ids}
    for id, key in zip(ids, inventory.predicates, strict=True):
        if key not in by_iri and (label := listed.names.get(key, id)) != id:
            words[id] = vocabulary.split_words(label).lower()
    own = [key[1:] for key in inventory.predicates if not key.startswith("<" + iris.PREFIX)]
    from_rdf = not inventory.encoded or any(id != iris.RDF_TYPE for id in own)
    if not from_rdf and own:
        words[iris.RDF_TYPE] = "instance of"  # as a property graph's labels read
    schema = Schema(
        relations={relation.id: relation for relation in statistics.relations(words)},
        type_relations=tuple(ids[r] for r in inventory.roles.types),
        subclass_relations=tuple(ids[r] for r in inventory.roles.subclasses),
        types=tuple(cast("Node", term_of(key)) for key in listed.types),
        day_first=listed.day_first,
        iris=from_rdf,
        triples=sum(map(inventory.triples.__getitem__, inventory.predicates)),
        nodes=listed.nodes,
    )
    # A table may have IRIs for its relations, and yet ids such as "Person:1" that are none.
    encoded = (key[1:] for key in listed.names if from_rdf and key.startswith(ENCODED))
    clash = any(iris.node_iri(schema, iris.node_id(schema, iri)) != iri for iri in encoded)
    return replace(schema, iris=False) if clash else schema


def _categories(inventory: Inventory, schema: Schema) -> Categories:
    """Count the terms that have each categorical value, by the value and its backward slot."""
    pairs = zip(inventory.predicates, schema.relations.values(), strict=True)
    common = f"HAVING (COUNT(*) >= {_CATEGORY_MEMBERS})"
    return {
        (value, 2 * inventory.numbers[predicate] + 1): to_int(count)
        for scope in inventory.scopes(key for key, relation in pairs if relation.is_categorical)
        for predicate, value, count in inventory.counts("p y", scope, common)
    }


def _arrays(
    keys: list[Key], listed: TermListing, categories: Categories, statistics: Statistics
) -> SurveyArrays:
    parsed = listed.parsed
    places, slots = {key: place for place, key in enumerate(keys)}, len(statistics.kin_slots)
    texts = [key[1:] if key[0] == '"' else cast("Node", term_of(key)).id for key in keys]
    names = [listed.names.get(key, "") for key in keys if key[0] != '"']
    sizes = sorted((places[key] * slots + slot, size) for (key, slot), size in categories.items())
    return SurveyArrays(
        *_packed(texts),
        *_packed(names),
        value_kinds=np.array([VALUE_KINDS[parsed[k][0]] if k in parsed else 0 for k in keys], "u1"),
        values=np.array([parsed[key][1] if key in parsed else 0 for key in keys], np.float64),
        kin_slots=statistics.kin_slots,
        kin_shares=statistics.kin_shares,
        degrees=np.array([listed.degrees.get(key, 0) for key in keys], np.int64),
        category_keys=np.array([key for key, _ in sizes], np.int64),
        category_sizes=np.array([size for _, size in sizes], np.int64),
    )


def _packed(texts: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    encoded = [text.encode() for text in texts]
    return np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)])


def _entries(keys: Sequence[Key], listed: TermListing) -> Iterator[NameEntry]:
    types, aliases = set(listed.types), dict[Key, list[str]]()
    for key, alias in listed.aliases:
        aliases.setdefault(key, []).append(alias)
    for term, key in enumerate(keys):
        degree = listed.degrees.get(key, 0)
        if key in listed.names:
            yield NameEntry(listed.names[key], term, degree, "type" if key in types else "name")
        elif key[0] == '"' and degree:
            yield NameEntry(literal_from_key(key[1:]).text, term, degree, "value")
        yield from (NameEntry(alias, term, degree, "alias") for alias in aliases.get(key, ()))


def _warnings(inventory: Inventory, listed: TermListing) -> Iterator[str]:
    if any(key.startswith(_VIRTUOSO_OWN) for key in inventory.predicates):
        yield (
            "Virtuoso's own configuration is among the triples, as no graph was named.\n"
            "Add ?default-graph-uri=YOUR_GRAPH to the URL."
        )
    if listed.capped:
        yield (
            "The name index was cut short, so some nodes can be given only by their ids.\n"
            "Raise `most_names` under [endpoint] in a description file."
        )
    if inventory.pager.relabels:
        yield (
            "This server's blank nodes cannot be followed, so an answer that meets one is marked "
            "incomplete.\nLoad the graph as `hoptrail export` writes it, which gives them IRIs."
        )
    if inventory.malformed:
        yield (
            f"The predicates that are no valid IRIs, such as {inventory.malformed[0][1:]!r}, "
            "are left out.\nCorrect them on the server."
        )
