"""List a server's names, types and values, by paging."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import ENCODED, own_iris, sort_key
from hoptrail.endpoint.client.results import Key, Row, to_int
from hoptrail.endpoint.survey.inventory import Inventory
from hoptrail.graph.terms import Literal
from hoptrail.ingest.build.naming import apply_iris, apply_labels
from hoptrail.store.layout import literal_key

_LONGEST_VALUE = 300  # characters: a longer text is prose, which no question quotes
_TERMS = "{ SELECT DISTINCT ?x WHERE { { ?x ?q ?z } UNION { ?z ?q ?x } } }"
# Spares the transfer of the commonest codes. `vocabulary.is_opaque` judges the other IRIs.
_CODE = "[/#:]([A-Za-z]?[_-]?[0-9]+|[A-Za-z][.][0-9][A-Za-z0-9_]*)$"


class TermListing:
    """All of it, or else the first `most` rows of the listings.

    Attributes:
        types: Those with the most instances first.
        by_iri: The nodes that have no label, and are named by their IRIs.
        values: By predicate, how many triples end in each literal.
        capped: Some names or values were left out.
    """

    def __init__(self, inventory: Inventory, language: str, most: int) -> None:
        self._inventory, self._pager, self._rows_left = inventory, inventory.pager, most
        self.capped = False
        self.degrees: dict[Key, int] = {}
        self.nodes = self._pager.count(f"{_TERMS} FILTER(!isLiteral(?x))", patient=True)
        self.types = self._types()
        labels = self._labels()
        unlabelled = self._unlabelled()
        self.values = self._values()

        keys = list(dict.fromkeys([*(row[0] for row in labels), *unlabelled, *self.types]))
        names, places = [""] * len(keys), {key: place for place, key in enumerate(keys)}
        for node, predicate, label in labels:
            if predicate in inventory.added_labels:
                names[places[node]] = label.rpartition("\0")[2]
        given = dict(zip(keys, names, strict=True))
        ranked = (
            (places[node], inventory.label_ranks[predicate], _label(label, given))
            for node, predicate, label in sorted(labels)
            if predicate not in inventory.added_labels
        )
        self.aliases = [(keys[node], text) for node, text in apply_labels(names, ranked, language)]
        nameless = [place for place, name in enumerate(names) if not name]
        apply_iris(
            names, [key[1:] for key in keys], own_iris(keys), {places[key] for key in self.types}
        )
        self.names = {key: name for key, name in zip(keys, names, strict=True) if name}
        self.by_iri = [keys[place] for place in nameless if names[place]]
        self._measure([key for key in self.by_iri if key not in self.degrees])

    def _types(self) -> list[Key]:
        inventory, instances = self._inventory, Counter[Key]()
        for scope in inventory.scopes(inventory.predicates[r] for r in inventory.roles.types):
            instances.update({key: to_int(count) for key, count in inventory.counts("y", scope)})
        for scope in inventory.scopes(inventory.predicates[r] for r in inventory.roles.subclasses):
            for end in ("s", "y"):
                instances.update({key: 0 for key, _ in inventory.counts(end, scope)})
        nodes = filter(self._is_addressable, instances)
        return sorted(nodes, key=lambda key: (-instances[key], sort_key(key)))

    def _labels(self) -> list[Row]:
        labels: list[Row] = []
        for predicate, _ in sorted(self._inventory.label_ranks.items(), key=lambda item: item[1]):
            where = f"?x {patterns.iri(predicate)} ?y ."
            degree = ("n", partial(self._counted, "?x ?y"))
            listing = partial(self._pager.rows, "x y", where, patient=True, extend=degree)
            for node, label, count in self._within_cap(listing):
                if self._is_addressable(node):
                    labels.append((node, predicate, label))
                    self.degrees[node] = to_int(count)
        return labels

    def _unlabelled(self) -> list[Key]:
        worded = f'!STRSTARTS(STR(?x), "{ENCODED[1:]}") && !REGEX(STR(?x), "{_CODE}")'
        where = f"{_TERMS} FILTER(isIRI(?x)) {self._inventory.unlabelled('?x')} FILTER({worded})"
        rows = self._within_cap(partial(self._pager.rows, "x", where, patient=True))
        return [node for (node,) in rows]

    def _measure(self, nodes: Sequence[Key]) -> None:
        writer = self._inventory.writer
        for chunk in writer.chunks(nodes):
            where = self._counted("?x", writer.table("?x ?i", chunk))
            self.degrees.update((x, to_int(n)) for x, n in self._pager.rows("x n", where, True))

    def _values(self) -> dict[Key, Counter[Key]]:
        inventory, values = self._inventory, defaultdict[Key, Counter[Key]](Counter)
        stated = (
            key
            for key, label in zip(inventory.predicates, inventory.roles.labels, strict=True)
            if inventory.usage[key].literals and not label
        )
        for scope in inventory.scopes(stated):
            short = f"{scope} FILTER(isLiteral(?y) && STRLEN(STR(?y)) <= {_LONGEST_VALUE})"
            for predicate, value, count in self._within_cap(
                partial(inventory.counts, "p y", short)
            ):
                values[predicate][value] += to_int(count)
                self.degrees[value] = self.degrees.get(value, 0) + to_int(count)
        return values

    def _counted(self, variables: str, members: str) -> str:
        inventory = self._inventory
        return f"{{ SELECT {inventory.writer.degrees(variables, members, inventory.ignored)} }}"

    def _within_cap(self, listing: Callable[..., list[Row]]) -> list[Row]:
        rows = [] if self.capped else listing(most=self._rows_left + 1)
        self.capped |= len(rows) > self._rows_left
        rows = rows[: self._rows_left]
        self._rows_left -= len(rows)
        return rows

    def _is_addressable(self, key: Key) -> bool:
        """Whether it is a node that a later query could meet again."""
        return key[0] == "<" or (key[0] == "_" and not self._pager.relabels)


def _label(key: Key, names: dict[Key, str]) -> str:
    """A label as a `literal_key`. An edge list makes a node of every text, a name included."""
    return key[1:] if key[0] == '"' else literal_key(Literal(names.get(key, "")))
