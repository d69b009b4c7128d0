"""The Graph protocol on a SPARQL 1.1 endpoint. docs/endpoints.md explains how it works."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hoptrail.description.tables import Description
    from hoptrail.endpoint.graph import EndpointGraph


def open_endpoint(url: str, description: Description | None = None) -> EndpointGraph:
    """Open the graph behind a query URL. The first time, its names and statistics are cached."""
    from hoptrail.description.tables import Description
    from hoptrail.endpoint.opening import connect

    return connect(url, description or Description())
