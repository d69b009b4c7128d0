"""Lay a description's entries for relations and types over a schema."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rapidfuzz import fuzz, process, utils

from hoptrail.graph import vocabulary
from hoptrail.graph.schema import Relation, Schema

if TYPE_CHECKING:
    from hoptrail.description.tables import RelationEntry, TypeEntry

logger = logging.getLogger("hoptrail")


def apply_entries(
    schema: Schema, relations: Mapping[str, RelationEntry], types: Mapping[str, TypeEntry]
) -> Schema:
    """The schema as described. An entry for something that the graph lacks gets a warning."""
    described = dict(schema.relations)
    for id, said in _by_id(relations, described, "relation").items():
        if "hide" in said:
            said["hidden"] = said.pop("hide")
        described[id] = replace(described[id], **said)
    ids = [node.id for node in (*schema.types, *schema.unused_types)] if types else []
    of_types = _by_id(types, ids, "type")
    hidden = {id for id, said in of_types.items() if said.get("hide")}
    shown = {id: said for id, said in of_types.items() if id not in hidden}
    return replace(
        schema,
        relations={id: _without_hidden_twin(r, described) for id, r in described.items()},
        types=tuple(node for node in schema.types if node.id not in hidden),
        unused_types=tuple(node for node in schema.unused_types if node.id not in hidden),
        hidden_types=tuple(n for n in (*schema.types, *schema.unused_types) if n.id in hidden),
        type_words={id: said["words"] for id, said in shown.items() if "words" in said},
        type_synonyms={id: said["synonyms"] for id, said in shown.items() if "synonyms" in said},
    )


def find_ids(key: str, ids: Collection[str], what: str) -> list[str]:
    """The ids that a description's key stands for, with a warning if there are none."""
    found = vocabulary.matching(key, ids)
    if not found:
        logger.warning(
            "The description names the %s %r, which the graph does not have. %s",
            what,
            key,
            did_you_mean(key, [*map(vocabulary.local_name, ids), *ids])
            or "`hoptrail info GRAPH --json` lists the ids.",
        )
    return found


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the likeliest of some words for a mistaken one, or ""."""
    best = process.extractOne(
        word, list(known), scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=65
    )
    return f"Did you mean {best[0]!r}?" if best else ""


def _by_id(
    entries: Mapping[str, TypeEntry], ids: Collection[str], what: str
) -> dict[str, dict[str, Any]]:
    """What is said of each id. Patterns come first, so that an id's own entry overrides them."""
    said: dict[str, dict[str, Any]] = {}
    for key in sorted(entries, key=lambda key: ("*" not in key, key in ids)):
        for id in find_ids(key, ids, what):
            said.setdefault(id, {}).update(entries[key].model_dump(exclude_defaults=True))
    return said


def _without_hidden_twin(relation: Relation, relations: Mapping[str, Relation]) -> Relation:
    if relation.inverse is not None and relations[relation.inverse].hidden:
        return replace(relation, inverse=None)
    return relation
