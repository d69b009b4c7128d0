"""The queries that need expressions: columns, groups, orders, alternatives and text tests."""
