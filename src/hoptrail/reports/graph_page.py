"""The page of `hoptrail info --report`: a diagram of a graph's shape, its tables and warnings."""

from __future__ import annotations

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from hoptrail.description import shape_words
from hoptrail.reports.templating import MAX_ROWS, template

_Json = Mapping[str, Any]

# Beyond these, laying out takes long and nothing can be read. The page says what is not drawn.
_MAX_BOXES = 150
_MAX_ARROWS = 250
_DRAWN_ENDS = 3  # types at each end of a relation
_UNTYPED = ""  # the id of the box for nodes of no listed type


def render(title: str, summary: _Json) -> str:
    """Return a whole HTML document, which loads nothing and runs only its own script."""
    links, more_links = shape_words.relations_by_type(summary, links=True, most=MAX_ROWS)
    values, more_values = shape_words.relations_by_type(summary, links=False, most=MAX_ROWS)
    types = [type_ for type_ in summary["type_details"] if type_["instances"]]
    script = _script()
    return template("graph.html").render(
        title=title,
        summary=summary,
        words=shape_words,
        types=types,
        tables={table["name"]: table for table in summary["tables"]},
        keyed=any(type_["table"] for type_ in types),
        links=links,
        more_links=more_links,
        values=values,
        more_values=more_values,
        diagram=_diagram(summary, types, links, values),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _script() -> str:
    """Return the diagram's script, with the layout library of the server's page inside it."""
    vendor = files("hoptrail") / "server" / "page" / "vendor"
    library = base64.b64encode((vendor / "dagre.js").read_bytes()).decode()
    licence = (vendor / "dagre.LICENSE.txt").read_text("utf-8")
    own = (files("hoptrail.reports") / "templates" / "diagram.js").read_text("utf-8")
    return (
        f'/* dagre: {licence} */\nimport dagre from "data:text/javascript;base64,{library}";\n{own}'
    )


def _diagram(
    summary: _Json, types: Sequence[_Json], links: Sequence[_Json], values: Sequence[_Json]
) -> dict[str, Any]:
    """Return the boxes and arrows to draw, and the numbers of types and links that are not."""
    keys = {table["name"]: table["key"] for table in summary["tables"]}
    drawn = {type_["id"]: type_ for type_ in types[:_MAX_BOXES]}
    rows = defaultdict[str, list[dict[str, Any]]](list)
    for relation in values:
        is_key = any(column in keys.get(relation["table"], ()) for column in relation["columns"])
        for id in _ids(relation["from_types"], len(drawn)):
            rows[id].append({"text": relation["words"], "kind": relation["value"], "key": is_key})
    arrows, undrawn = _arrows(links, {*drawn, _UNTYPED})
    boxes = [
        {"id": id, "title": type_["name"] or id, "count": f"{type_['instances']:,}"}
        | {"named": type_["named_by"] != "nothing"}
        for id, type_ in drawn.items()
    ]
    if _UNTYPED in {*rows, *(arrow[end] for arrow in arrows for end in ("from", "to"))}:
        title, count = ("other nodes", "") if drawn else ("nodes", f"{summary['nodes']:,}")
        boxes.append({"id": _UNTYPED, "title": title, "count": count, "named": True})
    for box in boxes:
        box["rows"] = sorted(rows[box["id"]], key=lambda row: not row["key"])
    unlisted = summary["types"] - len(summary["type_details"])
    more_types = unlisted + len(types) - len(drawn)
    return {"boxes": boxes, "arrows": arrows, "more_types": more_types, "more_links": undrawn}


def _arrows(links: Sequence[_Json], boxes: set[str]) -> tuple[list[dict[str, Any]], int]:
    """Return an arrow for each pair of boxes that is linked, and how many links have none."""
    labels: dict[tuple[str, str, bool], list[str]] = {}
    undrawn = 0
    for link in sorted(links, key=lambda link: -link["triples"]):
        is_drawn = False
        for start in _ids(link["from_types"], _DRAWN_ENDS):
            for end in _ids(link["to_types"], _DRAWN_ENDS):
                pair = start, end, link["source"] == "guessed"
                if {start, end} <= boxes and (pair in labels or len(labels) < _MAX_ARROWS):
                    labels.setdefault(pair, []).append(link["words"])
                    is_drawn = True
        undrawn += not is_drawn
    arrows = [
        {"from": start, "to": end, "guessed": guessed, "labels": texts}
        for (start, end, guessed), texts in labels.items()
    ]
    return arrows, undrawn


def _ids(types: Sequence[_Json], most: int) -> list[str]:
    return [type_["id"] for type_ in types[:most]] or [_UNTYPED]
