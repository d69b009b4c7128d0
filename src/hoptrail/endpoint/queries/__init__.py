"""Compute sets, hops and aggregates at an endpoint, with batched queries and cached replies."""
