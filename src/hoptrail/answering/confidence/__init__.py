"""Decide how far to trust a plan: word coverage, confidence and declining."""
