"""Map staged tables to facts: rows to nodes, columns to relations, foreign keys to edges."""
