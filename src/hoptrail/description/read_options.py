"""The options for reading graph files: the `[read]` table of a description file."""

from __future__ import annotations

import codecs
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

# A column's heading, in any letter case, or its number from 1.
ColumnRef = str | PositiveInt

_MARKS = {".": "point", ",": "comma"}


class ReadOptions(BaseModel):
    """How to read a graph's files. Whatever is left out is worked out from the files.

    Attributes:
        encoding: The text encoding, such as cp1251.
        delimiter: The character between columns, or "tab".
        quoted: Whether quotes enclose cells, or are text.
        quote: The character that encloses cells, if it is not the double quote.
        decimal: The decimal mark: 1,234.5 has a point, and 1.234,5 a comma.
        dates: Whether 03/04/2020 is in April or in March.
        serials: What a spreadsheet's day numbers, such as 45292, are in a date column.
        header: Whether a table has a row of headings.
        totals: Whether a table's last row holds totals, and is to be left out.
        sheet: The one sheet to read from a workbook.
        database_schema: The schema of a database whose tables are read. Its key is `schema`.
        subject: The column where an edge starts.
        relation: The column of an edge's relation.
        object: The column where an edge ends.
        id: The column that identifies a row's node.
        name: The column that names a row's node.
        type: The column that gives a row's type.
        links: The columns that hold other rows' ids.
        separator: What separates several values in one cell, such as ";".
        skip_broken: Skip, count and show broken lines, instead of stopping at the first.
        exclude: Files of a folder or archive to leave out, such as "old/*.csv".
        max_unpacked_mb: How many megabytes one compressed file may unpack to.
        files: Options for just the files that match a glob pattern.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)

    encoding: str | None = None
    delimiter: str | None = None
    quoted: bool | None = None
    quote: str | None = Field(default=None, pattern=r"^[^\w\s]$")
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    serials: Literal["dates", "numbers"] | None = None
    header: bool | None = None
    totals: bool | None = None
    sheet: str | None = None
    database_schema: str | None = Field(default=None, alias="schema", min_length=1)
    subject: ColumnRef | None = None
    relation: ColumnRef | None = None
    object: ColumnRef | None = None
    id: ColumnRef | None = None
    name: ColumnRef | None = None
    type: ColumnRef | None = None
    links: tuple[str, ...] = ()
    separator: str | None = Field(default=None, min_length=1)
    skip_broken: bool = False
    exclude: tuple[str, ...] = ()
    max_unpacked_mb: PositiveInt | None = None
    files: dict[str, ReadOptions] = Field(default_factory=dict)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is no text encoding. Try utf-8 or cp1252") from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError('give one character, such as ";", or the word "tab"')
        return delimiter

    @field_validator("decimal", mode="before")
    @classmethod
    def _mark_as_word(cls, mark: str | None) -> str | None:
        return _MARKS.get(mark, mark) if isinstance(mark, str) else mark

    def for_file(self, name: str) -> ReadOptions:
        """Return the options that apply to one file.

        Args:
            name: The file's path. Each entry of `files` that matches it overrides those before.
        """
        options = self
        for pattern, own in self.files.items():
            if pattern and PurePath(name).match(pattern):
                chosen = own.model_dump(exclude_defaults=True, by_alias=False)
                options = options.model_copy(update=chosen)
        return options
