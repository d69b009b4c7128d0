"""The embedded store: an imported graph as memory-mapped arrays and a SQLite name index."""
