"""Expressions, their values, and the rows that a plan's last steps make of them."""
