"""The description file: its tables, how it changes a schema, and a summary and draft of a graph."""
