"""The fields of a neo4j-admin header, such as `born:int` or `:START_ID(Person)`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hoptrail.ingest.files.messages import Origin, quote

INTEGER_TYPES = {"INT", "INTEGER", "LONG", "SHORT", "BYTE"}
# The kind of value that each type promises. The others are text.
KINDS = {
    **dict.fromkeys((*INTEGER_TYPES, "FLOAT", "DOUBLE"), "number"),
    **dict.fromkeys(("DATE", "DATETIME", "LOCALDATETIME"), "date"),
    **dict.fromkeys(("TIME", "LOCALTIME"), "time"),
    "DURATION": "duration",
    "BOOLEAN": "boolean",
}
# These describe changes to what other files hold.
CHANGE_ROLES = {"ACTION", "+LABEL", "-LABEL", "-PROPERTY"}
LIST_ROLES = {"LABEL", "+LABEL", "-LABEL", "-PROPERTY"}
ROLES = {"ID", "START_ID", "END_ID", "TYPE", "IGNORE", *CHANGE_ROLES, *LIST_ROLES}
MAX_FIELD_LENGTH = 500

_TYPES = {*ROLES, *KINDS, "STRING", "CHAR", "POINT", "VECTOR"}
_FIELD = re.compile(r"(?P<name>.*?):(?P<type>[+-]?\w+)(?P<array>\[\])?(\((?P<space>[^)]*)\))?")
_OPTIONS = re.compile(r"\s*\{[^{}]*:[^{}]*\}|\(label:[^)]*\)")
_OPTION = re.compile(r"""([\w-]+)['"]?\s*:\s*['"`]?([^,'"`})]*)""")
_TYPED_END = re.compile(r"(:(?:START|END)_ID(?:\([^)]*\))?):\w+$", re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    """One field of a header.

    Attributes:
        type: A value type or one of `ROLES`, in upper case.
        is_array: Its type ends in `[]`.
        space: The ID space, such as "Person".
        options: Those in braces, by their names in lower case.
    """

    name: str
    type: str = "STRING"
    is_array: bool = False
    space: str = ""
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_property(self) -> bool:
        """Whether its cells are kept as a property, as those of `code:ID` are too."""
        return self.type not in ROLES or (self.type == "ID" and bool(self.name))

    @property
    def value_type(self) -> str:
        """The type of its cells, which for an id is an option."""
        return self.options.get("id-type", "STRING").upper() if self.type == "ID" else self.type


def parse_field(origin: Origin, line: int, cell: str) -> Field:
    """Return the field that a cell of a header describes.

    Raises:
        InputError: Its type is unknown.
    """
    if len(cell) > MAX_FIELD_LENGTH:
        return Field(cell)
    stated = "".join(_OPTIONS.findall(cell))
    options = {name.lower(): value.strip() for name, value in _OPTION.findall(stated)}
    bare = _TYPED_END.sub(r"\1", _OPTIONS.sub("", cell).removesuffix("{}"))
    match = _FIELD.fullmatch(bare)
    if match is None:
        return Field(bare, "STRING" if bare else "IGNORE", options=options)
    name, kind = match["name"].strip(), match["type"].upper()
    if kind not in _TYPES or not (name or kind in ROLES):
        raise origin.error(
            f"the column {quote(cell)} is not a name with a known type",
            "Write it as in name, born:int, height:double or tags:string[].",
            line,
        )
    return Field(name, kind, bool(match["array"]), match["space"] or "", options)


def join_options(cells: Sequence[str]) -> list[str]:
    """Return a header's cells, made whole where the commas between a field's options split it."""
    joined: list[str] = []
    for cell in cells:
        if joined and joined[-1].count("{") > joined[-1].count("}") and ":" in joined[-1]:
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined
