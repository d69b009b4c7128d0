"""The formats in which MetaQA, WebQSP and ComplexWebQuestions are released.

Each reader rewrites one record with the fields of our own JSON Lines format.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from hoptrail.errors import InputError

FREEBASE = "http://rdf.freebase.com/ns/"

_QUOTED = re.compile(r'"([^"]|"")*"')


def from_metaqa(line: str) -> dict[str, Any]:
    """Return the record for a line such as `who directed [Heat]<tab>Michael Mann|Dick Richards`.

    Brackets and answers are optional.
    """
    marked, *columns = map(_unquoted, line.rstrip().split("\t"))
    if len(columns) > 1:
        raise InputError(
            f"expected 2 columns (question, answers), found {len(columns) + 1}.\n"
            "Put one tab after the question, and | between its answers."
        )
    text, topics = unbracket(marked)
    answers = split_items(columns[0]) if columns else None
    return {"question": text, "topics": topics, "answers": answers}


def _unquoted(column: str) -> str:
    """Return a column without the quotes that a spreadsheet puts around it."""
    return column[1:-1].replace('""', '"') if _QUOTED.fullmatch(column) else column


def split_items(text: str) -> list[str]:
    """Return the items of `a|b|c`."""
    return [item.strip() for item in text.split("|") if item.strip()]


def unbracket(marked: str) -> tuple[str, list[str]]:
    """Return a question without its outermost pairs of brackets, and what stood inside them."""
    pieces, topics = [], []
    depth = opened = copied = 0
    for position, character in enumerate(marked):
        if character == "[":
            opened = position if depth == 0 else opened
            depth += 1
        elif character == "]" and depth:
            depth -= 1
            if depth == 0 and (topic := marked[opened + 1 : position]).strip():
                pieces += [marked[copied:opened], topic]
                topics.append(topic.strip())
                copied = position + 1
    return "".join(pieces) + marked[copied:], topics


def from_benchmark(record: object) -> object:
    """Return a WebQSP or ComplexWebQuestions record in our fields, and any other as it is."""
    if not isinstance(record, Mapping):
        return record
    if "RawQuestion" in record:
        return _from_webqsp(record)
    if "ID" in record and "compositionality_type" in record:
        return _from_cwq(record)
    return record


def _from_webqsp(record: Mapping[str, Any]) -> dict[str, Any]:
    parses = _objects(record, "Parses")
    accepted: list[list[object]] = []
    for parse in parses:
        answers = [_webqsp_answer(answer) for answer in _objects(parse, "Answers")]
        if answers not in accepted:
            accepted.append(answers)
    first = parses[0] if parses else {}
    topic = first.get("TopicEntityMid")
    return {
        "id": record.get("QuestionId"),
        "question": record["RawQuestion"],
        "answers": accepted[0] if accepted else None,
        "alt_answers": accepted[1:],
        "topics": [_node(topic)] if topic else [],
        "sparql": first.get("Sparql"),
    }


def _webqsp_answer(answer: Mapping[str, Any]) -> object:
    argument = answer.get("AnswerArgument")
    if answer.get("AnswerType") == "Value" or argument is None:
        return argument
    return answer.get("EntityName") or _node(argument)


def _from_cwq(record: Mapping[str, Any]) -> dict[str, Any]:
    answers = [_cwq_answer(answer) for answer in _objects(record, "answers")]
    return {
        "id": record["ID"],
        "question": record.get("question"),
        "answers": None if record.get("answers") is None else answers,
        "sparql": record.get("sparql"),
        "tags": record["compositionality_type"],
    }


def _cwq_answer(answer: Mapping[str, Any]) -> object:
    argument = answer.get("answer_id")
    is_mid = isinstance(argument, str) and argument.startswith(("m.", "g."))
    return answer.get("answer") or (_node(argument) if is_mid else argument)


def _node(mid: object) -> dict[str, str]:
    return {"id": f"{FREEBASE}{mid}"}


def _objects(record: Mapping[str, Any], field: str) -> list[Mapping[str, Any]]:
    items = record.get(field) or []
    if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
        raise InputError(
            f'"{field}" is not a list of objects.\nUse the file as its authors released it.'
        )
    return items
