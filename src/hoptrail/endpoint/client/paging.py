"""Get all the rows of a pattern from a server that may cut any reply short without saying so."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from hoptrail.endpoint.client.connection import TEST_DOUBLE, Connection, EndpointError
from hoptrail.endpoint.client.keys import DETAILS, Row, to_int
from hoptrail.endpoint.client.patterns import PatternWriter

_FIRST_PROBE = 1000


class Pager:
    """Finds the server's row limit by asking it for made-up rows, and pages beyond it.

    Attributes:
        writer: Writes patterns in this server's dialect.
        relabels: The server labels blank nodes afresh in each reply.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection, self.relabels = connection, False
        self._proven_rows = 0
        self._replies = itertools.count()
        self._probe(_FIRST_PROBE)
        self.writer = PatternWriter(connection.virtuoso)

    def count(self, where: str) -> int:
        """Return how many solutions a pattern has."""
        query = f"SELECT (COUNT(*) AS ?n) WHERE {{ {where} }}"
        return sum(to_int(n) for (n,) in self.connection.send(query, ["n"]))

    def rows(
        self,
        columns: str,
        where: str,
        most: float = math.inf,
        extend: tuple[str, Callable[[str], str]] | None = None,
    ) -> list[Row]:
        """Return the solutions of a pattern, which must be distinct.

        Args:
            columns: The variables, as in "p n". Any that may hold a literal must be called y.
            where: The pattern, without its outer braces.
            most: Paging stops once it has this many rows.
            extend: Further columns, and a function that wraps one page's pattern to add them.

        Raises:
            EndpointError: The server failed, or its pages do not add up to its count.
        """
        added, extended = extend or ("", str)
        variables = " ".join(f"?{column}" for column in columns.split())

        def page(offset: int, ordered: bool) -> list[Row]:
            body, order = where, f"ORDER BY {variables}" * ordered
            if ordered and self.connection.virtuoso:  # which refuses an OFFSET far into a sort
                body, order = f"{{ SELECT {variables} WHERE {{ {where} }} {order} }}", ""
            tail = f"{order} LIMIT {self.connection.page_size}" + f" OFFSET {offset}" * bool(offset)
            if extend:
                body, tail = extended(f"{{ SELECT {variables} WHERE {{ {body} }} {tail} }}"), ""
            return self._select(f"{columns} {added}".split(), body, tail)

        first = page(0, ordered=False)
        if self._proven_rows <= len(first) < self.connection.page_size:
            self._probe(2 * len(first))
        self._proven_rows = max(self._proven_rows, len(first))
        if len(first) < self.connection.page_size or len(first) >= most:
            return first
        # Sorting makes each page as slow as the whole, and most servers keep one order without it.
        # The count shows whether this one did.
        for ordered in (False, True):
            total = min(self.count(where), most)
            found = [] if ordered else first
            while len(found) < total and (more := page(len(found), ordered)):
                found += more
            whole = len(found) == total or len(found) >= most
            if whole and (ordered or len(set(found)) == len(found)):
                return found
        raise EndpointError(
            f"{self.connection.name} counts {total:,} rows, but its pages hold {len(found):,}.\n"
            "Run the command again when the graph is not being changed, or raise the server's "
            "row limit."
        )

    def _probe(self, wanted: int) -> None:
        """Ask for made-up rows, and lower the page size if the server sends fewer."""
        wanted = min(wanted, self.connection.page_size)
        ten = f"{{ {TEST_DOUBLE} 1 2 3 4 5 6 7 8 9 }}"
        digits = " ".join(f"VALUES ?d{place} {ten}" for place in range(len(str(wanted - 1))))
        query = f"SELECT ?d0 WHERE {{ {digits} }} LIMIT {wanted}"
        rows = self.connection.send(query, ["d0"])
        if not rows:
            raise EndpointError(
                f"{self.connection.name} gave no rows for a query that has some.\n"
                "hoptrail needs a server that supports SPARQL 1.1."
            )
        self._proven_rows = len(rows)
        if len(rows) < wanted:
            self.connection.page_size = len(rows)

    def _select(self, columns: list[str], where: str, tail: str) -> list[Row]:
        projection = " ".join(f"?{column}" for column in columns)
        if self.connection.virtuoso and "y" in columns:
            projection += f" {DETAILS}"
        query = f"SELECT {projection} WHERE {{ {where} }} {tail}"
        rows = self.connection.send(query, columns)
        if self.relabels:
            mark = f".{next(self._replies)}"
            rows = [tuple(key + mark * key.startswith("_") for key in row) for row in rows]
        return rows
