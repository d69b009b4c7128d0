"""What a user can say about how graph files are read: the `[read]` table of a description file."""

from __future__ import annotations

import codecs
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

# A column's heading, in any letter case, or its number from 1.
ColumnRef = str | PositiveInt

_MARKS = {".": "point", ",": "comma"}


class ReadOptions(BaseModel):
    """How to read a graph's files. Whatever is left out is worked out from the files."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoding: str | None = Field(default=None, description="The text encoding, such as cp1251.")
    delimiter: str | None = Field(
        default=None, description='The character between columns, or "tab".'
    )
    quoted: bool | None = Field(
        default=None, description="Whether quotes enclose cells, or are text."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark: 1,234.5 has a point, and 1.234,5 a comma."
    )
    dates: Literal["day-first", "month-first"] | None = Field(
        default=None, description="Whether 03/04/2020 is in April or in March."
    )
    serials: Literal["dates", "numbers"] | None = Field(
        default=None,
        description="What a spreadsheet's day numbers, such as 45292, are in a date column.",
    )
    header: bool | None = Field(default=None, description="Whether a table has a row of headings.")
    totals: bool | None = Field(
        default=None, description="Whether a table's last row holds totals, and is to be left out."
    )
    sheet: str | None = Field(default=None, description="The one sheet to read from a workbook.")
    subject: ColumnRef | None = Field(default=None, description="The column where an edge starts.")
    relation: ColumnRef | None = Field(
        default=None, description="The column of an edge's relation."
    )
    object: ColumnRef | None = Field(default=None, description="The column where an edge ends.")
    id: ColumnRef | None = Field(
        default=None, description="The column that identifies a row's thing."
    )
    name: ColumnRef | None = Field(default=None, description="The column that names a row's thing.")
    type: ColumnRef | None = Field(default=None, description="The column of a row's kind of thing.")
    links: tuple[str, ...] = Field(default=(), description="The columns that hold other rows' ids.")
    separator: str | None = Field(
        default=None,
        min_length=1,
        description='What separates several values in one cell, such as ";".',
    )
    skip_broken: bool = Field(default=False, description="Skip, count and show broken lines.")
    exclude: tuple[str, ...] = Field(
        default=(), description='Files of a folder or archive to leave out, such as "old/*.csv".'
    )
    max_unpacked_mb: PositiveInt | None = Field(
        default=None, description="How many megabytes one compressed file may unpack to."
    )
    files: dict[str, ReadOptions] = Field(
        default_factory=dict, description="Options for just the files that match a pattern."
    )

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
        """These options, overridden by each entry of `files` whose pattern the name matches."""
        options = self
        for pattern, own in self.files.items():
            if pattern and PurePath(name).match(pattern):
                options = options.model_copy(update=own.model_dump(exclude_defaults=True))
        return options
