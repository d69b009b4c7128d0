"""The Graph protocol on a SPARQL 1.1 endpoint."""
