"""Plans as queries, and queries as plans: one package for each query language."""
