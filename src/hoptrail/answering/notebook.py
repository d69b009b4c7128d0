"""Render an answer's JSON for a notebook: escaped, of bounded size, in the notebook's colours."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hoptrail.answering.display import (
    cut_text,
    is_amount,
    items_text,
    list_text,
    node_name,
    reading_text,
    rows_text,
    shortened,
    table_texts,
)

_Json = Mapping[str, Any]

_ITEMS, _BRIEF, _TRIPLES, _COLUMNS = 20, 3, 30, 20
_NAME, _SENTENCE, _QUERY = 120, 500, 4000  # characters

_CARD = (
    "max-width:52em;padding:.7em 1em;border:1px solid #8885;border-left:4px solid {};"
    "border-radius:6px;line-height:1.5;overflow-wrap:anywhere"
)
_COLOURS = {"answered": "#2a9d7c", "unsure": "#d9962b", "no_answer": "#888"}
_SOFT = "opacity:.75"
_CELL = "text-align:left;padding-right:1.5em"
_AMOUNT = "text-align:right;padding-right:1.5em;white-space:nowrap"
_QUERIES = {"sql": "SQL", "cypher": "Cypher", "sparql": "SPARQL"}
_IRI = re.compile(r"(?:https?://|urn:).*[/#:]([^/#:]+)")


def as_html(answer: _Json) -> str:
    """Return a card with the answers, confidence and plan, and the rest of the trail folded."""
    parts = [_line(answer["question"], _SOFT), *_verdict(answer), *_hints(answer), *_trail(answer)]
    style = _CARD.format(_COLOURS[answer["status"]])
    # The classes keep MathJax from reading a pair of dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


def as_text(answer: _Json) -> str:
    """Return one line, for where HTML cannot be shown."""
    if answer["status"] == "no_answer":
        return f"<Answer no_answer: {shortened(answer.get('reason', ''), _SENTENCE)!r}>"
    brief = _brief(answer, len(answer["rows"] or answer["answers"]), _ITEMS)
    return f"<Answer {answer['status']}, {answer['confidence']:.0%}: {brief!r}>"


def _verdict(answer: _Json) -> Iterator[str]:
    large = "font-size:1.25em;font-weight:600"
    if answer["status"] == "no_answer":
        yield _line("No answer", large)
        yield _line(answer.get("reason", ""))
        return
    if answer["rows"]:
        yield from _table(answer)
    else:
        members = _members(answer["answers"], len(answer["answers"]), _ITEMS)
        yield f'<div style="{large}">{html.escape(members)}</div>'
    caveat = "" if answer["calibrated"] else ", not calibrated on real questions"
    if answer["source"] == "model":
        yield _line(f"Confidence {answer['confidence']:.0%}{caveat}", _SOFT)
    if answer["status"] == "unsure":
        if answer["label"]:
            yield _line(f"Answered: {answer['label']}")
        yield _line(f"Unsure: {answer['reason']}", "font-weight:600")
    if not answer["complete"]:
        yield _line(f"{cut_text(answer).capitalize()}.", "font-weight:600")


def _table(answer: _Json) -> Iterator[str]:
    headings = answer["columns"][:_COLUMNS]
    rows = table_texts([row[:_COLUMNS] for row in answer["rows"][:_ITEMS]])
    styles = [_AMOUNT if is_amount(answer, at) else _CELL for at in range(len(headings))]

    def row(tag: str, texts: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="{style}">{_escaped(text, _NAME)}</{tag}>'
            for style, text in zip(styles, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", texts) for texts in rows)
    table = f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>"
    yield f'<div style="overflow-x:auto;overflow-wrap:normal">{table}</div>'
    parts = [
        f"{len(shown)} of {len(answer[field]):,} {field}"
        for field, shown in (("rows", rows), ("columns", headings))
        if len(shown) < len(answer[field])
    ]
    if parts:
        yield _line(f"Showing {' and '.join(parts)}; to_frame(table=True) has all.", _SOFT)


def _hints(answer: _Json) -> Iterator[str]:
    yield from map(_line, [*map(reading_text, answer["readings"]), *answer["notes"]][:_ITEMS])
    hints = {
        "Nodes of the same name": [
            f"{node['description']} [{node['id']}]" for node in answer["namesakes"]
        ],
        "Names spelled alike": list(map(node_name, answer["near_names"])),
        "The graph does have": [item["label"] for item in answer["available"]] or answer["known"],
        "Carried over": answer["carried_over"],
        "Close calls": [choice["label"] for choice in answer["choices"]],
    }
    for title, words in hints.items():
        if words:
            listed = list_text([shortened(word, _NAME) for word in words[:_ITEMS]], len(words))
            yield f"<div>{title}: {html.escape(listed)}</div>"


def _trail(answer: _Json) -> Iterator[str]:
    if lines := answer["wording"] or answer["plan"]:
        yield _list("ol", lines[:_ITEMS])
    if answer["evidence"]:
        shown = min(len(answer["evidence"]), _TRIPLES)
        whole = f"{'' if answer['evidence_complete'] else 'over '}{len(answer['evidence']):,}"
        yield _folded(f"Evidence ({shown} of {whole} triples)", _triples(answer))
    for field, language in _QUERIES.items():
        if answer[field]:
            query = _escaped(answer[field], _QUERY)
            yield _folded(language, f'<pre style="white-space:pre-wrap">{query}</pre>')
    if answer["alternatives"]:
        readings = (
            f"{other['confidence']:.0%}: {_brief(other, other['count'], _BRIEF)}"
            f" ({'; '.join(other['wording'] or other['plan'])})"
            for other in answer["alternatives"][:_ITEMS]
        )
        yield _folded("Other readings", _list("ul", readings))


def _triples(answer: _Json) -> str:
    """Return the evidence as a table. A node whose name the answer lacks shows its id's end."""
    cells = (cell for row in answer["rows"] or () for cell in row if cell)
    named = (*answer["entities"], *answer["answers"], *cells)
    names = {item["id"]: item["name"] for item in named if item.get("name") and "id" in item}

    def cell(term: str) -> str:
        words = names.get(term) or (iri[1] if (iri := _IRI.fullmatch(term)) else term)
        title = _escaped(term, _NAME)
        return f'<td style="{_CELL}" title="{title}">{_escaped(words, _NAME)}</td>'

    rows = (f"<tr>{''.join(map(cell, triple))}</tr>" for triple in answer["evidence"][:_TRIPLES])
    return f"<table>{''.join(rows)}</table>"


def _brief(reading: _Json, count: int, limit: int) -> str:
    """Return the first of an answer's or an alternative's `count` items or rows, on one line."""
    if reading["rows"] is None:
        return _members(reading["answers"], count, limit)
    return shortened(rows_text(reading["rows"][: min(limit, _BRIEF)], count), _SENTENCE)


def _members(items: Sequence[_Json], count: int, limit: int) -> str:
    shown = (
        {"value": shortened(item["value"], _NAME)} if isinstance(item.get("value"), str) else item
        for item in items[:limit]
    )
    return items_text(list(shown), count, lambda node: shortened(node_name(node), _NAME))


def _line(text: str, style: str = "") -> str:
    return f'<div style="{style}">{_escaped(text, _SENTENCE)}</div>'


def _list(tag: str, texts: Iterable[str]) -> str:
    items = "".join(f"<li>{_escaped(text, _SENTENCE)}</li>" for text in texts)
    return f'<{tag} style="margin:.5em 0">{items}</{tag}>'


def _folded(title: str, markup: str) -> str:
    return f'<details><summary style="cursor:pointer">{title}</summary>{markup}</details>'


def _escaped(text: str, limit: int) -> str:
    return html.escape(shortened(text, limit))
