"""A plan as SPARQL text."""
