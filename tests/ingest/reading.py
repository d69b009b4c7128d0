"""Read sources without storing them, and give the facts as plain data."""

import io
import zipfile
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from hoptrail.description.read_options import ReadOptions
from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.literals.values import parse_value
from hoptrail.ingest.source_files import ReadResult, read_graph
from hoptrail.ingest.spill.files import SpilledTexts
from hoptrail.store.layout import literal_from_key


class Read(NamedTuple):
    """In `facts` a literal is its parsed value, or else its text in a tuple. `a` gives types."""

    facts: set
    spelled: set
    names: dict
    warnings: str
    reading: ReadResult
    literals: list
    iris: list
    edges: set


def read(folder, files, /, **options):
    """Write files, given by name as text or bytes, and read them."""
    return read_sources(write(folder, files), **options)


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in files]


def read_sources(sources, tables=None, /, **options):
    reading = read_graph(sources, ReadOptions(**options), None, tables)
    facts = reading.facts
    terms = SpilledTexts.temporary(None)
    found = facts.sort(terms)
    texts, nodes = terms.read(0, len(terms)), len(found.iris)
    relations = ["a" if id == RDF_TYPE else id for id in found.relations]
    parsed, spelled, edges = set(), set(), set()
    for subject, relation, target in found.triples.read().reshape(-1, 3).tolist():
        start = texts[subject], relations[relation]
        literal = literal_from_key(texts[target]) if target >= nodes else None
        parsed.add((*start, _value(literal, facts) if literal else texts[target]))
        spelled.add((*start, literal.text if literal else texts[target]))
        edges.update([] if literal else [(*start, texts[target])])
    names = {
        id: name for id, name in zip(texts, found.names.of(np.arange(nodes)), strict=False) if name
    }
    iris = [texts[node] for node in found.iris.nonzero()[0]]
    return Read(
        parsed, spelled, names, "\n".join(reading.warnings), reading, texts[nodes:], iris, edges
    )


def _value(literal, facts):
    value = parse_value(literal, facts.day_first)
    if value and value[0] == "date":
        return datetime.fromtimestamp(value[1], UTC).date()
    return value[1] if value else (literal.text,)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def workbook(sheets, edit=None):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parquet(columns):
    import pyarrow
    import pyarrow.parquet

    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()
