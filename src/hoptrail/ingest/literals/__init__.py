"""Turn staged cells into literals, once their whole column has shown how it writes its values.

Single values are parsed by `graph.literals.values.parse_value` alone. This package settles what
only a column can tell: whether it holds codes, its decimal mark, its order of day and month, and
whether its numbers are a spreadsheet's dates.
"""
