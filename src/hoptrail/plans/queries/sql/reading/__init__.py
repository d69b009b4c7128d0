"""Convert SQL to plans. `reader` is the entry, and nothing else should import these modules."""
