"""The results of `info`, `search` and `cache` as lines for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.filesize import decimal

from hoptrail.answering.display import shortened
from hoptrail.cli.output.layout import table_lines
from hoptrail.cli.terminal import printable

_ROWS, _EXAMPLE = 30, 40
_Json = Mapping[str, Any]


def counts(summary: _Json) -> str:
    """Return a graph's size in one line, from the JSON of `info`."""
    return (
        f"{summary['triples']:,} triples, {summary['nodes']:,} nodes "
        f"({summary['named_nodes']:,} named), {summary['relations']:,} relations"
    )


def graph_lines(summary: _Json) -> Iterator[str]:
    """Yield a graph's size, types, relations and warnings, from the JSON of `info`."""
    yield counts(summary)
    relations = [r for r in summary["relation_details"] if not r["hidden"]]
    if summary["ontology_triples"]:
        yield (
            f"{summary['ontology_triples']:,} of the triples are an embedded ontology, which is "
            "set aside. To ask about it, set keep_ontology under [kinds] in a description file."
        )
    types = [
        (t["name"] or t["id"], f"{t['instances']:,}", _examples(t["examples"]))
        for t in summary["type_details"]
        if t["instances"]
    ]
    yield from _section(("type", "nodes", "examples"), types, summary["types"])
    facts = [
        (_relation_text(r), f"{r['triples']:,}", " → ".join(map(_brief, r["example"] or ())))
        for r in relations
        if not r["gives"]
    ]
    yield from _section(("relation", "triples", "example"), facts, len(facts))
    notes = [
        f"{what.capitalize()} come from: {printable(', '.join(dict.fromkeys(words)))}."
        for what in ("names", "types", "subclasses")
        if (words := [r["words"] for r in relations if r["gives"] == what])
    ]
    if hidden := summary["relations"] - len(relations):
        notes.append(f"Hidden relations: {hidden:,}.")
    yield from ["", *notes] if notes else ()
    for warning in summary["warnings"]:
        cause, *rest = map(printable, warning.split("\n"))
        yield from ("", f"warning: {cause}", *(f"  {line}" for line in rest))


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


def _relation_text(relation: _Json) -> str:
    marks = [mark for mark in ("symmetric", "hierarchy") if relation[mark]]
    shown = ", ".join(
        [relation["kind"]] if relation["example_parsed"] and relation["kind"] else marks
    )
    return f"{relation['words']} ({shown})" if shown else str(relation["words"])


def _target(match: _Json) -> str:
    if "value" in match:
        return f"{match['value']} ({_examples(match['relations'])})"
    about = [", ".join(match["types"]), f"{match['triples']:,} triples"]
    if match["id"] != match["name"]:
        about.append(match["id"])
    return f"{match['name'] or 'no name'} ({'; '.join(filter(None, about))})"


def _examples(texts: Sequence[str]) -> str:
    """Return as many of the texts as fit in a cell, and at least one."""
    shown = list(map(_brief, texts))
    while len(shown) > 1 and len("; ".join(shown)) > 2 * _EXAMPLE:
        shown.pop()
    return "; ".join(shown)


def _brief(text: str) -> str:
    return shortened(text, _EXAMPLE)


def _section(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[str]:
    if shown := rows[:_ROWS]:
        yield ""
        yield from table_lines([header, *shown], right={1})
        if total > len(shown):
            yield f"  and {total - len(shown):,} more; see --json"
