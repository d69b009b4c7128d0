"""What a user says about tables and their columns: `[tables]` in a description file."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    field_validator,
    model_validator,
)

_Name = Annotated[str, StringConstraints(min_length=1)]
_Names = Annotated[tuple[_Name, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ColumnEntry(_Entry):
    """One table under `[tables.NAME.columns]`. None leaves a setting as it was found.

    Attributes:
        references: "Table" or "Table.Column", whose rows its cells identify; False for none.
        type: What its cells are. "text" is never compared as a number or a date.
        skip: Leave the column out.
    """

    references: _Name | Literal[False] | None = None
    type: Literal["text", "number", "date", "time", "boolean"] | None = None
    skip: StrictBool = False

    @field_validator("references", mode="before")
    @classmethod
    def _table_or_false(cls, target: object) -> object:
        if target is None or target is False or (isinstance(target, str) and target):
            return target
        raise ValueError('write "Table", "Table.Column", or false for no link')


class LinkEntry(_Entry):
    """A foreign key, which may have several columns.

    Attributes:
        columns: Those that hold the key.
        table: The table that they refer to.
        to: The columns of that table that they equal, in order. By default, its key.
    """

    columns: _Names
    table: _Name
    to: _Names = ()

    @model_validator(mode="after")
    def _as_many_columns(self) -> LinkEntry:
        if not self.columns or (self.to and len(self.to) != len(self.columns)):
            raise ValueError("give one or more `columns`, and as many in `to`")
        return self


class TableEntry(_Entry):
    """One table under `[tables]`. None leaves a setting as it was found.

    Attributes:
        key: The columns that identify a row; none, if no column does.
        name: The columns that name a row, joined by spaces; none, if rows have no names.
        skip: Leave the table out.
        view: Read this view of a database. Naming a view under `[tables]` is enough.
        links: Foreign keys, besides those under `columns`.
        columns: By heading.
    """

    key: _Names | None = None
    name: _Names | None = None
    skip: StrictBool = False
    view: StrictBool = False
    links: tuple[LinkEntry, ...] = ()
    columns: dict[str, ColumnEntry] = Field(default_factory=dict)
