"""Apply a description's entries for relations and types to a schema."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from rapidfuzz import fuzz, process, utils

from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.vocabulary import local_name

Entries = Mapping[str, Mapping[str, Any]]  # the keys that are set, by id, local name or pattern

logger = logging.getLogger("hoptrail")


def apply_entries(schema: Schema, relations: Entries, types: Entries) -> Schema:
    """Return the schema as described. An entry for something that the graph lacks is warned of."""
    described = dict(schema.relations)
    for id, settings in _by_id(relations, described, "relation").items():
        if "hide" in settings:
            settings["hidden"] = settings.pop("hide")
        described[id] = replace(described[id], **settings)
    ids = [node.id for node in (*schema.types, *schema.unused_types)] if types else []
    of_types = _by_id(types, ids, "type")
    hidden = {id for id, settings in of_types.items() if settings.get("hide")}
    shown = {id: settings for id, settings in of_types.items() if id not in hidden}
    return replace(
        schema,
        relations={id: _without_hidden_inverse(r, described) for id, r in described.items()},
        types=tuple(node for node in schema.types if node.id not in hidden),
        unused_types=tuple(node for node in schema.unused_types if node.id not in hidden),
        hidden_types=tuple(n for n in (*schema.types, *schema.unused_types) if n.id in hidden),
        type_words={id: settings["words"] for id, settings in shown.items() if "words" in settings},
        type_synonyms={
            id: settings["synonyms"] for id, settings in shown.items() if "synonyms" in settings
        },
    )


def find_ids(key: str, ids: Collection[str], what: str) -> list[str]:
    """Return the ids that a description's key stands for, with a warning if there are none.

    Args:
        key: An id; or else an IRI's last part, or a pattern with `*`.
        ids: Those that the graph has.
        what: "relation" or "type", for the warning.
    """
    if key in ids:
        return [key]
    if "*" in key:
        matches = partial(fnmatchcase, pat=re.sub(r"[\[?]", r"[\g<0>]", key))  # only * is special
        found = [id for id in ids if matches(id) or matches(local_name(id))]
    else:
        found = [id for id in ids if local_name(id) == key]
    if not found:
        logger.warning(
            "The description names the %s %r, which the graph does not have. %s",
            what,
            key,
            did_you_mean(key, [*map(local_name, ids), *ids])
            or "`hoptrail info GRAPH --json` lists the ids.",
        )
    return found


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known word for a mistaken one, or ""."""
    best = process.extractOne(
        word, list(known), scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=65
    )
    return f"Did you mean {best[0]!r}?" if best else ""


def _by_id(entries: Entries, ids: Collection[str], what: str) -> dict[str, dict[str, Any]]:
    """Merge the entries that match each id. An id's own entry overrides a pattern's."""
    settings: dict[str, dict[str, Any]] = {}
    for key in sorted(entries, key=lambda key: ("*" not in key, key in ids)):
        for id in find_ids(key, ids, what):
            settings.setdefault(id, {}).update(entries[key])
    return settings


def _without_hidden_inverse(relation: Relation, relations: Mapping[str, Relation]) -> Relation:
    if relation.inverse is not None and relations[relation.inverse].hidden:
        return replace(relation, inverse=None)
    return relation
