"""Guess the primary keys, foreign keys and name columns of staged tables."""
