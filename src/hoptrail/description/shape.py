"""Work out a graph's shape: where each type's names come from, and each relation's two ends.

For tables it is read from their stored mapping. Otherwise it is measured on the commonest types.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.schema import Relation
from hoptrail.graph.table_mapping import MappedLink, MappedTable, TableMapping
from hoptrail.graph.terms import Hop, Literal, Node, Term

_MEMBERS = 12
_WHOLE_ON_SERVER = 500  # instances, beyond which an endpoint's type is judged by its members
_OTHER = ""  # the id that stands for nodes of no listed type
_ACCOUNTED_FOR = 0.95  # of a relation's triples, below which other nodes are named among its ends
_NAMING_HOPS = 40
_VALUES_OF_ONE = 200


class TypeSample(NamedTuple):
    """A type and its direct instances.

    Attributes:
        node: The type.
        instances: All of them.
        members: Those of them with the highest degrees.
    """

    node: Node
    instances: Handle
    members: list[Term]


def sample_type(graph: Graph, node: Node) -> TypeSample:
    """Find and sample a type's instances."""
    instances = graph.select([])
    for relation in graph.schema.type_relations:
        members = graph.follow(graph.select([node]), Hop(relation, "backward"))
        instances = graph.union(instances, members)
    return TypeSample(node, instances, graph.members(instances, _MEMBERS).items)


