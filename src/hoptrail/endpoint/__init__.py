"""The Graph protocol on a SPARQL 1.1 endpoint, which docs/endpoints.md describes.

`client` sends queries and reads their results. `survey` measures and indexes a graph once.
`queries` computes sets and hops with as few queries as it can, for `graph.EndpointGraph`.
"""

from hoptrail.endpoint.graph import open_endpoint

__all__ = ["open_endpoint"]
