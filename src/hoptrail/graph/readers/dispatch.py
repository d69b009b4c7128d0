"""One reader for each file format. All add to the same `Facts`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from hoptrail.errors import InputError
from hoptrail.graph.facts import Facts
from hoptrail.graph.readers.delimited import read_delimited
from hoptrail.graph.readers.neo4j import read_property_graph
from hoptrail.graph.readers.neo4j_header import find_tables
from hoptrail.graph.readers.rdf import FORMATS, read_rdf
from hoptrail.graph.sources import format_suffix


def read_files(paths: Sequence[Path]) -> Facts:
    """The triples of some graph files, in any mix of formats."""
    facts = Facts()
    tables, triples = find_tables([path for path in paths if format_suffix(path) not in FORMATS])
    read_rdf([path for path in paths if format_suffix(path) in FORMATS], facts)
    read_property_graph(tables, facts)
    read_delimited(triples, facts)
    if not facts.triples:
        raise InputError(
            f"{', '.join(map(str, paths))}: there are no triples.\n"
            "Add rows below the header, with a label, a property or a relationship."
        )
    return facts