class Shape:
    """Gives the fields of `hoptrail info` that say how types and relations fit together.

    Args:
        graph: Any graph.
        types: Those that relations' ends are looked for among.
        is_local: Looking at all of a type's instances costs no queries.
        may_be_guessed: It may come from tables whose mapping was not stored.
    """

    def __init__(
        self, graph: Graph, types: Sequence[TypeSample], is_local: bool, may_be_guessed: bool
    ) -> None:
        self._graph, self._is_local, self._may_be_guessed = graph, is_local, may_be_guessed
        self._mapping = graph.schema.mapping or TableMapping()
        self._tables = {table.name: table for table in self._mapping.tables}
        self._table_of_type = {table.type: table for table in self._mapping.tables}
        self._links = defaultdict[str, list[MappedLink]](list)
        for link in self._mapping.links:
            self._links[link.relation].append(link)
        self._columns = {
            relation: (table, heading)
            for table in self._mapping.tables
            for heading, relation in table.relations.items()
        }
        self._type_names = {t.node.id: graph.name(t.node) or t.node.id for t in types}
        self._type_names[_OTHER] = "other nodes"
        self._members = {sample.node.id: set(sample.members) for sample in types}
        # For each hop, how many of its triples start at each type. Narrow types come first.
        self._starts = defaultdict[Hop, dict[str, float]](dict)
        for sample in sorted(types, key=lambda sample: sample.instances.size):
            size = sample.instances.size
            whole = is_local or size <= _WHOLE_ON_SERVER
            seen = sample.instances if whole else graph.select(sample.members)
            for hop, triples in graph.hops(seen).items() if seen.size else ():
                self._starts[hop][sample.node.id] = triples * size / seen.size

    def tables(self) -> list[dict[str, Any]]:
        """Return each table, with what its rows became."""
        return [
            {
                "name": table.name,
                "form": table.form,
                "rows": table.rows,
                "type": table.type,
                "key": list(table.key),
                "key_source": table.key_source,
                "left_out": dict(table.left_out),
            }
            for table in self._mapping.tables
        ]

    def of_type(self, sample: TypeSample) -> dict[str, Any]:
        """Return a type's table, and what names its nodes."""
        table = self._table_of_type.get(sample.node.id)
        if table and table.name_columns:
            named_by, names_from = "columns", list(table.name_columns)
        elif table and table.named_by_key:
            named_by, names_from = "key", list(table.key)
        else:
            named_by, names_from = self._names(sample.members)
        return {
            "table": table.name if table else None,
            "named_by": named_by,
            "names_from": names_from,
            "name_source": table.name_source if table else None,
        }

    def of_relation(self, relation: Relation) -> dict[str, Any]:
        """Return a relation's ends, its column, and how it is known."""
        links = self._links.get(relation.id, [])
        table, heading = self._columns.get(relation.id, (None, None))
        table = self._tables[links[0].table] if links else table
        starts: Sequence[str | None] = self._measured_types(Hop(relation.id), relation)
        ends: Sequence[str | None] = self._measured_types(Hop(relation.id, "backward"), relation)
        if table and table.form == "edges" and links:
            starts, ends = ([self._tables[link.target].type] for link in links)
        elif table and self._mapping.relational:
            starts = [table.type]
            ends = [self._tables[link.target].type for link in links]
        holds_values = relation.literal >= 0.5 if links else relation.literal > 0
        return {
            "from_types": self._named(starts),
            "to_types": self._named(ends),
            "link": bool(links) or relation.literal < 1,
            "value": (relation.kind or "text") if holds_values else None,
            "table": table.name if table else None,
            "columns": _columns(links, heading),
            "source": self._source(links, table),
            "reason": "; ".join(dict.fromkeys(link.reason for link in links if link.reason)),
            "alternatives": [name for link in links for name in link.alternatives],
            "dangling": sum(link.dangling for link in links),
        }

    def _source(self, links: Sequence[MappedLink], table: MappedTable | None) -> str | None:
        """Return the least certain way in which a part of a relation is known."""
        sources = {link.source for link in links}
        if source := next((s for s in ("guessed", "described") if s in sources), None):
            return source
        return None if self._may_be_guessed and not table else "declared"

    def _measured_types(self, hop: Hop, relation: Relation) -> list[str]:
        """Return the types that a hop most often starts at, until they account for its triples.

        `_OTHER` follows them if they do not.
        """
        counts, covered = self._starts.get(hop, {}), 0.0
        chosen: list[str] = []
        enough = _ACCOUNTED_FOR * relation.triples  # of the types that reach it, the narrowest wins
        for id in sorted(counts, key=lambda id: -min(counts[id], enough)):
            overlaps = any(not self._members[id].isdisjoint(self._members[own]) for own in chosen)
            if covered < relation.triples and not overlaps:
                chosen.append(id)
                covered += counts[id]
        to_nodes = 1 - relation.literal if hop.direction == "backward" else 1
        is_partial = 0 < covered < _ACCOUNTED_FOR * to_nodes * relation.triples
        return chosen + [_OTHER] * is_partial

    def _named(self, ids: Sequence[str | None]) -> list[dict[str, str]]:
        unique = (id for id in dict.fromkeys(ids) if id is not None)
        return [{"id": id, "name": self._type_names.get(id, id)} for id in unique]

    def _names(self, members: Sequence[Term]) -> tuple[str, list[str]]:
        """Return what names some nodes, and the words of the relation, if one does."""
        graph = self._graph
        named = [(node, name) for node in members if (name := graph.name(node))]
        if not named or 2 * len(named) < len(members):
            return "nothing", []
        node, name = named[0]
        own = graph.select([node])
        hops = (hop for hop in graph.hops(own) if hop.direction == "forward")
        relations = [graph.schema.relations[hop.relation] for hop in hops]
        texts = [r for r in relations if r.label or (self._is_local and r.literal and not r.kind)]
        for relation in sorted(texts, key=lambda r: not r.label)[:_NAMING_HOPS]:
            ends = graph.members(graph.follow(own, Hop(relation.id)), _VALUES_OF_ONE).items
            if any(graph.name(end) == name for end in ends if _could_name(relation, end)):
                return "relation", [relation.words]
        in_id = isinstance(node, Node) and spelling.key(name) in spelling.key(unquote(node.id))
        return ("ids" if in_id else "source"), []


def _could_name(relation: Relation, end: Term) -> bool:
    """Return whether a term may be a name. An edge list makes a node of every text."""
    return relation.label or isinstance(end, Literal)


def _columns(links: Sequence[MappedLink], heading: str | None) -> list[str]:
    columns = [column for link in links for column in link.columns]
    return list(dict.fromkeys(columns)) or ([heading] if heading else [])
