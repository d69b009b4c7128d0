"""Turn the triples that readers collected into a graph's arrays, schema and name index.

Triples and texts stay on disk, and pass through memory a block of terms at a time.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from hoptrail.description.tables import Description
from hoptrail.graph import spelling
from hoptrail.graph.former_names import relation_aliases
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.literals.values import infer_day_first, is_native, parse_value
from hoptrail.graph.names import Role
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Literal, Node
from hoptrail.graph.vocabulary import ALIAS_RANK, ENDS_IN_CODE, relation_words, split_words
from hoptrail.ingest.build.groups import Blocks, Counts, Groups, Mask
from hoptrail.ingest.build.name_index import NameIndexWriter
from hoptrail.ingest.build.naming import NamespaceCounts, apply_iris, apply_labels
from hoptrail.ingest.build.ontology import Ontology, find_ontology
from hoptrail.ingest.build.roles import find_roles
from hoptrail.ingest.build.statistics import Statistics
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile
from hoptrail.store.adjacency import Indices
from hoptrail.store.layout import NAMES, VALUE_KINDS, literal_from_key, literal_key

# Characters outside ASCII may be digits and marks of another width.
_MAY_END_IN_YEAR = r"[0-9][/.-][0-9][0-9]?[/.-][0-9]{4}|[^\x00-\x7f]"


def build(facts: Facts, folder: Path, description: Description | None = None) -> Schema:
    """Sort, name and measure a graph, and write its arrays and name index into a folder."""
    with ExitStack() as files:
        return _Builder(facts, folder, description or Description(), files).build()


class _Builder:
    def __init__(
        self, facts: Facts, folder: Path, description: Description, files: ExitStack
    ) -> None:
        self._facts, self._folder, self._description = facts, folder, description
        self._files, self._scratch = files, facts.spill.folder
        self._terms, self._names = self._texts("term"), self._texts("name")
        self._sorted = facts.sort(self._terms)
        relations = self._sorted.relations
        counts = Counts(len(self._sorted.iris), len(self._terms), 2 * len(relations))
        self._blocks = blocks = Blocks(self._sorted.triples, counts, self._array, self._scratch)
        aliases = relation_aliases(facts.mapping)
        roles = find_roles(blocks.literal, relations, facts.labels, description, aliases)
        self._roles = roles
        types = _types(blocks, roles.types, roles.subclasses)
        ontology = Ontology.none(counts, types)
        if not description.kinds.keep_ontology:
            found = find_ontology(blocks, self._terms, relations, types, roles, self._scratch)
            ontology = found or ontology
        self._ontology = ontology
        self._classes = np.unique([*types, *ontology.unused, *ontology.equivalents])
        self._statistics, self._name_index = (
            Statistics(blocks, roles.types, self._scratch),
            NameIndexWriter(self._scratch),
        )
        self._kinds, self._values = self._array("value_kinds", "u1"), self._array("values", "f8")

    def build(self) -> Schema:
        facts, ontology, roles = self._facts, self._ontology, self._roles
        self._add_nodes()
        literals = chain.from_iterable(map(self._possible_dates, self._blocks.of_literals()))
        day_first = infer_day_first((literal.text for literal in literals), facts.day_first)
        for groups in self._blocks.of_literals():
            self._add_literals(groups, day_first)
        self._add_classes()
        self._name_index.write(self._folder / NAMES)
        kin_slots, kin_shares = self._statistics.cooccurring(roles.labels | ontology.relations)
        np.save(self._folder / "kin_slots.npy", kin_slots)
        np.save(self._folder / "kin_shares.npy", kin_shares)

        relations = self._sorted.relations
        words = {id: facts.words.get(id) or relation_words(id) for id in relations}
        measured = self._statistics.relations(words | self._relation_labels(), roles.labels)
        return Schema(
            relations={
                relation.id: replace(relation, hidden=True) if hidden else relation
                for relation, hidden in zip(measured, ontology.relations, strict=True)
            },
            type_relations=tuple(relations[r] for r in roles.types),
            subclass_relations=tuple(relations[r] for r in roles.subclasses),
            types=tuple(map(Node, self._terms.take(ontology.types))),
            day_first=day_first,
            iris=facts.iris,
            triples=int(self._blocks.triples.sum()),
            nodes=self._blocks.counts.nodes,
            unused_types=tuple(map(Node, self._terms.take(ontology.unused))),
            ontology_triples=ontology.triples,
            mapping=facts.mapping,
            # A query on the source would not give the names that a description's labels do.
            source=None if self._description.names.labels else facts.source,
        )

    def _add_nodes(self) -> None:
        types = set(self._ontology.types)
        for groups in self._blocks.of_nodes():
            names, aliases = self._labelled(groups)
            self._name_by_iris(groups.span, names)
            self._names.append(names)
            self._kinds.append(np.zeros(len(names), np.uint8))
            self._values.append(np.zeros(len(names)))
            named = np.fromiter(map(bool, names), np.bool_, len(names))
            self._statistics.add_nodes(groups, named)
            nodes = np.flatnonzero(named) + groups.span.start
            roles: list[Role] = ["type" if node in types else "name" for node in nodes.tolist()]
            self._index_names(list(filter(None, names)), nodes, roles)
            others = np.array([node for node, _ in aliases], np.int64) + groups.span.start
            self._index_names([text for _, text in aliases], others, ["alias"] * len(aliases))

    def _labelled(self, groups: Groups) -> tuple[list[str], list[tuple[int, str]]]:
        """Return a block's names by its format and labels ("" for none), and its aliases."""
        names = self._sorted.names.of(np.arange(groups.span.start, groups.span.stop))
        return names, apply_labels(names, self._labels(groups), self._description.names.language)

    def _labels(self, groups: Groups) -> Iterator[tuple[int, int, str]]:
        ranks = self._roles.ranks
        nodes, relations, targets = groups.forward(list(ranks))
        names = iter(self._sorted.names.of(targets[targets < groups.nodes]))
        columns = (column.tolist() for column in (nodes - groups.span.start, relations, targets))
        for node, relation, target, key in zip(*columns, self._terms.take(targets), strict=True):
            rank = ranks[relation]
            if target >= groups.nodes:
                yield node, rank, key
            elif (name := next(names)) and (rank < 0 or rank == ALIAS_RANK):
                # An edge list makes a node of every text, a name included.
                yield node, rank, literal_key(Literal(name))

    def _name_by_iris(self, span: range, names: list[str]) -> None:
        """Fill in the names that IRIs give. Most codes are ruled out in Arrow, which is faster."""
        coded = pc.match_substring_regex(self._terms.array(span.start, span.stop), ENDS_IN_CODE)
        nameless = ~np.fromiter(map(bool, names), np.bool_)
        worded = nameless & ~coded.to_numpy(zero_copy_only=False)
        apply_iris(names, *self._iris(span, worded), lambda: self._namespaces)

    def _iris(self, span: range, among: Mask | bool) -> tuple[list[str], list[int], set[int]]:
        """Return a block's ids, the positions of some of its IRIs, and those of its classes."""
        own = self._classes[slice(*self._classes.searchsorted([span.start, span.stop]))]
        places = np.flatnonzero(self._sorted.iris[span.start : span.stop] & among).tolist()
        ids = self._terms.read(span.start, span.stop) if places else []
        return ids, places, set((own - span.start).tolist())

    @cached_property
    def _namespaces(self) -> NamespaceCounts:
        counts = NamespaceCounts()
        for groups in self._blocks.of_nodes():
            counts.count(self._labelled(groups)[0], *self._iris(groups.span, True))
        return counts

    def _possible_dates(self, groups: Groups) -> list[Literal]:
        """Return a block's values, less most of those that are no date like 03/04/2020."""
        keys = self._terms.array(groups.span.start, groups.span.stop)
        dated = pc.match_substring_regex(keys, _MAY_END_IN_YEAR).to_numpy(zero_copy_only=False)
        return self._literals(groups, dated[groups.place])[1]

    def _literals(self, groups: Groups, among: Mask | bool = True) -> tuple[Indices, list[Literal]]:
        """Return a block's literals that are values, and not only labels, with their indices."""
        terms = np.unique(groups.term[~self._roles.labels[groups.slot // 2] & among])
        return terms, list(map(literal_from_key, self._terms.take(terms)))

    def _add_literals(self, groups: Groups, day_first: bool | None) -> None:
        size, (terms, literals) = len(groups.span), self._literals(groups)
        kinds, values, native = np.zeros(size, np.uint8), np.zeros(size), np.ones(size, np.bool_)
        long = np.zeros(size, np.bool_)
        for place, literal in zip((terms - groups.span.start).tolist(), literals, strict=True):
            value = parse_value(literal, day_first)
            native[place] = is_native(literal, value)
            if value is not None:
                kinds[place], values[place] = VALUE_KINDS[value[0]], value[1]
                if value[0] == "number" and long_digits(literal):
                    long[place] = True
        self._kinds.append(kinds)
        self._values.append(values)
        self._statistics.add_literals(groups, kinds, values, native, long)
        self._index_names([literal.text for literal in literals], terms, ["value"] * len(terms))

    def _add_classes(self) -> None:
        """Index the names of an ontology's classes that are not in use."""
        names, ontology = self._names, self._ontology
        same = dict.fromkeys((names[other], node) for other, node in ontology.equivalents.items())
        nodes = np.array([node for name, node in same if name], np.int64)
        texts = [name for name, _ in same if name]
        self._name_index.add(texts, nodes, self._blocks.degrees(nodes), ["alias"] * len(nodes))
        taken = {"", *map(spelling.plain, names.take([*ontology.types, *ontology.equivalents]))}
        unused = [node for node in ontology.unused if spelling.plain(names[node]) not in taken]
        self._name_index.add(
            names.take(unused), unused, [0] * len(unused), ["unused"] * len(unused)
        )

    def _index_names(self, texts: Sequence[str], terms: Indices, roles: Sequence[Role]) -> None:
        """Add entries to the name index, apart from those of terms that only an ontology holds."""
        shown = ~self._ontology.terms[terms]
        kept, degrees = shown.tolist(), self._blocks.degrees(terms[shown])
        self._name_index.add(
            list(compress(texts, kept)), terms[shown], degrees, compress(roles, kept)
        )

    def _relation_labels(self) -> dict[str, str]:
        """Return the words of the relations that are also nodes with a label."""
        words, node, nodes = {}, 0, self._blocks.counts.nodes
        for id in self._sorted.relations:
            # Both are sorted, and each probe reads the disk: search only where the ids have passed.
            if node < nodes and self._terms[node] < id:
                node = bisect_left(self._terms, id, node, nodes)
            if node < nodes and self._terms[node] == id and self._names[node] not in ("", id):
                words[id] = split_words(self._names[node]).lower()
        return words

    def _array(self, name: str, dtype: DTypeLike) -> SpillFile:
        return self._files.enter_context(SpillFile(self._folder / f"{name}.npy", dtype))

    def _texts(self, name: str) -> SpilledTexts:
        return SpilledTexts(self._array(f"{name}_text", "u1"), self._array(f"{name}_offsets", "i8"))


def _types(blocks: Blocks, typing: Sequence[int], subclassing: Sequence[int]) -> list[int]:
    """Return the nodes that are types, those with the most instances first."""
    typed, involved = np.zeros((2, blocks.counts.slots), np.bool_)
    typed[1::2][list(typing)] = involved[1::2][list(typing)] = True
    involved.reshape(-1, 2)[list(subclassing)] = True
    instances: dict[int, int] = {}
    for groups in blocks.of_nodes() if involved.any() else ():
        chosen = involved[groups.slot]
        sizes = groups.size[chosen] * typed[groups.slot[chosen]]
        for node, size in zip(groups.term[chosen].tolist(), sizes.tolist(), strict=True):
            instances[node] = instances.get(node, 0) + size
    return sorted(instances, key=lambda node: -instances[node])
