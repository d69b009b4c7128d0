"""What `info`, `search` and `cache` found, in readable form."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.filesize import decimal

from hoptrail.cli.output.answers import counts
from hoptrail.cli.terminal import printable

_ROWS, _EXAMPLE = 30, 40
_Plain = Mapping[str, Any]


def graph_lines(summary: _Plain) -> Iterator[str]:
    """A graph's size, kinds of node, relations and warnings."""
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
        (_reading(r), f"{r['triples']:,}", " → ".join(map(_brief, r["example"] or ())))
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


def link_lines(text: str, links: Sequence[_Plain]) -> Iterator[str]:
    """What some words link to."""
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
    yield from _columns(rows, right={2})


def cache_lines(folder: object, entries: Sequence[_Plain], cleared: bool) -> Iterator[str]:
    """What the cache holds, or held."""
    if not entries:
        yield f"Nothing to {'clear' if cleared else 'show'} in {printable(folder)}."
        return
    size = decimal(sum(entry["bytes"] for entry in entries))
    yield (
        f"Removed {size} from {printable(folder)}" if cleared else f"{size} in {printable(folder)}"
    )
    rows = [(e["source"], decimal(e["bytes"]), e["written"][:10], e["state"]) for e in entries]
    yield from _columns([("source", "size", "written", "state"), *rows], right={1})


def _reading(relation: _Plain) -> str:
    marks = [mark for mark in ("symmetric", "hierarchy") if relation[mark]]
    shown = ", ".join(
        [relation["kind"]] if relation["example_parsed"] and relation["kind"] else marks
    )
    return f"{relation['words']} ({shown})" if shown else str(relation["words"])


def _target(match: _Plain) -> str:
    if "value" in match:
        return f"{match['value']} ({_examples(match['relations'])})"
    about = [", ".join(match["types"]), f"{match['triples']:,} triples"]
    if match["id"] != match["name"]:
        about.append(match["id"])
    return f"{match['name'] or 'no name'} ({'; '.join(filter(None, about))})"


def _examples(texts: Sequence[str]) -> str:
    """As many as fit, and at least one."""
    shown = list(map(_brief, texts))
    while len(shown) > 1 and len("; ".join(shown)) > 2 * _EXAMPLE:
        shown.pop()
    return "; ".join(shown)


def _brief(text: str) -> str:
    return text if len(text) <= _EXAMPLE else text[: _EXAMPLE - 1] + "…"


def _section(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[str]:
    if shown := rows[:_ROWS]:
        yield ""
        yield from _columns([header, *shown], right={1})
        if total > len(shown):
            yield f"  and {total - len(shown):,} more; see --json"


def _columns(rows: Sequence[Sequence[str]], right: Container[int]) -> Iterator[str]:
    """Aligned by the cells that they fill on a terminal, two for a Chinese character."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (gap + row[i] if i in right else row[i] + gap for i, gap in enumerate(gaps))
        yield "  " + "  ".join(padded).rstrip()
