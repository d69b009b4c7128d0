"""Import graphs: `sources` and `tables` read facts, `spill` holds them and `build` writes them."""
