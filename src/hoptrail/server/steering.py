"""The HTTP routes that run a plan, list its next steps and edit it, with their models."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from hoptrail.api.steering import MAX_OFFERS, MAX_SEARCH, Action
from hoptrail.plans.schema import steps_schema
from hoptrail.server import schemas
from hoptrail.server.pool import Pool
from hoptrail.server.routes import ACCESS_ERRORS, JOB_ERRORS, json_response

_Position = Annotated[int, Field(ge=0, description="A position in the plan, from 0.")]


class _ForQuestion(schemas.Asking):
    question: schemas.Text = Field("", description="What the plan is to answer.")


class Run(_ForQuestion):
    """A plan to run exactly as it stands."""

    steps: schemas.Steps


class Edit(Run):
    """A change to one step of a plan."""

    action: Action
    at: _Position
    step: dict[str, Any] | None = Field(None, description="To replace or insert: an offer's.")
    value: schemas.Topic | None = Field(None, description="To set: a name, id, number or text.")
    complete: bool = Field(False, description="The model chooses the steps after the new one.")


class Place(_ForQuestion):
    """A place in a plan. Without `at`, each step goes as late as its kind may."""

    steps: schemas.Steps | None = Field(None, description="It may be unfinished, or left out.")
    at: _Position | None = None
    replace: bool = Field(False, description="The steps are to replace the one at that position.")
    kind: Annotated[str, Field(max_length=40)] | None = Field(None, examples=["column"])
    search: Annotated[str, Field(max_length=MAX_SEARCH)] = Field(
        "", description="Words that the steps should hold. They may give a value."
    )
    limit: Annotated[int, Field(ge=1, le=MAX_OFFERS)] = 10
    offset: Annotated[int, Field(ge=0)] = 0


class Offer(BaseModel):
    """A step that could stand at a place of the plan."""

    text: str
    kind: str
    at: _Position
    probability: float = Field(description="0 for a step that no word of the question asks for.")
    size: int = Field(description="How many members the set has after it.")
    members: list[schemas.NamedNode | schemas.Value]
    step: dict[str, Any]
    steps: schemas.Steps


class Offers(BaseModel):
    """A page of the `count` offers, the likeliest first."""

    offers: list[Offer]
    count: int
    next_offset: int | None


def steering_routes(pool: Pool) -> APIRouter:
    """Make the routes that work on a plan which the caller holds."""
    router, schema = APIRouter(), json.dumps(steps_schema()).encode()

    @router.post("/v1/run", response_model=schemas.Answer, responses=JOB_ERRORS)
    async def run_plan(given: Run) -> Response:
        """Run a plan, and return its answer."""
        return json_response(await pool.call("run", **given.arguments()))

    @router.post("/v1/next_steps", response_model=Offers, responses=JOB_ERRORS)
    async def next_steps(place: Place) -> Response:
        """List the steps that could stand at a place of a plan, ranked by the model."""
        return json_response(await pool.call("next_steps", **place.arguments()))

    @router.post("/v1/edit", response_model=schemas.Answer, responses=JOB_ERRORS)
    async def edit_plan(edit: Edit) -> Response:
        """Change one step of a plan, and return the new plan's answer."""
        return json_response(await pool.call("edit", **edit.arguments()))

    @router.get("/v1/steps/schema", response_model=dict[str, Any], responses=ACCESS_ERRORS)
    async def describe_steps() -> Response:
        """The JSON Schema of `steps`."""
        return json_response(schema)

    return router
