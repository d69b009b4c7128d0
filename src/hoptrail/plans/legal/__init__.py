"""The legal next steps of a plan, which come from the graph and from a question's mentions."""
