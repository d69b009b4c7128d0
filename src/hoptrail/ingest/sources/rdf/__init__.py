"""RDF in every usual syntax, read in bounded memory."""
