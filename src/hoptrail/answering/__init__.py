"""Answer a question: link its mentions, search for plans, rank them, and build the answer."""
