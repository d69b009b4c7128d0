"""Read a query that uses the IRIs of version 0.1, on the graph that its tables now make."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from hoptrail.graph import iris
from hoptrail.graph.former_names import columns_by_heading, current_terms, has_former_names
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node, Term
from hoptrail.plans.former_plans import FormerPlans
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.reading.tokens import standardise, tokenise
from hoptrail.plans.steps import Plan

# In a standardised query. A string is matched so that an IRI inside it is left alone.
_STRING_OR_IRI = re.compile(r'"(?:[^"\\]|\\.)*"|<([^<>\s]+)>')
_NO_COUNTERPART = "it uses ids of version 0.1, and no plan on today's tables says the same"


class FormerQuery:
    """A query, with whatever former ids it holds.

    Args:
        graph: The graph that it is about.
        text: Standard SPARQL, or Virtuoso's dialect.

    Attributes:
        is_former: It holds some. Otherwise the methods are of no use.

    Raises:
        RefusedQuery: The graph has former ids, and the text is an update, or has SERVICE or FROM.
    """

    def __init__(self, graph: Graph, text: str) -> None:
        self._graph, self._text, schema = graph, text, graph.schema
        self._columns = columns_by_heading(schema.mapping)
        self._nodes: dict[str, str] = {}
        self._headings: dict[str, str] = {}
        try:
            tokens = tokenise(text) if has_former_names(schema.mapping) else []
        except NotConvertible:  # whoever reads the query next reports that
            tokens = []
        for iri in {token.id for token in tokens if isinstance(token, Node)}:
            heading = iris.decode(iris.relation_id(schema, iri), iris.PARSED_PREFIX)
            node = Node(iris.node_id(schema, iri))
            if heading in self._columns and heading not in schema.relations:
                self._headings[iri] = heading
            elif (found := current_terms(graph, node)) and found != [node]:
                self._nodes[iri] = self._spelled(found[0])
        self.is_former = bool(self._nodes or self._headings)

    def plan(self, topics: Sequence[Term]) -> Plan:
        """Return the query as a plan in today's ids.

        Args:
            topics: The plan starts at one of these if it can.

        Raises:
            NotConvertible: No plan says the same.
        """
        # The reader must know what kind of values a relation has, so one column stands in for all.
        stand_ins = {
            heading: column.relation
            for heading in self._headings.values()
            for column in self._columns[heading]
            if not column.junction and column.relation in self._graph.schema.relations
        }
        text = self._rewritten(lambda heading: [stand_ins.get(heading, heading)])
        rewriter = FormerPlans(self._graph, {id: heading for heading, id in stand_ins.items()})
        if plan := rewriter.current(from_sparql(self._graph, text, topics)):
            return plan
        raise NotConvertible(_NO_COUNTERPART)

    def runnable(self) -> str | None:
        """Return the query with each heading as the alternative of all its columns.

        Returns:
            None where a junction table has such a column, since its rows are no longer nodes.
        """
        if any(c.junction for heading in self._headings.values() for c in self._columns[heading]):
            return None
        return self._rewritten(lambda heading: [c.relation for c in self._columns[heading]])

    def _rewritten(self, relations: Callable[[str], Sequence[str]]) -> str:
        def current(match: re.Match[str]) -> str:
            if (iri := match[1]) not in self._headings:
                return self._nodes.get(iri, match[0])
            schema, spelled = self._graph.schema, []
            for id in relations(self._headings[iri]):
                native = id in schema.relations and schema.relations[id].native
                parsed = iri.startswith(iris.PARSED_PREFIX) and not native
                spelled.append(
                    f"<{(iris.parsed_iri if parsed else iris.relation_iri)(schema, id)}>"
                )
            return f"({'|'.join(spelled)})" if spelled[1:] else spelled[0]

        return _STRING_OR_IRI.sub(current, standardise(self._text))

    def _spelled(self, term: Term) -> str:
        if isinstance(term, Node):
            return f"<{iris.node_iri(self._graph.schema, term.id)}>"
        return iris.quote_text(term.text)
