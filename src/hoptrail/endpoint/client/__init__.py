"""Talk to an endpoint: the connection, paging, query patterns and results."""
