"""Tables of any source, copied into one temporary database so that SQL can examine them."""
