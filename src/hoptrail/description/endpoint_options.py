"""The settings for talking to a SPARQL endpoint."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field


class EndpointOptions(BaseModel):
    """The `[endpoint]` table of a description file; docs/endpoints.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    graph: str | None = Field(default=None, min_length=1)
    contact: str | None = Field(default=None, pattern=r"^[ -~]+$")  # a header holds only ASCII
    seconds: float = Field(default=60.0, gt=0, le=1e6)
    survey_seconds: float = Field(default=600.0, gt=0, le=1e6)
    retries: int = Field(default=4, ge=0, le=8)
    page_size: int = Field(default=100_000, ge=10, le=1_000_000)
    most_members: int = Field(default=100_000, ge=1)
    most_names: int = Field(default=5_000_000, ge=1)
