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

    encoding: str | None = None
    delimiter: str | None = None
    quoted: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    serials: Literal["dates", "numbers"] | None = None
    header: bool | None = None
    totals: bool | None = None
    sheet: str | None = None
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
        """These options, overridden by each entry of `files` whose pattern the name matches."""
        options = self
        for pattern, own in self.files.items():
            if pattern and PurePath(name).match(pattern):
                options = options.model_copy(update=own.model_dump(exclude_defaults=True))
        return options
