"""What the rest of hoptrail sees of a graph: its protocol, terms, values, names and schema."""
