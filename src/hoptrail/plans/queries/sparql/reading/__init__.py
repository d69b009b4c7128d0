"""SPARQL text as a plan: tokens, syntax, translation (to a pattern), tree, traversal, reader."""
