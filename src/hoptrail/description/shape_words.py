"""Word the JSON of `hoptrail info`, in the same way for the terminal and for the report."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_Json = Mapping[str, Any]

_LISTED_TYPES = 3
_LISTED_NAMES = 40
_NAMESPACE = re.compile(r"^https?://\S*[/#](?=\S)")
_NAMED_BY = {"ids": "their ids", "source": "a column or property", "nothing": "no names"}


def counts(summary: _Json) -> str:
    """Return a graph's size in one line.

    Args:
        summary: The JSON of `info`.
    """
    return (
        f"{summary['triples']:,} triples, {summary['nodes']:,} nodes "
        f"({summary['named_nodes']:,} named), {summary['relations']:,} relations"
    )


def names_source(type_: _Json) -> str:
    """Return what names a type's nodes, such as "FirstName + LastName (guessed)".

    Args:
        type_: One of `type_details`.
    """
    if type_["named_by"] == "key":
        return "their key"
    if type_["named_by"] == "columns":
        return f"{' + '.join(type_['names_from'])} ({type_['name_source']})"
    return _NAMED_BY.get(type_["named_by"]) or ", ".join(type_["names_from"])


def key(table: _Json | None) -> str:
    """Return a table's key and how it is known.

    Args:
        table: One of `tables`. With None, the result is empty.
    """
    if table is None:
        return ""
    return f"{' + '.join(table['key'])} ({table['key_source']})" if table["key"] else "none"


def ends(relation: _Json) -> str:
    """Return a relation's ends, such as "orders → customers" or "orders → date".

    Args:
        relation: One of `relation_details`.
    """
    targets = [_types(relation["to_types"])] * relation["link"] + [relation["value"]]
    return f"{_types(relation['from_types'])} → {' or '.join(filter(None, targets))}"


def example(relation: _Json) -> list[str]:
    """Return a relation's example subject and object, where an IRI is only its last part.

    Args:
        relation: One of `relation_details`.
    """
    texts = list(relation["example"] or ())
    nodes = 2 if relation["link"] else 1
    return [_NAMESPACE.sub("…/", text) for text in texts[:nodes]] + texts[nodes:]


def how_known(relation: _Json) -> str:
    """Return how a link is known, with the other tables that fit and its dangling keys.

    Args:
        relation: One of `relation_details`.
    """
    parts = [relation["source"] or "not recorded"]
    if relation["alternatives"]:
        parts.append(f"also fits {', '.join(relation['alternatives'])}")
    if relation["dangling"]:
        parts.append(f"{relation['dangling']:,} dangling")
    return "; ".join(parts)


def relations_by_type(summary: _Json, links: bool, most: int) -> tuple[list[_Json], int]:
    """Return the commonest relations, grouped by the type that they start at, and how many more.

    Args:
        summary: The JSON of `info`.
        links: Return those between nodes, instead of those to values.
        most: The most to return. A table's links are never cut.
    """
    details = summary["relation_details"]
    shown = [r for r in details if not (r["hidden"] or r["gives"]) and r["link"] == links]
    kept = [r for place, r in enumerate(shown) if place < most or (links and r["table"])]
    places = {type_["id"]: place for place, type_ in enumerate(summary["type_details"])}

    def place(relation: _Json) -> list[int]:
        return [places.get(t["id"], len(places)) for t in relation["from_types"]] or [len(places)]

    return sorted(kept, key=place), len(shown) - len(kept)


def notes(summary: _Json) -> Iterator[str]:
    """Yield sentences on what is no type or link of its own, and on what was left out.

    Args:
        summary: The JSON of `info`.
    """
    relations = [r for r in summary["relation_details"] if not r["hidden"]]
    tables = summary["tables"]
    for what in ("names", "types", "subclasses"):
        words = dict.fromkeys(r["words"] for r in relations if r["gives"] == what)
        if words and not (tables and [*words] == ["instance of"]):
            yield f"{what.capitalize()} come from: {', '.join(words)}."
    if hidden := summary["relations"] - len(relations):
        yield f"Hidden relations: {hidden:,}."
    for sentence, chosen in (
        ("Tables that became links", (t for t in tables if t["form"] == "edges" and t["rows"])),
        ("Tables with no rows", (t for t in tables if not t["rows"])),
    ):
        if names := _listed(table["name"] for table in chosen):
            yield f"{sentence}: {names}."
    by_reason = defaultdict[str, list[str]](list)
    for name, reason in summary["left_out"].items():
        by_reason[reason].append(name)
    for table in tables:
        for column, reason in table["left_out"].items():
            by_reason[reason].append(f"{table['name']}.{column}")
    for reason, left_out in by_reason.items():
        yield f"Left out, {'each ' * (len(left_out) > 1)}as {reason}: {_listed(left_out)}."


def _types(types: list[_Json]) -> str:
    names = [type_["name"] for type_ in types[:_LISTED_TYPES]] or ["node"]
    more = len(types) - _LISTED_TYPES
    return " | ".join(names) + (f" | {more:,} more" if more > 0 else "")


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - _LISTED_NAMES
    return ", ".join(names[:_LISTED_NAMES]) + (f" and {more:,} more" if more > 0 else "")
