"""Draw plans that have answers, over all of a graph's relations and every kind of step."""
