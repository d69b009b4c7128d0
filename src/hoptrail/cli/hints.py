"""An answer for the terminal, with the ways forward that it offers."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hoptrail.cli.output import answers
from hoptrail.cli.terminal import printable

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer, Json
    from hoptrail.graph.protocol import Graph


def shown(graph: Graph, answer: Answer, as_json: bool) -> list[str]:
    """The lines that `hoptrail ask` prints for an answer."""
    if as_json:
        return [json.dumps(answer.to_json())]
    return [*answers.answer_lines(graph, answer), *_hints(answer)]


def offered(answer: Answer) -> tuple[Json, ...]:
    """The nodes that the question could be asked about instead, as they are numbered."""
    return (*answer.namesakes, *answer.near_names)


def _hints(answer: Answer) -> Iterator[str]:
    nodes = [f"{number}. {_node(node)}" for number, node in enumerate(offered(answer), 1)]
    rough = answer.status != "no_answer" and not answer.calibrated
    fields = {
        "same name": nodes[: len(answer.namesakes)],
        "near names": nodes[len(answer.namesakes) :],
        "graph has": ["; ".join(answer.known)] if answer.known else [],
        "note": ["the confidence is not calibrated on real questions"] if rough else [],
    }
    for label, lines in fields.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:<12}{printable(line)}"


def _node(node: Json) -> str:
    """With its id, which `--topic` takes."""
    name, description = node["name"] or node["id"], node.get("description") or ""
    words = description if name in description else ": ".join(filter(None, (name, description)))
    id = "" if node["id"] == name else f" [{node['id']}]"
    return f"{words}{id}{' (taken)' if node.get('taken') else ''}"
