"""Answers and suggested questions as lines for the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

from hoptrail.answering.display import cut_text, items_text, reading_text, rows_text
from hoptrail.cli.output.layout import field_lines
from hoptrail.cli.output.tables import result_lines
from hoptrail.cli.terminal import printable
from hoptrail.graph.terms import Node

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer, Json
    from hoptrail.graph.protocol import Graph

_ANSWERS, _TRIPLES = 20, 8
_SOURCES = {"given": "the plan was given", "correction": "corrected"}


def ask_lines(graph: Graph, answer: Answer, as_json: bool) -> list[str]:
    """Return what `hoptrail ask` prints for an answer: its JSON, or its trail and hints."""
    if as_json:
        return [json.dumps(answer.to_json())]
    return [*answer_lines(graph, answer), *_hint_lines(answer)]


def offered_nodes(answer: Answer) -> tuple[Json, ...]:
    """Return the nodes that the question could be asked about instead, in their numbered order."""
    return (*answer.namesakes, *answer.near_names)


def answer_lines(graph: Graph, answer: Answer) -> Iterator[str]:
    """Yield an answer with its confidence, plan, evidence, queries and alternatives."""
    yield printable(answer.question)
    if answer.status == "no_answer":
        yield from field_lines("no answer", (answer.reason or "").splitlines())
        yield from _remarks(answer)
        yield from field_lines("perhaps", _alternatives(graph, answer))
        return
    fields = answer.to_json()
    if answer.status == "unsure" and answer.label:
        yield from field_lines("answered", [answer.label])
    if answer.rows:
        yield from ["", *result_lines(fields, partial(_cell_name, graph)), ""]
    else:
        yield from field_lines("answer", [_members(graph, answer.answers, len(answer.answers))])
    doubt = f", unsure: {answer.reason}" if answer.reason else ""
    cut = "" if answer.complete else f" ({cut_text(fields)})"
    trust = f"{answer.confidence:.0%}" if answer.source == "model" else _SOURCES[answer.source]
    yield from field_lines("confidence", [f"{trust}{doubt}{cut}"])
    if answer.carried_over:
        yield from field_lines("carried", ["; ".join(answer.carried_over)])
    yield from _remarks(answer)
    lines = answer.wording or answer.plan
    yield from field_lines("plan", (f"{n}. {step}" for n, step in enumerate(lines, 1)))
    triples = [
        f"{_name(graph, s)} —{graph.schema.relations[relation].words}→ {_name(graph, o)}"
        for s, relation, o in answer.evidence[:_TRIPLES]
    ]
    if more := len(answer.evidence) - len(triples):
        triples.append(f"and {'' if answer.evidence_complete else 'over '}{more} more")
    yield from field_lines("evidence", triples)
    for language in ("sql", "cypher", "sparql"):
        if fields[language]:
            yield from field_lines(language, fields[language].split("\n"))
    yield from field_lines("or", _alternatives(graph, answer))


def _remarks(answer: Answer) -> Iterator[str]:
    yield from field_lines("note", [*map(reading_text, answer.readings), *answer.notes])


def _alternatives(graph: Graph, answer: Answer) -> Iterator[str]:
    for number, other in enumerate(answer.alternatives, 1):
        if other.rows is None:
            members = _members(graph, other.answers[:3], other.count)
        else:
            members = rows_text(other.rows[:2], other.count, partial(_cell_name, graph))
        lines = "; ".join(other.wording or other.plan)
        yield f"{number}. {other.confidence:.0%} {members} ({lines})"


def _hint_lines(answer: Answer) -> Iterator[str]:
    nodes = [f"{n}. {_offered_text(node)}" for n, node in enumerate(offered_nodes(answer), 1)]
    yield from field_lines("same name", nodes[: len(answer.namesakes)])
    yield from field_lines("near names", nodes[len(answer.namesakes) :])
    if held := [item["label"] for item in answer.available] or answer.known:
        yield from field_lines("graph has", ["; ".join(held)])
    yield from field_lines("close call", starmap(_choice_text, enumerate(answer.choices, 1)))
    if answer.status != "no_answer" and answer.source == "model" and not answer.calibrated:
        yield from field_lines("note", ["the confidence is not calibrated on real questions"])


def _choice_text(number: int, choice: Json) -> str:
    is_name = choice["kind"] == "name"
    words = f'"{choice["mention"]}" as {choice["label"]}' if is_name else choice["label"]
    apart = f": {choice['description']}" if choice["description"] else ""
    return f"{number}. {words}{' (taken)' if choice['taken'] else ''}{apart}"


def _offered_text(node: Json) -> str:
    """Return a node's name and description, with the id that `--topic` takes."""
    name, description = node["name"] or node["id"], node.get("description") or ""
    words = description if name in description else ": ".join(filter(None, (name, description)))
    id = "" if node["id"] == name else f" [{node['id']}]"
    return f"{words}{id}{' (taken)' if node.get('taken') else ''}"


def _name(graph: Graph, id_or_text: str) -> str:
    return graph.name(Node(id_or_text)) or id_or_text


def _cell_name(graph: Graph, node: Mapping[str, Any]) -> str:
    return str(node["name"] or graph.describe(Node(node["id"])))


def _members(graph: Graph, items: Sequence[Json], count: int) -> str:
    return items_text(items[:_ANSWERS], count, lambda item: graph.describe(Node(item["id"])))


def suggestion_lines(graph: Graph, suggestions: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield the lines that `hoptrail suggest` prints for its records."""
    for number, item in enumerate(suggestions, 1):
        alike = f" (and {item['alike'] - 1} like it)" if item["alike"] > 1 else ""
        yield f"{number}. {printable(item['question'])}{alike}"
        if item["plan"]:
            members = _members(graph, item["guess"], len(item["guess"]))
            if rows := item.get("guess_rows"):
                members = rows_text(rows, len(rows), partial(_cell_name, graph))
            guess = f"{item['confidence']:.0%} {members}"
            yield from field_lines("guess", [guess, "; ".join(item["wording"])])
        if item["reason"]:
            yield from field_lines("doubt", [item["reason"]])
