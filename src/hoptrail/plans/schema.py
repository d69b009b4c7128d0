"""The JSON schema of `steps`. These models check a plan from outside, and publish its form."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, FiniteFloat, Tag, ValidationError

from hoptrail.graph.terms import Direction, Measure, ValueKind
from hoptrail.plans import steps
from hoptrail.plans.checking import MAX_ALL_STEPS, MAX_PLACE
from hoptrail.plans.steps.combine import SetOperation
from hoptrail.plans.steps.match import TextTest
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import DateUnit, Extent, Function, Operator

MAX_HOPS, MAX_SHOWN, MAX_TERMS, MAX_TEXT = 6, 64, 10_000, 100_000

_Text = Annotated[str, Field(max_length=MAX_TEXT)]
_Place = Annotated[int, Field(ge=1, le=MAX_PLACE)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


def _by_field(*fields: str) -> Discriminator:
    """Tell the members of a union apart by the first of some fields that an object has."""

    def tag(value: Any) -> str:
        found = (field for field in fields if isinstance(value, dict) and field in value)
        return f"<{next(found, fields[-1])}>"

    return Discriminator(tag)


class Hop(_Part):
    """A relation, by its id, and the way to take it. With `repeat`, one or more times."""

    relation: _Text
    direction: Direction
    repeat: bool = False


class Node(_Part):
    """A node, by the id that its source used."""

    id: _Text


class Value(_Part):
    """A literal, exactly as the graph holds it."""

    value: _Text
    # Queries write these two without quotes.
    datatype: Annotated[str, Field(max_length=2000, pattern=r'^[^\x00-\x20<>"{}|^`\\]*$')] = ""
    language: Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z0-9-]*$")] = ""


class Quantity(_Part):
    """A point, or the period `low <= v < high`. Dates are seconds since 1970; `text` is shown."""

    kind: ValueKind
    low: FiniteFloat
    high: FiniteFloat
    text: _Text
    digits: Annotated[str, Field(max_length=400, pattern=r"^[+-]?[0-9]*\.?[0-9]*$")] = ""


_Path = Annotated[list[Hop], Field(max_length=MAX_HOPS)]
_Term = Annotated[
    Annotated[Node, Tag("<id>")] | Annotated[Value, Tag("<value>")], _by_field("id", "value")
]
_Terms = Annotated[list[_Term], Field(min_length=1, max_length=MAX_TERMS)]


class Ends(_Part):
    """The ends of a side path: those of one `kind`, or with `unit` a part of their dates."""

    path: _Path
    kind: ValueKind | None = None
    unit: DateUnit | None = None


class Aggregate(_Part):
    """One value that is made of a member's, a group's or the whole set's."""

    function: Function
    of: _Expression
    over: Extent


class Arithmetic(_Part):
    """Two values, combined into a number."""

    operator: Operator
    left: _Expression
    right: _Expression


class PlanValue(_Part):
    """The value of another plan, which ends with a count or an aggregate."""

    steps: _Plan


class Constant(_Part):
    """The same value for every member."""

    quantity: Quantity


_Expression = Annotated[
    Annotated[Constant, Tag("<quantity>")]
    | Annotated[PlanValue, Tag("<steps>")]
    | Annotated[Arithmetic, Tag("<operator>")]
    | Annotated[Aggregate, Tag("<function>")]
    | Annotated[Ends, Tag("<path>")],
    _by_field("quantity", "steps", "operator", "function", "path"),
]


class Start(_Part):
    """Begin at some `terms`, or at every node of some `types`."""

    step: Literal["start"]
    terms: _Terms | None = None
    types: _Terms | None = None


class Follow(Hop):
    """Take a hop from every member, and drop the set of the earlier step numbered `exclude`."""

    step: Literal["follow"]
    exclude: Annotated[int, Field(ge=0)] | None = None


class Keep(_Part):
    """Keep the members whose side path has an end that passes a test, against one operand."""

    step: Literal["keep"]
    path: _Path = []
    test: steps.Test
    terms: _Terms | None = None
    quantity: Quantity | None = None
    value_of: _Terms | None = None


