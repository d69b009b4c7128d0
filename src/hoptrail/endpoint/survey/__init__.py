"""Measure an endpoint's graph and index its names once, and keep the result in the cache."""
