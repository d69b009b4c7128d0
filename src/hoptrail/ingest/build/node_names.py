"""Name an imported graph's nodes by the rules of `naming`, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from hoptrail.graph.terms import Literal
from hoptrail.graph.vocabulary import ALIAS_RANK, ENDS_IN_CODE
from hoptrail.ingest.build.groups import Blocks, Groups, Mask
from hoptrail.ingest.build.naming import NamespaceCounts, apply_iris, apply_labels
from hoptrail.ingest.facts import SortedFacts
from hoptrail.ingest.spill.files import SpilledTexts
from hoptrail.store.adjacency import Indices
from hoptrail.store.layout import literal_key


class NamedBlock(NamedTuple):
    """A block of nodes, which `names` and `aliases` count from its first. "" is no name."""

    groups: Groups
    names: list[str]
    aliases: list[tuple[int, str]]


def name_nodes(
    facts: SortedFacts,
    blocks: Blocks,
    terms: SpilledTexts,
    ranks: Mapping[int, int],
    classes: Indices,
    language: str,
) -> Iterator[NamedBlock]:
    """Yield each block's names. `ranks` are the label relations', and `classes` are ascending."""

    def labelled() -> Iterator[NamedBlock]:
        for groups in blocks.of_nodes():
            names, span = [""] * len(groups.span), groups.span
            first, end = facts.named.searchsorted([span.start, span.stop])
            places = (facts.named[first:end] - span.start).tolist()
            for place, name in zip(places, facts.names[first:end], strict=True):
                names[place] = name
            labels = _labels(groups, facts, terms, ranks)
            yield NamedBlock(groups, names, apply_labels(names, labels, language))

    def iris(span: range, among: Mask) -> tuple[list[str], list[int], set[int]]:
        own = classes[slice(*classes.searchsorted([span.start, span.stop]))] - span.start
        places = np.flatnonzero(facts.iris[span.start : span.stop] & among).tolist()
        return terms.read(span.start, span.stop) if places else [], places, set(own.tolist())

    @cache
    def namespaces() -> NamespaceCounts:
        counted = NamespaceCounts()
        for groups, names, _ in labelled():
            counted.count(names, *iris(groups.span, np.ones(len(names), np.bool_)))
        return counted

    for block in labelled():
        span = block.groups.span
        coded = pc.match_substring_regex(terms.array(span.start, span.stop), ENDS_IN_CODE)
        nameless = ~np.fromiter(map(bool, block.names), np.bool_)
        worded = nameless & ~coded.to_numpy(zero_copy_only=False)
        apply_iris(block.names, *iris(span, worded), namespaces)
        yield block


def _labels(
    groups: Groups, facts: SortedFacts, terms: SpilledTexts, ranks: Mapping[int, int]
) -> Iterator[tuple[int, int, str]]:
    nodes, relations, targets = groups.forward(list(ranks))
    columns = (column.tolist() for column in (nodes - groups.span.start, relations, targets))
    for node, relation, target, key in zip(*columns, terms.take(targets), strict=True):
        rank = ranks[relation]
        if target >= groups.nodes:
            yield node, rank, key
        elif rank < 0 or rank == ALIAS_RANK:
            # An edge list makes a node of every text, a name included.
            place = int(facts.named.searchsorted(np.int32(target)))
            if place < len(facts.named) and facts.named[place] == target:
                yield node, rank, literal_key(Literal(facts.names[place]))
