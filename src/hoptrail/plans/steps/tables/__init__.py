"""The steps that use expressions: groups, conditions on aggregates, order and columns."""
