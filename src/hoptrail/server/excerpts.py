"""Cut MCP replies to fit an agent's context. Each says what it left out."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

MOST_BYTES = 20_000  # of a reply's JSON
MOST_ANSWERS, MOST_TRIPLES, MOST_RELATIONS = 100, 30, 60

_MOST_TYPES = 30
_LONGEST_TEXT, _SHORTEST_TEXT = 4000, 60
_WHOLE = ("columns", "column_kinds")  # halving these would misname the cells
_PLANS = ("steps",)  # a part of one would be another plan, so it is sent whole or not at all
_RELATION_FIELDS = ("id", "words", "synonyms", "triples", "example")


def text(reply: Json) -> str:
    """Serialise a reply as it is sent."""
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


def answer_excerpt(answer: Json, offset: int, describe: Callable[[str], str]) -> Json:
    """Return a page of an answer's items, or of its rows, from `offset`.

    `count` and `next_offset` tell of the rest, and `cut_at_limit` that the last page ends early.
    """

    def described(item: Json | None) -> Json | None:
        unnamed = item and item.get("name", "") is None
        return item | {"description": describe(item["id"])} if item and unnamed else item

    paged = "answers" if answer["rows"] is None else "rows"
    count, shown = len(answer[paged]), answer[paged][offset : offset + MOST_ANSWERS]
    page = answer | {"evidence": answer["evidence"][:MOST_TRIPLES]}
    if paged == "rows":  # the fields that follow from the rows are made once those are cut
        page |= {"rows": [[*map(described, row)] for row in shown], "answers": [], "numeric": None}
    else:
        page["answers"] = [*map(described, shown)]

    def annotate(cut: Json) -> Json:
        end = offset + max(len(cut[paged]), 1)  # a row too wide to send is passed over
        whole_evidence = len(cut["evidence"]) == len(answer["evidence"])
        return cut | {
            **(_row_fields(answer, cut["rows"], offset) if paged == "rows" else {}),
            "complete": answer["complete"] and len(cut[paged]) == count,
            "evidence_complete": answer["evidence_complete"] and whole_evidence,
            "count": count,
            "next_offset": end if end < count else None,
            "cut_at_limit": not answer["complete"],
        }

    return bounded(page, annotate)


def _row_fields(answer: Json, rows: list[list[Json | None]], offset: int) -> Json:
    """Return `answers` and `numeric` for a page of a table's rows."""
    first = {text(row[0]): row[0] for row in rows if row[0]}
    part = slice(offset, offset + len(rows))
    numeric = answer["numeric"] if rows or not answer["rows"] else None
    return {
        "answers": list(first.values()),
        "numeric": numeric and [column and column[part] for column in numeric],
    }


def offers_excerpt(listed: Json, offset: int) -> Json:
    """Return a page of next steps. Each has its whole plan, and so not its own step again."""

    def annotate(cut: Json) -> Json:
        end = offset + max(len(cut["offers"]), 1)
        return cut | {"next_offset": end if end < listed["count"] else None}

    offers = [{k: v for k, v in offer.items() if k != "step"} for offer in listed["offers"]]
    return bounded(listed | {"offers": offers}, annotate)


def graph_excerpt(summary: Json, offset: int) -> Json:
    """Return a graph's counts, its largest types, and a page of relations, most used first."""
    relations = [r for r in summary["relation_details"] if not r["hidden"]]

    def annotate(cut: Json) -> Json:
        end = offset + len(cut["relation_details"])
        return cut | {"next_offset": end if end < len(relations) else None}

    kept = ("triples", "nodes", "relations", "types", "trained", "examples")
    reply = {field: summary[field] for field in kept} | {
        "type_details": [
            {field: type_[field] for field in ("name", "instances", "examples")}
            for type_ in summary["type_details"][: 0 if offset else _MOST_TYPES]
        ],
        "relation_details": [
            {field: relation[field] for field in _RELATION_FIELDS if relation[field]}
            for relation in relations[offset : offset + MOST_RELATIONS]
        ],
    }
    return bounded(reply, annotate)


def bounded(reply: Json, annotate: Callable[[Json], Json] = dict) -> Json:
    """Fit a reply into `MOST_BYTES`, by halving its largest lists and then its texts.

    Args:
        reply: It is not changed.
        annotate: Adds to a reply, cut or not, the fields that say what it lacks.
    """
    cut, longest = dict(reply), _LONGEST_TEXT
    while True:
        clipped = _clipped(cut, longest)
        result = annotate(clipped) | ({} if clipped == reply else {"shortened": True})
        if _size(result) <= MOST_BYTES:
            return result
        lists = [f for f, value in cut.items() if isinstance(value, list) and len(value) > 1]
        if lists := [field for field in lists if field not in _WHOLE]:
            field = max(lists, key=lambda name: _size({name: clipped[name]}))
            cut[field] = cut[field][: len(cut[field]) // 2]
        elif longest > _SHORTEST_TEXT:
            longest //= 2
        else:
            field = max(cut, key=lambda name: _size({name: clipped[name]}))
            cut[field] = [] if isinstance(cut[field], list) else None


def _size(reply: Json) -> int:
    return len(text(reply).encode(errors="replace"))


def _clipped(value: Any, longest: int) -> Any:
    if isinstance(value, dict):
        return {k: item if k in _PLANS else _clipped(item, longest) for k, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item, longest) for item in value]
    return value[:longest] + "…" if isinstance(value, str) and len(value) > longest else value
