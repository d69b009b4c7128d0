"""One reader for each file format. All add to the same `Facts`."""
