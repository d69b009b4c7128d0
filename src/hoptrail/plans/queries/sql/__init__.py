"""SQL in and out: a query as plans, a plan as a query, and running a query on its database."""
