"""One reader for each format, which gives facts or grids. Start at `dispatch`."""
