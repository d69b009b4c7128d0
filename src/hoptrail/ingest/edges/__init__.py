"""Map edge lists to facts, with SQL over their staged rows."""
