"""Write a plan as Cypher on the property graph that its graph came from. `writer` is the way in.

It keeps to what Neo4j and the embedded engine Ladybug both have, and mean alike. That leaves out
list indices, comprehensions, CALL subqueries, and all functions that convert between types.
"""
