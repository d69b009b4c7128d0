"""Turn the facts that were read into the embedded store's arrays, schema and name index."""
