"""Write a first description of a graph, for its user to edit."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from hoptrail.description.summary import is_opaque, summarise
from hoptrail.description.tables import Description
from hoptrail.graph import vocabulary
from hoptrail.graph.protocol import Graph
from hoptrail.graph.table_mapping import MappedLink, MappedTable, TableMapping

_HEAD = """\
# A description of the graph. Edit it, and pass it with --description. Every line is optional.
#
# A relation or a type may have:
#   words = "works for"          how it reads; for a relation, from subject to object
#   synonyms = ["employed by"]   other ways that questions say it
#   hide = true                  it is noise
# A relation may also have:
#   symmetric = true             it holds both ways, like "married to"
#   hierarchy = true             it may be followed repeatedly, like "part of"
"""
# An explanation stays a comment when its line is uncommented.
_HINTS = {
    "read": (
        'subject = "from"        # the columns of an edge list; also relation and object',
        'id = "code"             # the columns of a table of things; also name and type',
        'dates = "day-first"     # or "month-first"',
    ),
    "names": (
        'language = "en"         # of the preferred names',
        'labels = ["full_name"]  # relations that give names, the best first',
        'aliases = ["nickname"]  # relations that give other names',
    ),
    "kinds": (
        'types = ["category"]    # relations from a node to its type',
        'subclasses = ["within"] # relations from a type to a broader one',
        "keep_ontology = true    # ask about an embedded ontology too",
    ),
    "endpoint": (),
}
_TABLES_HEAD = """\
# Under each table is what was found. To change a line, remove its first # and edit it. Also:
#   name = ["first", "last"]            the columns that name a row
#   skip = true                         leave the table out
#   columns.boss.references = "staff"   a link; false removes one
#   columns.zip.type = "text"           or "number", "date", "time" or "boolean"
#   columns.notes.skip = true           leave the column out
# These take effect when the sources are imported."""
_SHOWN = 60  # characters of an example

_Entries = dict[str, tuple[str, dict[str, Any]]]  # a comment and a table, by key


def draft_description(graph: Graph, description: Description | None) -> str:
    """Return the TOML of a description that changes nothing until it is edited.

    Args:
        graph: Each of its relations and types gets an entry, with an example in a comment.
        description: The keys that it sets are kept.
    """
    tables = description.explicit_tables() if description else {}
    summary = summarise(graph)
    lines = [_HEAD.rstrip()]
    for table, hints in _HINTS.items():
        keys = tables.get(table, {})
        if keys or hints:
            lines += ["", f"[{table}]", *_assignments(keys)]
            lines += (f"# {hint}" for hint in hints if hint.partition(" ")[0] not in keys)
    lines += _table_lines(graph.schema.mapping or TableMapping(), tables.get("tables", {}))
    for table, entries in (
        ("relations", _relations(graph, summary["relation_details"])),
        ("types", _types(graph, summary["type_details"])),
    ):
        for key, given in tables.get(table, {}).items():
            comment, found = entries.get(key, ("", {}))
            entries[key] = comment, found | given
        for key, (comment, keys) in entries.items():
            lines += ["", f"[{table}.{_key(key)}]", *([f"# {comment}"] if comment else [])]
            lines += _assignments(keys)
    return "\n".join(lines) + "\n"


def _table_lines(mapping: TableMapping, given: Mapping[str, Any]) -> Iterator[str]:
    """Yield the entries of `[tables]`. What was found stays a comment, so a guess stays a guess."""
    if mapping.tables:
        yield from ("", _TABLES_HEAD)
    names = {name.casefold(): name for name in given} | {name: name for name in given}
    rest = dict(given)
    for table in mapping.tables:
        name = names.get(table.name) or names.get(table.name.casefold()) or table.name
        own = rest.pop(name, {})
        yield from ("", f"[tables.{_key(name if own else table.name)}]", *_dotted(own))
        links = [link for link in mapping.links if link.table == table.name]
        yield from (f"# {line}" for line in _found(table, links, own))
    for name, own in rest.items():
        yield from ("", f"[tables.{_key(name)}]", *_dotted(own))


def _found(table: MappedTable, links: list[MappedLink], given: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines that would state what was declared or guessed of a table."""
    if "key" not in given:
        yield f"key = {_value(table.key)}  # {table.key_source}"
    if table.name_columns and "name" not in given:
        yield f"name = {_value(table.name_columns)}  # {table.name_source}"
    found = [link for link in links if link.source != "described"]
    uses = Counter(link.columns for link in found)
    simple = [link for link in found if len(link.columns) == 1 == uses[link.columns]]
    for link in simple:
        target = _value(".".join([link.target, *link.target_columns]))
        yield f"columns.{_key(link.columns[0])}.references = {target}  # {_why(link)}"
    if (others := [link for link in found if link not in simple]) and "links" not in given:
        entries = [
            {"columns": k.columns, "table": k.target, "to": k.target_columns} for k in others
        ]
        yield f"links = {_value(entries)}  # {_why(others[0])}"


def _why(link: MappedLink) -> str:
    reason = f" by {link.reason}" if link.reason and link.source == "guessed" else ""
    others = f"; also fits {', '.join(link.alternatives)}" if link.alternatives else ""
    return _printable(f"{link.source}{reason}{others}")


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield a table's keys one a line, so that more can be added to the tables inside it."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _dotted(value, f"{prefix}{_key(key)}.")
        else:
            yield f"{prefix}{_key(key)} = {_value(value)}"


def _relations(graph: Graph, details: list[dict[str, Any]]) -> _Entries:
    keys, entries = _shortest_keys(graph.schema.relations), _Entries()
    for entry in details:
        if not entry["hidden"] and not entry["gives"]:
            comment = f"{entry['triples']:,} triples"
            if entry["example"]:
                comment += f", such as {' -> '.join(map(_brief, entry['example']))}"
            if is_opaque(graph.schema.relations[entry["id"]]):
                comment += ". It needs words."
            entries[keys[entry["id"]]] = comment, {k: entry[k] for k in ("words", "synonyms")}
    return entries


def _types(graph: Graph, details: list[dict[str, Any]]) -> _Entries:
    schema, entries = graph.schema, _Entries()
    keys = _shortest_keys([n.id for n in schema.types + schema.unused_types + schema.hidden_types])
    for entry in details:
        if entry["instances"]:
            comment = f"{entry['instances']:,} nodes, such as {_brief(entry['examples'][0])}"
            words = {"words": entry["name"]} if entry["name"] else {}
            entries[keys[entry["id"]]] = comment, words | {"synonyms": entry["synonyms"]}
    return entries


def _shortest_keys(ids: Collection[str]) -> dict[str, str]:
    """Return each id's key: an IRI's last part where no other id shares it, or else the whole."""
    parts = {id: vocabulary.local_name(id) for id in ids}
    uses = Counter(parts.values())
    return {id: p if p and uses[p] == 1 and "*" not in p else id for id, p in parts.items()}


def _brief(text: str) -> str:
    return _printable(text[:_SHOWN])


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _assignments(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{_key(key)} = {_value(value)}" for key, value in table.items())


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_assignments(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    # TOML reads JSON's texts and numbers, once all control characters are escaped.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)
