"""What a query says of its tables, before any step is chosen."""
