"""Find the entities, types, values, numbers and dates that a question mentions."""
