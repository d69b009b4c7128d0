"""The results of `info`, `search` and `cache` as lines for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.filesize import decimal

from hoptrail.answering.display import shortened
from hoptrail.cli.output.layout import table_lines
from hoptrail.cli.terminal import printable
from hoptrail.description import shape_words
from hoptrail.store.import_record import age

_EXAMPLE = 40
# The most rows of each table. The types and links of a database are never cut.
_TYPES, _LINKS, _VALUES = 30, 60, 120
_Json = Mapping[str, Any]


def graph_lines(summary: _Json) -> Iterator[str]:
    """Yield a graph's size, types, links, values and warnings, from the JSON of `info`."""
    yield shape_words.counts(summary)
    if copied := summary["copied"]:
        yield f"Copied from {printable(', '.join(copied['databases']))} {age(copied['at'])}."
    if summary["ontology_triples"]:
        yield (
            f"{summary['ontology_triples']:,} of the triples are an embedded ontology, which is "
            "set aside. To ask about it, set keep_ontology under [kinds] in a description file."
        )
    yield from _type_lines(summary)
    links, more = shape_words.relations_by_type(summary, links=True, most=_LINKS)
    rows: list[tuple[str, ...]] = [
        (*_relation_cells(r), shape_words.how_known(r), _example(r)) for r in links
    ]
    yield from _section(("from → to", "link", "triples", "how known", "example"), rows, more, 2)
    values, more = shape_words.relations_by_type(summary, links=False, most=_VALUES)
    rows = [(*_relation_cells(r), _example(r)) for r in values]
    yield from _section(("from → to", "value", "triples", "example"), rows, more, 2)
    if notes := list(shape_words.notes(summary)):
        yield from ("", *map(printable, notes))
    for group in summary["warning_groups"]:
        cause, *rest = map(printable, group["text"].split("\n"))
        label = "warning, to decide" if group["needs_decision"] else "warning"
        yield from ("", f"{label}: {cause}", *(f"  {line}" for line in rest))


def _type_lines(summary: _Json) -> Iterator[str]:
    tables = {table["name"]: table for table in summary["tables"]}
    used = [type_ for type_ in summary["type_details"] if type_["instances"]]
    keyed = any(type_["table"] for type_ in used)
    rows = [
        (
            _brief(type_["name"] or type_["id"]),
            f"{type_['instances']:,}",
            shape_words.names_source(type_),
            *([shape_words.key(tables.get(type_["table"]))] if keyed else ()),
            _examples(type_["examples"], _EXAMPLE if keyed else 2 * _EXAMPLE),
        )
        for place, type_ in enumerate(used)
        if place < _TYPES or type_["table"]
    ]
    header = "type", "nodes", "named by", *(["key"] if keyed else ()), "examples"
    return _section(header, rows, summary["types"] - len(rows), 1)


def _relation_cells(relation: _Json) -> tuple[str, ...]:
    marks = ", ".join(mark for mark in ("symmetric", "hierarchy") if relation[mark])
    words = shortened(relation["words"], 2 * _EXAMPLE) + (f" ({marks})" if marks else "")
    return shape_words.ends(relation), words, f"{relation['triples']:,}"


def _example(relation: _Json) -> str:
    return " → ".join(shortened(end, _EXAMPLE * 3 // 4) for end in shape_words.example(relation))


def link_lines(text: str, links: Sequence[_Json]) -> Iterator[str]:
    """Yield a table of what the words of `text` link to, from the JSON of `search`."""
    if not links:
        yield f"Nothing in the graph matches {printable(text)}."
        yield "Try part of the name. `hoptrail info` shows names of each type."
        return
    rows = [("words", "kind", "score", "links to")]
    for link in links:
        targets = [_target(match) for match in link["matches"]] or ["no value of the graph"]
        if more := link["count"] - len(link["matches"]):
            targets.append(f"and {more:,} more")
        rows.append((link["mention"], link["kind"], f"{link['score']:.2f}", targets[0]))
        rows += (("", "", "", target) for target in targets[1:])
    yield from table_lines(rows, right={2})


def cache_lines(folder: object, entries: Sequence[_Json], cleared: bool) -> Iterator[str]:
    """Yield a table of what the cache holds, or held if it was `cleared`."""
    if not entries:
        yield f"Nothing to {'clear' if cleared else 'show'} in {printable(folder)}."
        return
    size = decimal(sum(entry["bytes"] for entry in entries))
    yield (
        f"Removed {size} from {printable(folder)}" if cleared else f"{size} in {printable(folder)}"
    )
    rows = [(e["source"], decimal(e["bytes"]), e["written"][:10], e["state"]) for e in entries]
    yield from table_lines([("source", "size", "written", "state"), *rows], right={1})


def _target(match: _Json) -> str:
    if "value" in match:
        return f"{match['value']} ({_examples(match['relations'])})"
    about = [", ".join(match["types"]), f"{match['triples']:,} triples"]
    if match["id"] != match["name"]:
        about.append(match["id"])
    return f"{match['name'] or 'no name'} ({'; '.join(filter(None, about))})"


def _examples(texts: Sequence[str], width: int = 2 * _EXAMPLE) -> str:
    """Return as many of the texts as fit in a cell, and at least one."""
    shown = list(map(_brief, texts))
    while len(shown) > 1 and len("; ".join(shown)) > width:
        shown.pop()
    return "; ".join(shown)


def _brief(text: str) -> str:
    return shortened(text, _EXAMPLE)


def _section(
    header: Sequence[str], rows: Sequence[Sequence[str]], more: int, counts: int
) -> Iterator[str]:
    """Yield a table whose column `counts` holds numbers, and say how many `more` rows it has."""
    if rows:
        yield ""
        yield from table_lines([header, *rows], right={counts})
        if more:
            yield f"  and {more:,} more; see --json"
