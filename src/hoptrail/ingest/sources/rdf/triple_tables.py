"""RDF triples that were saved as a table, as a SPARQL server's CSV and TSV results are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from hoptrail.ingest.facts import Facts
from hoptrail.ingest.sources.rdf.batches import BatchEncoder
from hoptrail.ingest.tables.layout.table import Table

_IRI = r"(?:https?://|urn:)[^\s<>\"]+"
_NODE = re.compile(rf"({_IRI})|<([a-zA-Z][\w+.-]*:[^\s<>\"]+)>|(?:_:|nodeID://)(\S+)")
_QUOTED = re.compile(r'(".*")(?:@([a-zA-Z][\w-]*)|\^\^<([^\s<>]+)>)?', re.DOTALL)


def holds_rdf_triples(table: Table) -> bool:
    """Return whether a table is three columns whose first subjects and relations are IRIs."""
    ends = table.ends
    if (
        table.grid.row_type
        or not ends
        or ends.relation is None
        or sum(map(bool, table.header)) != 3
    ):
        return False
    width = len(table.header)
    rows = [cells for line, cells in table.grid.sample if line >= table.start]
    cells = [row[col] for row in rows if len(row) == width for col in (ends.subject, ends.relation)]
    return any(cells) and all(map(_NODE.fullmatch, filter(None, cells)))


def read_triple_tables(tables: Sequence[Table], facts: Facts) -> None:
    """Add the triples of such tables. An object that is no IRI or blank node is a literal."""
    scopes: set[str] = set()
    for table in tables:
        BatchEncoder(table.origin, table.grid.path.name, scopes, facts).add_quads(_quads(table))


def _quads(table: Table) -> Iterator[Quad]:
    assert table.ends is not None
    for line, cells in table.rows():
        subject, relation, target = (cells[col or 0] for col in table.ends)
        start, predicate = _node(subject), _node(relation)
        if start is None or not isinstance(predicate, NamedNode):
            cause = "the subject or the relation is no valid IRI, as those of the first rows are"
            table.origin.reject_line(line, cause, "Correct it, or remove the line.")
        elif not target:
            table.origin.reject_line(line, "the object is empty", "Fill it in, or remove the line.")
        else:
            yield Quad(start, predicate, _node(target) or _literal(target, subject[0] == "<"))


def _node(cell: str) -> NamedNode | BlankNode | None:
    if match := _NODE.fullmatch(cell):
        with suppress(ValueError):
            iri = match[1] or match[2]
            return NamedNode(iri) if iri else BlankNode(f"b{match[3].encode().hex()}")
    return None


def _literal(cell: str, written_as_term: bool) -> Literal:
    """Parse a literal. TSV results write it as Turtle does, and CSV results give its text alone."""
    if written_as_term and (match := _QUOTED.fullmatch(cell)):
        with suppress(ValueError):
            datatype = NamedNode(match[3]) if match[3] else None
            return Literal(json.loads(match[1], strict=False), datatype=datatype, language=match[2])
    return Literal(cell)
