"""Read a question's text, without a graph: its words, numbers, dates and times."""