class During(_Part):
    """Keep the members that had begun by a date, and had not ended before it."""

    step: Literal["during"]
    begin: Hop | None = None
    end: Hop | None = None
    when: Quantity


class Match(_Part):
    """Keep the members whose side path has an end that holds some text, in any case."""

    step: Literal["match"]
    path: _Path = []
    test: TextTest
    text: _Text
    negated: bool = False


class KeepIf(_Part):
    """Keep the members for which two values compare."""

    step: Literal["keep if"]
    left: _Expression
    test: ValueTest
    right: _Expression


class Either(_Part):
    """Take back the members that the condition before it dropped, and that meet this one."""

    step: Literal["either"]
    steps: Annotated[_Plan, Field(max_length=1)]


class Top(_Part):
    """Keep the members in some places of a side path's order, with their ties."""

    step: Literal["top"]
    path: _Path = []
    by: Measure
    descending: bool
    kind: ValueKind
    first: _Place
    last: _Place


class TopBy(_Part):
    """Keep the members in some places of an expression's order, with their ties."""

    step: Literal["top by"]
    expression: _Expression
    descending: bool
    first: _Place
    last: _Place


class Group(_Part):
    """Move to the members' keys, and remember which members led to each."""

    step: Literal["group"]
    path: _Path
    unit: DateUnit | None = None


class Combine(_Part):
    """Join the set with that of another plan, which has a start and no ending."""

    step: Literal["combine"]
    operation: SetOperation
    steps: _Plan


class Sort(_Part):
    """Order the answers or rows."""

    step: Literal["sort"]
    expression: _Expression
    descending: bool


class Column(_Part):
    """Add a column to the table."""

    step: Literal["column"]
    expression: _Expression


class Everything(_Part):
    """Show the ends of many hops: in a column each if `wide`, and otherwise in a row each."""

    step: Literal["everything"]
    shown: Annotated[list[Hop], Field(max_length=MAX_SHOWN)]
    wide: bool


class Reduce(_Part):
    """End with one value. `count` and `exists` take no path, and the others need one."""

    step: Literal["reduce"]
    reduction: steps.Reduction
    path: _Path = []


class Stop(_Part):
    """End with the set, or its table, as the answer."""

    step: Literal["stop"]


_Filter = Keep | During | Match | KeepIf | Either | Top | TopBy
_Step = Start | Follow | _Filter | Group | Combine | Sort | Column | Everything | Reduce | Stop
_Plan = Annotated[
    list[Annotated[_Step, Field(discriminator="step")]],
    Field(min_length=1, max_length=MAX_ALL_STEPS),
]


class Steps(_Part):
    """A hoptrail plan: a start, steps that move or narrow its set, any layout, and an ending."""

    version: Literal[1]
    plan: _Plan


def steps_schema() -> dict[str, Any]:
    """Return the JSON Schema of `steps`."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Steps.model_json_schema()}


def schema_fault(data: object) -> str | None:
    """Return where and how some JSON first departs from the schema, or None if it does not.

    Args:
        data: Parsed JSON, of bounded size and depth.
    """
    try:
        Steps.model_validate(data)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place, after_step = "", False
        for before, part in zip(("", *fault["loc"]), fault["loc"], strict=False):
            if isinstance(part, int):
                place += f"[{part}]"
            elif not (after_step or part.startswith("<")):  # the rest are the tags of unions
                place += f".{part[:40]}"
            after_step = isinstance(part, int) and before in ("plan", "steps")
        message = fault["msg"][:300]
        if fault["type"] == "union_tag_invalid":
            tag, known = str(fault["ctx"]["tag"])[:40], fault["ctx"]["expected_tags"]
            message = f"{tag!r} is not a step; the known ones are " + known.replace("'", "")
        elif fault["type"] in ("model_type", "model_attributes_type", "union_tag_not_found"):
            message = "it should be an object" + ' with a "step"' * (fault["type"] != "model_type")
        return f"{place.lstrip('.')}: {message[:1].lower()}{message[1:]}"
    return None
