"""Triples as three columns, separated by bars, tabs or commas."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from hoptrail.errors import InputError
from hoptrail.graph.facts import Facts
from hoptrail.graph.layout import literal_key
from hoptrail.graph.readers.text import bad_line, read_lines, read_rows
from hoptrail.graph.sources import format_suffix
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import parse_value

_PARSED_SHARE = 0.8
_SAMPLE_LINES = 100
_USUAL_DELIMITER = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}

_COLUMNS = ("subject", "relation", "object")
_HEADINGS = (
    {"subject", "subj", "s", "head", "h", "source", "src", "from", "start", "node1", "entity1"},
    {"relation", "relationship", "rel", "r", "predicate", "pred", "p", "type", "edge", "label"},
    {"object", "obj", "o", "tail", "t", "target", "dst", "to", "end", "node2", "entity2"},
)
_COLUMN_REMEDIES = {
    ",": 'A value that contains a comma needs quotes: "Paris, Texas".',
    "|": "A value cannot contain a bar here. Separate the columns with tabs or commas instead.",
    "\t": "A value cannot contain a tab here. Use commas, and put such values in quotes.",
}


def read_delimited(paths: Sequence[Path], facts: Facts) -> None:
    """Add the triples of some files. They are read together to tell values from nodes."""
    pairs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for path in paths:
        for subject, relation, target in _triples(path):
            pairs[relation].append((subject, target))
    subjects = {subject for rows in pairs.values() for subject, _ in rows}
    named = set(subjects)
    for relation, rows in pairs.items():
        targets = {target for _, target in rows}
        if _are_values(targets, subjects):
            for subject, target in rows:
                facts.add_value(subject, relation, literal_key(Literal(target)))
        else:
            named |= targets
            for subject, target in rows:
                facts.add_edge(subject, relation, target)
    for id in named:
        facts.names.setdefault(facts.nodes[id], id)


def _are_values(targets: set[str], subjects: set[str]) -> bool:
    if 2 * len(targets & subjects) >= len(targets):
        return False
    parsed = sum(parse_value(Literal(target)) is not None for target in targets)
    return parsed / len(targets) >= _PARSED_SHARE


def _triples(path: Path) -> Iterator[tuple[str, str, str]]:
    delimiter, quoted = _dialect(path)
    header: list[str] | None = None
    order = [0, 1, 2]
    empty = True
    for index, (line, cells) in enumerate(read_rows(path, delimiter, quoted)):
        if len(cells) < 3 or any(cells[3:]):
            raise bad_line(
                path,
                line,
                f"expected 3 columns (subject, relation, object), found {len(cells)}",
                _COLUMN_REMEDIES[delimiter]
                if len(cells) > 3 and index > 0
                else "Give each line one whole triple, and remove titles, notes and other columns.",
            )
        if index == 0 and (found := _column_order(cells[:3])):
            header, order = cells, found
        if cells == header:
            continue
        subject, relation, target = triple = [cells[column] for column in order]
        if not all(triple):
            raise bad_line(
                path,
                line,
                f"the {_COLUMNS[triple.index('')]} is empty",
                "Fill it in, or remove the line.",
            )
        empty = False
        yield subject, relation, target
    if empty:
        raise InputError(f"{path} holds no triples.\nAdd lines of subject, relation and object.")


def _column_order(cells: list[str]) -> list[int] | None:
    """Where a header puts the subject, relation and object. None if the row is a triple."""
    headings = [
        re.sub(r"[\W_]|(?<=.)(id|name|entity|node|type)$", "", cell.lower()) for cell in cells
    ]
    subject, relation, target = (
        [at for at, heading in enumerate(headings) if heading in known] for known in _HEADINGS
    )
    if len(subject) != 1 or len(target) != 1:
        return None
    if not relation and min(len(headings[subject[0]]), len(headings[target[0]])) == 1:
        return None  # nodes that happen to be called s and t
    return [subject[0], 3 - subject[0] - target[0], target[0]]


def _dialect(path: Path) -> tuple[str, bool]:
    """The delimiter that most often gives three columns, and whether quotes enclose values."""
    numbered = ((number, line.strip("\r\n")) for number, line in enumerate(read_lines(path), 1))
    sample = dict(islice((entry for entry in numbered if entry[1].strip()), _SAMPLE_LINES))
    if not sample:
        raise InputError(f"{path} is empty.\nAdd lines of subject, relation and object.")

    def fit(delimiter: str) -> tuple[int, bool, bool]:
        widths = [_width(line, delimiter) for line in sample.values()]
        usual = delimiter == _USUAL_DELIMITER.get(format_suffix(path))
        return widths.count(3), max(widths) > 1, usual

    delimiter = max("\t|,", key=fit)
    number, first = next(iter(sample.items()))
    if not fit(delimiter)[0] and delimiter not in first:
        raise bad_line(
            path,
            number,
            "expected 3 columns (subject, relation, object) separated by bars, tabs or commas",
            "Save the file with one of those. If it is RDF, end its name with .nt or .ttl.",
        )
    # Quotes are text in bar and tab files, unless a program has put them round every value.
    enclosed = all(line.startswith('"') and f'"{delimiter}"' in line for line in sample.values())
    return delimiter, delimiter == "," or enclosed


def _width(line: str, delimiter: str) -> int:
    line = line.rstrip(delimiter)[: csv.field_size_limit()]
    if delimiter != ",":
        return line.count(delimiter) + 1
    return len(next(csv.reader([line], skipinitialspace=True), []))
