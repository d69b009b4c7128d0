"""Apply the rows of an incremental import, which update and delete what earlier rows made."""

from __future__ import annotations

from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.sources.neo4j.parts import Part
from hoptrail.ingest.staging.database import Staging

LABEL_NAME = "':' || text"  # among the names of properties


class Changes:
    """The properties and labels that rows replace or remove, each with the `place` of that row."""

    def __init__(self, staging: Staging) -> None:
        self._staging, self._table = staging, ""

    def add(self, part: Part, rows: str) -> None:
        """Note what a part's rows change.

        Args:
            part: One with `:ACTION`, `:-LABEL` or the like. Any other changes nothing.
            rows: Its rows, with the `subject` that each applies to.
        """
        if not part.header.has_changes:
            return
        selects = [f"SELECT subject, '' AS name, place FROM {rows} WHERE action = 'D'"]
        names = {col: constant(part.fields[col].name) for col in part.properties}
        names |= dict.fromkeys(part.header.find("-PROPERTY"), "text")
        names |= dict.fromkeys(part.header.find("-LABEL"), LABEL_NAME)
        for col, name in names.items():
            selects.append(f"SELECT subject, {name}, place FROM {part.cells(col, rows)}")
        changes = " UNION ALL ".join(selects)
        if self._table:
            self._staging.run(f"INSERT INTO {self._table} {changes}")
        else:
            self._table = create(self._staging, changes)

    def kept(self, cells: str, name: str) -> str:
        """Return a query in brackets for the cells that no later row replaces or removes.

        Args:
            cells: From `Part.cells`, with a `subject`.
            name: SQL for their property's name, or `LABEL_NAME`.
        """
        if not self._table:
            return cells
        return (
            f"(FROM {cells} AS own WHERE action <> 'D' AND NOT EXISTS (FROM {self._table} AS later "
            f"WHERE later.subject = own.subject AND later.place > own.place "
            f"AND later.name IN ('', {name})))"
        )
