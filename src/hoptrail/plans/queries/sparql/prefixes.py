"""The prefixes that a query may use undeclared, and the names that written queries prefer."""

from hoptrail.graph.iris import XSD

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
KNOWN_PREFIXES = {"xsd": XSD, "rdf": RDF, "rdfs": RDFS, "owl": "http://www.w3.org/2002/07/owl#"}

# The members' variable in the query of an Everything, which is otherwise that of as many Columns.
DESCRIBED = "?described"
