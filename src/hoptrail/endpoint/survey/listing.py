"""List a server's names, types and values, by paging."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from hoptrail.description.tables import Description
from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import ENCODED, Key, Row, own_iris, sort_key, to_int
from hoptrail.endpoint.survey.inventory import Inventory
from hoptrail.graph.literals.values import infer_day_first, parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.build.naming import apply_iris, apply_labels
from hoptrail.store.layout import literal_from_key, literal_key

_LONGEST_VALUE = 300  # characters: a longer text is prose, which no question quotes
_TERMS = "{ SELECT DISTINCT ?x WHERE { { ?x ?q ?z } UNION { ?z ?q ?x } } }"
# Spares the transfer of the commonest codes. `vocabulary.is_opaque` judges the other IRIs.
_CODE = "[/#:]([A-Za-z]?[_-]?[0-9]+|[A-Za-z][.][0-9][A-Za-z0-9_]*)$"


class TermListing:
    """A graph's names, types and values, from at most `most_names` rows.

    Attributes:
        nodes: How many the graph has.
        names: Each named node's preferred name.
        aliases: Pairs of a node and another of its names.
        degrees: How many triples hold each listed term.
        types: Those with the most instances first.
        by_iri: The nodes that have no label, and are named by their IRIs.
        values: By predicate, how many triples end in each literal.
        parsed: The number or date of each literal that is one, read as `day_first` says.
        capped: Some names or values were left out.
    """

    def __init__(self, inventory: Inventory, description: Description) -> None:
        self._inventory, self._pager = inventory, inventory.pager
        self._rows_left, self.capped = description.endpoint.most_names, False
        self.degrees: dict[Key, int] = {}
        self.nodes = self._pager.count(f"{_TERMS} FILTER(!isLiteral(?x))")
        self.types = self._types()
        labels = self._labels()
        unlabelled = self._unlabelled()
        self.values = self._values()
        literals = {key: literal_from_key(key[1:]) for some in self.values.values() for key in some}
        order = None if description.read.dates is None else description.read.dates == "day-first"
        self.day_first = infer_day_first((literal.text for literal in literals.values()), order)
        self.parsed = {k: v for k, t in literals.items() if (v := parse_value(t, self.day_first))}
        self._name_nodes(labels, unlabelled, description.names.language)

    def _name_nodes(self, labels: list[Row], unlabelled: list[Key], language: str) -> None:
        inventory = self._inventory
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
        types = {places[key] for key in self.types}
        apply_iris(names, [key[1:] for key in keys], own_iris(keys), types)
        self.names = {key: name for key, name in zip(keys, names, strict=True) if name}
        self.by_iri = [keys[place] for place in nameless if names[place]]
        for chunk in inventory.writer.chunks(k for k in self.by_iri if k not in self.degrees):
            where = self._with_degrees("?x", inventory.writer.table("?x ?i", chunk))
            self.degrees.update((x, to_int(n)) for x, n in self._pager.rows("x n", where))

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
        rows = partial(self._pager.rows, extend=("n", partial(self._with_degrees, "?x ?y")))
        for predicate, _ in sorted(self._inventory.label_ranks.items(), key=lambda item: item[1]):
            where = f"?x {patterns.iri(predicate)} ?y ."
            for node, label, count in self._within_cap(rows, "x y", where):
                if self._is_addressable(node):
                    labels.append((node, predicate, label))
                    self.degrees[node] = to_int(count)
        return labels

    def _unlabelled(self) -> list[Key]:
        readable = f'!STRSTARTS(STR(?x), "{ENCODED[1:]}") && !REGEX(STR(?x), "{_CODE}")'
        where = f"{_TERMS} FILTER(isIRI(?x)) {self._inventory.unlabelled('?x')} FILTER({readable})"
        return [node for (node,) in self._within_cap(self._pager.rows, "x", where)]

    def _values(self) -> dict[Key, Counter[Key]]:
        inventory, values = self._inventory, defaultdict[Key, Counter[Key]](Counter)
        valued = (
            key
            for key, label in zip(inventory.predicates, inventory.roles.labels, strict=True)
            if inventory.usage[key].literals and not label
        )
        for scope in inventory.scopes(valued):
            short = f"{scope} FILTER(isLiteral(?y) && STRLEN(STR(?y)) <= {_LONGEST_VALUE})"
            for predicate, value, count in self._within_cap(inventory.counts, "p y", short):
                values[predicate][value] += to_int(count)
                self.degrees[value] = self.degrees.get(value, 0) + to_int(count)
        return values

    def _with_degrees(self, variables: str, members: str) -> str:
        inventory = self._inventory
        return f"{{ SELECT {inventory.writer.degrees(variables, members, inventory.ignored)} }}"

    def _within_cap(self, fetch: Callable[..., list[Row]], columns: str, where: str) -> list[Row]:
        rows = [] if self.capped else fetch(columns, where, most=self._rows_left + 1)
        self.capped |= len(rows) > self._rows_left
        rows = rows[: self._rows_left]
        self._rows_left -= len(rows)
        return rows

    def _is_addressable(self, key: Key) -> bool:
        """Return whether a term is a node that has the same key in later replies."""
        return key[0] == "<" or (key[0] == "_" and not self._pager.relabels)


def _label(key: Key, names: dict[Key, str]) -> str:
    """Return a label as a `literal_key`. In an edge list's export, a label may be a node."""
    return key[1:] if key[0] == '"' else literal_key(Literal(names.get(key, "")))
