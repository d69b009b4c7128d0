"""Find the relations that give names, types and subclasses: the usual, and a description's."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.description.tables import Description, find_ids
from hoptrail.graph import vocabulary
from hoptrail.ingest.build.groups import Floats, Mask

logger = logging.getLogger("hoptrail")


class Roles(NamedTuple):
    """The relations with a special meaning, by their numbers.

    Attributes:
        labels: [relations], those that do nothing but give names. One that a description chooses,
            such as an address, can still be asked about.
        ranks: Of all that give names; the lowest wins. Those of a description rank below 0.
        types: Those from a node to its type.
        subclasses: Those from a type to a broader one.
    """

    labels: Mask
    ranks: dict[int, int]
    types: list[int]
    subclasses: list[int]


def find_roles(
    literal_share: Floats,
    relations: Sequence[str],
    usual: Mapping[str, int],
    description: Description,
    aliases: Mapping[str, Sequence[str]],
) -> Roles:
    """Return the relations that give names, types and subclasses.

    Args:
        literal_share: [relations], the share of each one's triples that end at a literal.
        relations: Their ids, in the order of their numbers.
        usual: The ranks of the label relations that readers found, by id.
        description: Its `[names]` and `[kinds]` add to the usual ones. A bad entry is warned of.
        aliases: The relations that each bare heading in those stands for.
    """
    numbers = {id: number for number, id in enumerate(relations)}
    links = np.flatnonzero(literal_share < 0.5).tolist()

    def named(keys: Sequence[str]) -> list[int]:
        return [numbers[id] for key in keys for id in find_ids(key, numbers, "relation", aliases)]

    def named_links(keys: Sequence[str]) -> set[int]:
        chosen = set(named(keys))
        for relation in sorted(chosen.difference(links)):
            logger.warning(
                "%s leads to values, and a type must be a node. Take it out of [kinds]; "
                "for a table's column, set `type` under [read].",
                relations[relation],
            )
        return chosen.intersection(links)

    labels = np.array([id in usual for id in relations]) & (literal_share > 0.5)
    ranks = {r: usual[relations[r]] for r in np.flatnonzero(labels).tolist()}
    ranks |= dict.fromkeys(named(description.names.aliases), vocabulary.ALIAS_RANK)
    ranks |= {r: -place for place, r in enumerate(reversed(named(description.names.labels)), 1)}
    types = {r for r in links if vocabulary.gives_type(relations[r])}
    subclasses = {r for r in links if vocabulary.gives_superclass(relations[r])}
    return Roles(
        labels,
        ranks,
        sorted(types | named_links(description.kinds.types)),
        sorted(subclasses | named_links(description.kinds.subclasses)),
    )
