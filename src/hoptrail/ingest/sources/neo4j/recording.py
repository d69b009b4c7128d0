"""Record how Neo4j holds what its CSV files say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hoptrail.graph.sources import SourceProperty, SourcePropertyGraph
from hoptrail.ingest.literals.columns import Notation
from hoptrail.ingest.literals.forms import FORMLESS, form_bit, shared_form
from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.sources.neo4j.nodes import Nodes
from hoptrail.ingest.sources.neo4j.parts import Part
from hoptrail.ingest.sources.neo4j.relationships import Relationships
from hoptrail.ingest.sources.property_graphs import STORAGES, NodeNames, PropertyGraphRecorder
from hoptrail.ingest.staging.database import Staging

# Some cells of one property: their part, their column, and the part's rows with an `owner`.
_Cells = tuple[Part, int, str]


def record_source(
    staging: Staging, nodes: Nodes, relationships: Relationships | None
) -> SourcePropertyGraph:
    """Return how the graph of some files is held. None of them may update or delete."""
    recorder = PropertyGraphRecorder()
    named, kinds = _name_kinds(staging, nodes)
    recorder.nodes.update(kinds.values())
    for number, (part, rows) in enumerate(nodes.rows.items()):
        for col in part.properties:
            own = (names for (at, _), names in kinds.items() if at == number)
            recorder.holders[part.fields[col].name].update(own)
        for labels in nodes.labels(part, rows):
            labelled = f"SELECT DISTINCT text, filled FROM {labels} JOIN {named} USING (subject)"
            for label, filled in staging.run(f"{labelled} WHERE text NOTNULL"):
                recorder.labels[label].add(kinds[number, filled])
    owned = [(part, f"(SELECT *, NULL::VARCHAR AS owner FROM {part.rows})") for part in nodes.rows]
    _add_properties(staging, recorder, owned)
    for edges in relationships.resolved.values() if relationships else ():
        for end, places in (("subject", recorder.starts), ("object", recorder.ends)):
            for type, number, filled in staging.run(
                f"SELECT DISTINCT relation, part, filled FROM {edges} AS edges "
                f"JOIN {named} AS named ON named.subject = edges.{end}"
            ):
                places[type].add(kinds[number, filled])
    owned = []
    for part, edges in relationships.resolved.items() if relationships else ():
        owners = f"(SELECT place, relation AS owner FROM {edges})"
        owned.append((part, f"(FROM {part.rows} JOIN {owners} USING (place))"))
    _add_properties(staging, recorder, owned)
    return recorder.source()


def _name_kinds(staging: Staging, nodes: Nodes) -> tuple[str, dict[tuple[int, str], NodeNames]]:
    """Return how each node is named.

    Returns:
        A table of each `subject`, its `part` and which naming keys are `filled`; and what each
        pair of those two means.
    """
    choices = {
        part: [tuple(part.fields[col].name for col in cols) for _, cols in naming]
        for part, naming in nodes.namings.items()
    }
    keys = sorted({key for own in choices.values() for choice in own for key in choice})
    selects = ["SELECT '' AS subject, 0 AS part, '' AS filled WHERE false"]
    for number, (part, rows) in enumerate(nodes.rows.items()):
        cols = {part.fields[col].name: col for col in part.properties}
        marks = [f"({part.cell(cols[key])} NOTNULL)::INT" if key in cols else "0" for key in keys]
        selects.append(
            f"SELECT subject, {number}, concat({', '.join([constant(''), *marks])}) FROM {rows}"
        )
    named, kinds, parts = create(staging, " UNION ALL ".join(selects)), {}, list(nodes.rows)
    for number, filled in staging.run(f"SELECT DISTINCT part, filled FROM {named}"):
        present = frozenset(key for key, mark in zip(keys, filled, strict=True) if mark == "1")
        chosen = next((own for own in choices[parts[number]] if present.intersection(own)), ())
        kinds[number, filled] = NodeNames(present, chosen)
    return named, kinds


def _add_properties(
    staging: Staging, recorder: PropertyGraphRecorder, parts: Iterable[tuple[Part, str]]
) -> None:
    by_key = defaultdict[str, list[_Cells]](list)
    for part, rows in parts:
        for col in part.properties:
            by_key[part.fields[col].name].append((part, col, rows))
    for key, columns in by_key.items():
        types = {part.fields[col].value_type.lower() for part, col, _ in columns}
        storages = {STORAGES.get(type, "opaque") for type in types}
        storages = {"decimal"} if storages == {"integer", "decimal"} else storages
        lists = {part.is_list(col) for part, col, _ in columns}
        is_one_type = len(storages) == len(lists) == 1 and not (types > {"date"})
        storage = min(storages) if is_one_type else "opaque"
        is_apoc = any(part.header.apoc_split for part, *_ in columns)
        for owner, bits, is_respelled in _measures(staging, columns, storage):
            form = None if bits & FORMLESS else shared_form(bits, Notation())
            # APOC's one file does not say which of its numbers and dates were text.
            is_unknown = (
                is_respelled
                or (is_apoc and form)
                or (types == {"date"}) != (form == "day" and storage == "date")
            )
            found = SourceProperty("opaque" if is_unknown else storage, max(lists), form)
            recorder.add_property(owner, key, found)


def _measures(
    staging: Staging, columns: Sequence[_Cells], storage: str
) -> list[tuple[str | None, int, bool]]:
    """Return each owner, its cells' `form_bit`s, and whether one value has several spellings."""
    cells = " UNION ALL ".join(
        f"SELECT owner, text FROM {part.cells(col, rows)}" for part, col, rows in columns
    )
    value = "lower(text)" if storage == "boolean" else "try_cast(text AS DOUBLE)"
    is_respelled = f"count(DISTINCT text) > count(DISTINCT {value})"
    if storage not in ("decimal", "boolean"):
        is_respelled = "false"
    bit = form_bit("text", stored_number=storage in ("integer", "decimal"))
    found = staging.run(f"SELECT owner, bit_or({bit}), {is_respelled} FROM ({cells}) GROUP BY 1")
    return [(owner, bits, respelled) for owner, bits, respelled in found]
