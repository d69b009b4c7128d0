"""The first stage of a survey: the predicates, their counts, and their roles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hoptrail.description.tables import Description
from hoptrail.endpoint.client.connection import Connection
from hoptrail.endpoint.client.keys import ENCODED, Key, Row, to_int
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.client.patterns import iri
from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph import iris, vocabulary
from hoptrail.ingest.build.roles import find_roles

SAMPLE = 100_000  # triples of a relation: the shares of a smaller one are exact

_RELATIONS_PER_QUERY = 200
_EXPORTED_LABELS = ("<" + iris.RDFS_LABEL, "<" + iris.SKOS_LABEL)
_NAMING_PROPERTIES = ("name", "title", "label")


class Usage(NamedTuple):
    """A relation's distinct subjects and objects, and its triples that end in a literal."""

    sources: int
    targets: int
    literals: int


class Inventory:
    """A server's relations. They are numbered in the order of their ids, which the lists follow.

    Attributes:
        triples: How many each predicate has.
        added_labels: The predicates by which an export names the nodes that had no IRI.
        copied: The ids of the relations of whose values an export also holds typed copies.
        malformed: The predicates that are not valid IRIs.
        ignored: The predicates of added labels and typed copies, and the malformed ones.
        label_ranks: The rank of each predicate that gives names or aliases.
    """

    def __init__(self, pager: Pager, description: Description) -> None:
        self.pager, self.writer = pager, pager.writer
        self.triples = {p: to_int(n) for p, n in self.counts("p", "?s ?p ?o")}
        self.encoded = any(key.startswith("<" + iris.PREFIX) for key in self.triples)
        self.added_labels = [key for key in _EXPORTED_LABELS if self._is_added(key)]
        self.malformed = [key for key in self.triples if iri(key) != key + ">"]
        copies = [key for key in self.triples if key.startswith("<" + iris.PARSED_PREFIX)]
        self.copied = {iris.decode(key[1:], iris.PARSED_PREFIX) for key in copies}
        self.ignored = [*self.added_labels, *copies, *self.malformed]
        kept = set(self.triples).difference(self.ignored)
        by_id = {iris.decode(key[1:], iris.RELATION_PREFIX): key for key in kept}
        self.ids = sorted(by_id)
        self.predicates = [by_id[id] for id in self.ids]
        if not self.predicates:
            raise _empty(pager.connection)
        self.numbers = {key: place for place, key in enumerate(self.predicates)}
        self.usage = self._usage()

        shares = np.array([self.literal_share(key) > 0.5 for key in self.predicates], np.float64)
        usual = {id: rank for id in self.ids if (rank := _label_rank(id, by_id[id])) is not None}
        self.roles = find_roles(shares, self.ids, usual, description, {})
        self.label_ranks = dict.fromkeys(self.added_labels, 0)
        self.label_ranks |= {self.predicates[r]: rank for r, rank in self.roles.ranks.items()}

    def literal_share(self, predicate: Key) -> float:
        """Return the share of a relation's triples whose object is a literal."""
        return self.usage[predicate].literals / self.triples[predicate]

    def unlabelled(self, variable: str) -> str:
        """Write filters that pass the nodes which have no label."""
        return " ".join(
            f"FILTER NOT EXISTS {{ {variable} {iri(predicate)} ?label }}"
            for predicate, rank in self.label_ranks.items()
            if rank != vocabulary.ALIAS_RANK
        )

    def counts(self, columns: str, where: str, having: str = "", most: float = np.inf) -> list[Row]:
        """Count a pattern's solutions for each value of some columns. The count comes last."""
        variables = " ".join(f"?{column}" for column in columns.split())
        select = f"SELECT {variables} (COUNT(*) AS ?n) WHERE {{ {where} }} GROUP BY {variables}"
        return self.pager.rows(f"{columns} n", f"{{ {select} {having} }}", most)

    def scopes(self, predicates: Iterable[Key], sampled: bool = False) -> Iterator[str]:
        """Yield *scopes*: patterns for `?s ?p ?y` over as many relations as suit one query.

        With `sampled`, a large relation's scope has only its first `SAMPLE` triples.
        """
        batch, load = list[Key](), 0
        for key in predicates:
            if self.triples[key] > SAMPLE:
                scope = _scope([key])
                yield f"{{ SELECT * WHERE {{ {scope} }} LIMIT {SAMPLE} }}" if sampled else scope
                continue
            if load + self.triples[key] > SAMPLE or len(batch) == _RELATIONS_PER_QUERY:
                yield _scope(batch)
                batch, load = [], 0
            batch.append(key)
            load += self.triples[key]
        if batch:
            yield _scope(batch)

    def _usage(self) -> dict[Key, Usage]:
        measures = (
            "(COUNT(DISTINCT ?s) AS ?a) (COUNT(DISTINCT ?y) AS ?b) "
            "(SUM(IF(isLiteral(?y), 1, 0)) AS ?c)"
        )
        usage = dict.fromkeys(self.predicates, Usage(1, 1, 0))  # for one that goes meanwhile
        for scope in self.scopes(self.predicates):
            where = f"{{ SELECT ?p {measures} WHERE {{ {scope} }} GROUP BY ?p }}"
            for key, *counts in self.pager.rows("p a b c", where):
                usage[key] = Usage(*map(to_int, counts))
        return usage

    def _is_added(self, predicate: Key) -> bool:
        """Return whether a label predicate names only nodes whose IRIs an export made up."""
        if not (self.encoded and predicate in self.triples):
            return False
        foreign = f'?s {iri(predicate)} ?y FILTER(!STRSTARTS(STR(?s), "{ENCODED[1:]}"))'
        return not self.pager.count(foreign)


def _scope(predicates: Iterable[Key]) -> str:
    """Write a pattern for the triples of some relations, as `?s ?p ?y`."""
    return f"VALUES ?p {{ {' '.join(map(iri, predicates))} }} ?s ?p ?y ."


def _label_rank(id: str, predicate: Key) -> int | None:
    if predicate[1:] == id:
        return vocabulary.label_rank(id)
    # An export's own label has the chosen name, so a property graph's others follow it.
    return 1 + _NAMING_PROPERTIES.index(id.lower()) if id.lower() in _NAMING_PROPERTIES else None


def _empty(connection: Connection) -> InputError:
    """Make the error for an empty graph. It lists named graphs, where the triples often are."""
    try:
        query = "SELECT ?g WHERE { GRAPH ?g {} } LIMIT 5"
        found = [] if connection.graphs else connection.send(query, ["g"])
    except HoptrailError:
        found = []
    graphs = ", ".join(repr(key[1:201]) for (key,) in sorted(found) if key.startswith("<"))
    return InputError(
        f"{connection.name} holds no triples"
        + (f" outside its named graphs, such as {graphs}.\n" if graphs else ".\n")
        + "If they are in a named graph, add ?default-graph-uri=ITS_IRI to the URL; "
        "if you did, check that IRI."
    )
