"""The cells that a table gives one relation, and the datatype that each needs as a literal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.notations import (
    DAY_FIRST,
    DECIMAL_COMMA,
    DECIMAL_POINT,
    MONTH_FIRST,
    TEXT,
    Amount,
    read_amount,
)
from hoptrail.graph.literals.values import date_orders, parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.tables.layout.headings import heading_words
from hoptrail.store.layout import literal_key

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging
    from hoptrail.ingest.staging.tables import ColumnType, StagedColumn, StagedTable

# These patterns are matched by DuckDB, by Arrow and by `re`, so they use what all three know.
# A number that reads the same in every notation. 1.234 does not: its point may mark thousands.
PLAIN_NUMBER = (
    r"-?(?:0|[1-9][0-9]{0,14})(?:\.(?:[0-9][0-9]?|[0-9]{4,40}))?"
    r"|-?(?:0|[1-9][0-9]{3,14})\.[0-9]{3}"
)
# Likewise where the decimal mark is known to be a point.
POINT_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,40})?"
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9])?"
_HAS_DIGIT = "[0-9０-９]"
_PADDED = "^0[0-9]+$"  # which is text already
_NUMERAL = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?", re.ASCII)


class Cell(NamedTuple):
    """A text of a column, and the first line that has it."""

    text: str
    line: int


@dataclass
class Notation:
    """How a column writes its values, as far as that differs from how a lone cell is read.

    Attributes:
        is_text: No cell is a value, even if it is spelled like one.
        decimal: Its decimal mark, "point" or "comma"; None where no cell needs to be told.
        unit: The currency or unit that may stand beside a number. Any other makes a cell text.
        dates: The datatypes of numbers that are dates, such as years, by their cells' pattern.
        day_first: Its order of day and month, where that is not the graph's.
    """

    is_text: bool = False
    decimal: str | None = None
    unit: str = ""
    dates: dict[str, str] = field(default_factory=dict)
    day_first: bool | None = None


@dataclass(eq=False)
class ValueColumn:
    """One relation's cells in one staged table.

    Attributes:
        table: Its origin gives the options, and takes the warnings.
        column: Tells what the source stores the cells as.
        relation: Its id. The words after its last dot hint at dates and codes.
        cells: A query with the columns `line` and `text`. By default, all of `column`.
        declared: What a description or a typed header promises that the cells are.
        naming: Its cells are names, and are left as they are.
        notation: `infer_notations` fills it in.
    """

    table: StagedTable
    column: StagedColumn
    relation: str
    cells: str = ""
    declared: ColumnType | None = None
    naming: bool = False
    notation: Notation = field(default_factory=Notation)

    @property
    def words(self) -> tuple[str, ...]:
        """The words of its heading."""
        return heading_words(self.relation.rpartition(".")[2] or self.relation)

    def query(self, staging: Staging) -> str:
        """Return a subquery of its cells' `line` and `text`, for a FROM clause."""
        cells = self.cells or staging.cells(self.table, self.column)
        return f"(SELECT line, text FROM ({cells}) WHERE text IS NOT NULL)"

    def distinct(self, staging: Staging, condition: str) -> Iterator[Cell]:
        """Yield each distinct `text` that meets an SQL condition, in order of first line."""
        for batch in staging.batches(
            f"SELECT left(text, 200), min(line) FROM {self.query(staging)} "
            f"WHERE {condition} GROUP BY 1 ORDER BY 2, 1"
        ):
            yield from map(Cell, batch[0].to_pylist(), batch[1].to_pylist())

    def amount(self, text: str) -> Amount | None:
        """Return a cell's readings as a number. One that is stored as a number has only one."""
        amount = read_amount(text)
        is_stored = self.column.type == "number" and _NUMERAL.fullmatch(text.removesuffix("%"))
        if amount and (is_stored or text in self.column.stored_numbers):
            return amount._replace(with_comma=amount.with_point)
        return amount

    def datatype(self, text: str) -> str:
        """Return the datatype that a cell needs in order to be read as its column means it."""
        notation = self.notation
        if notation.is_text:
            return TEXT if parse_value(Literal(text)) else ""
        for pattern, datatype in notation.dates.items():
            if re.fullmatch(pattern, text):
                return datatype
        if notation.day_first is not None and date_orders([text]).doubtful:
            return DAY_FIRST if notation.day_first else MONTH_FIRST
        if notation.decimal is None:
            return ""
        amount = self.amount(text)
        if amount and amount.unit in ("", notation.unit):
            point, comma, _ = amount
            # Such a number as 10.200.100.250 is an address, unless the mark is known to be a comma.
            has_comma = notation.decimal == "comma" or (not point and "," in text)
            if comma and point != comma and has_comma:
                return DECIMAL_COMMA
            if point and point != text and not parse_value(Literal(text)):
                return DECIMAL_POINT
        # Alone, 007 and a run of more than 15 digits are codes.
        numeral = "number" in (self.declared, self.column.type) and _NUMERAL.fullmatch(text)
        if numeral and not parse_value(Literal(text)):
            return XSD + ("double" if numeral[2] else "decimal" if numeral[1] else "integer")
        return ""

    def literal_keys(self, texts: pa.Array) -> pa.Array:
        """Return the `literal_key` of each of some cells, which keep their spelling.

        Args:
            texts: Cells of this column, once `infer_notations` has run. A null stays null.
        """
        texts = texts.cast(pa.large_string())
        prefixes = _prefix("") if self.notation == Notation() else self._prefixes(texts)
        return pc.binary_join_element_wise(prefixes, texts, pa.scalar("", pa.large_string()))

    def _prefixes(self, texts: pa.Array) -> pa.Array:
        """Return each key's start. Python sees only the distinct cells of an unusual form."""
        notation = self.notation
        plain = PLAIN_NUMBER if notation.decimal == "comma" else POINT_NUMBER
        plain += "" if notation.is_text else f"|{ISO_DATE}"
        is_plain = pc.match_substring_regex(texts, f"^(?:{plain})$")
        prefixes = pc.if_else(is_plain, _prefix(TEXT * notation.is_text), _prefix(""))
        is_other = pc.and_not(pc.match_substring_regex(texts, _HAS_DIGIT), is_plain)
        if notation.is_text:
            is_other = pc.and_not(is_other, pc.match_substring_regex(texts, _PADDED))
        others = texts.filter(is_other).dictionary_encode()
        starts = [_start(self.datatype(text)) for text in others.dictionary.to_pylist()]
        chosen = pa.array(starts, pa.large_string()).take(others.indices)
        prefixes = pc.replace_with_mask(prefixes, is_other.fill_null(False), chosen)
        for pattern, datatype in notation.dates.items():
            is_date = pc.match_substring_regex(texts, f"^(?:{pattern})$")
            prefixes = pc.if_else(is_date, _prefix(datatype), prefixes)
        return prefixes

    def warn(self, cell: Cell, message: str, needs_decision: bool = False) -> None:
        """Record a warning at a cell's line."""
        self.table.origin.warn(message, cell.line, needs_decision)

    def stop_or_assume(self, cell: Cell, cause: str, assumed: str, remedy: str) -> None:
        """Stop at an ambiguous cell of a file. A database is not saved again, so it only warns.

        Args:
            cell: The first that is ambiguous.
            cause: What it may mean, in lower case and without a full stop.
            assumed: How a database's is read, as in "as a number".
            remedy: How to settle it, in whole sentences.

        Raises:
            InputError: The table is no database's.
        """
        if not self.table.from_database:
            raise self.table.origin.error(cause, remedy, cell.line)
        message = f"{cause}. The column {self.column.name} is read {assumed}. {remedy}"
        self.warn(cell, message, needs_decision=True)


def _start(datatype: str) -> str:
    return literal_key(Literal("", datatype))


def _prefix(datatype: str) -> pa.Scalar:
    return pa.scalar(_start(datatype), pa.large_string())
