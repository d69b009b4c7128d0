"""Questions one a line, each perhaps with a tab and its answers."""

from __future__ import annotations

import re

from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.questions.tables import is_header

_NOT_QUESTIONS = ("# ", "```")
_OTHER_DELIMITER = re.compile(r'\?"? ?[,;]|\D[,;]\S')
_TOPIC = re.compile(r"\[[^\]\[]+\]")


def plain_lines(lines: list[tuple[int, str]], origin: Origin) -> list[tuple[int, str]]:
    """Return the numbered lines that hold questions, without comments and a heading.

    Raises:
        InputError: The lines are a table of another shape, and would be misread.
    """
    lines = [(number, line) for number, line in lines if not line.startswith(_NOT_QUESTIONS)]
    if lines and is_header([lines[0][1]]):
        if "question" not in lines[0][1].lower():
            remedy = 'Add a column with the heading "question".'
            raise origin.error("the only column is of answers", remedy, lines[0][0])
        lines = lines[1:]
    if len(lines) < 2:
        return lines
    number, first = lines[0]
    if all("\t" not in line and _OTHER_DELIMITER.search(line) for _, line in lines):
        raise origin.error(
            "this looks like a table with no header",
            "Add a first line that names the columns, such as question,answers.",
            number,
        )
    columns = [line.strip().partition("\t") for _, line in lines]
    if all(_is_asked(right) and not _is_asked(left) for left, _, right in columns):
        raise origin.error(
            "the answers seem to come before the question",
            "Swap the columns, or add a first line that names them: answers, a tab, question.",
            number,
        )
    answered = sum(bool(right) for _, _, right in columns)
    if 2 * answered >= len(lines) and not columns[0][2] and not _is_asked(first):
        origin.warn(f"{quote(first)} is read as a question. If it is a title, remove it.", number)
    return lines


def _is_asked(text: str) -> bool:
    return text.rstrip().endswith("?") or _TOPIC.search(text) is not None
