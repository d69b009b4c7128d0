"""Property graphs as CSV: neo4j-admin's format, and APOC's and Neptune's exports."""
