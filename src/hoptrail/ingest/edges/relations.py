"""The relations of edge lists: how each is spelled, and whether its objects are literals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.ingest.edges.edge_tables import EdgeTable
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.literals.survey import IS_OTHER
from hoptrail.ingest.mapping.rows import create
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.cells import folded, is_missing, looks_like_value

_PARSED_SHARE = 0.8
_SHORTEST_WORD = 4  # shorter relations are codes, in which case may matter


@dataclass
class Spelling:
    """A relation as one table writes it.

    Attributes:
        table: The table's position.
        written: As the table has it.
        relation: Its id in the graph.
    """

    table: int
    written: str
    relation: str


def find_spellings(staging: Staging, tables: Sequence[EdgeTable]) -> list[Spelling]:
    """Return each table's relations as they first occur. Those that differ only in case are one.

    Args:
        staging: Holds the tables.
        tables: Their commonest spelling of a relation becomes its id.
    """
    found = [
        (number, written, edges, line)
        for number, table in enumerate(tables)
        for written, edges, line in staging.run(
            f"SELECT relation, count(*), min(line) FROM {table.rows} GROUP BY 1 ORDER BY min(row)"
        )
    ]
    counts: Counter[str] = Counter()
    for _, written, edges, _ in found:
        counts[written] += edges
    usual: dict[str, str] = {}
    for written, _ in counts.most_common():
        usual.setdefault(folded(written), written)
    spellings = []
    for number, written, _, line in found:
        relation = usual[folded(written)] if len(written) >= _SHORTEST_WORD else written
        if relation != written:
            tables[number].table.origin.warn(
                f"the relation {quote(written)} is read as {quote(relation)}. "
                "If they are two relations, rename one.",
                line,
            )
        spellings.append(Spelling(number, written, relation))
    return spellings


def valued_relations(staging: Staging, edges: str, known: str) -> set[str]:
    """Return the relations whose distinct objects are mostly values, and seldom known nodes.

    Args:
        staging: Holds the edges.
        edges: A query in brackets, with the columns `relation` and `object`.
        known: A query for the texts that are subjects, or the ids of rows.
    """
    with_digits = rf"SELECT DISTINCT relation FROM {edges} WHERE regexp_matches(object, '\pN')"
    objects = create(
        staging,
        f"SELECT DISTINCT relation, object AS text FROM {edges} WHERE relation IN ({with_digits})",
    )
    counted = staging.run(
        f"SELECT relation, count(*), count(*) FILTER (NOT ({IS_OTHER})) FROM {objects} "
        f"GROUP BY relation HAVING 2 * count(*) FILTER (text IN ({known})) < count(*)"
    )
    # A relation drops out as soon as it has too many other objects, and the rest go unparsed.
    spare = {relation: (1 - _PARSED_SHARE) * total + 1 for relation, total, _ in counted}
    values, others = {relation: plain for relation, _, plain in counted}, Counter[str]()
    for batch in staging.batches(f"FROM {objects} WHERE {IS_OTHER}") if values else ():
        own = batch.filter(pc.is_in(batch[0], pa.array(list(values), batch[0].type)))
        for relation, text in zip(own[0].to_pylist(), own[1].to_pylist(), strict=True):
            if relation not in values:
                continue
            if looks_like_value(text):
                values[relation] += 1
            elif not is_missing(text):
                others[relation] += 1
                if others[relation] > spare[relation]:
                    del values[relation]
    return {
        relation
        for relation, parsed in values.items()
        if parsed and parsed / (parsed + others[relation]) >= _PARSED_SHARE
    }
