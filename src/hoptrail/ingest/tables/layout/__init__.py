"""Find a grid's header, its rows of data, and whether those are edges or nodes."""
