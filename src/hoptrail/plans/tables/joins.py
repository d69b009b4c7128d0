"""Joins of positions: along a path, and from groups to their members."""

from __future__ import annotations

import numpy as np

from hoptrail.errors import InputError
from hoptrail.graph.positions import Pairs, Positions, Values
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path
from hoptrail.plans.tables.expressions import DateUnit, GroupKey

MAX_ADDED_PAIRS = 50_000_000  # by which a join may outgrow its inputs: about 2 GB while it runs


def join(keys: Positions, ascending: Positions) -> tuple[Positions, Positions]:
    """Return the places, in each of two arrays, of every pair of equal items.

    Args:
        keys: [n], in any order. The pairs come in this order.
        ascending: [m], sorted.

    Raises:
        InputError: There would be more than n + m + `MAX_ADDED_PAIRS`. None has been made.
    """
    counts = np.bincount(ascending, minlength=int(keys.max(initial=-1)) + 1)
    sizes, starts = counts[keys], (counts.cumsum() - counts)[keys]
    if (pairs := int(sizes.sum())) > len(keys) + len(ascending) + MAX_ADDED_PAIRS:
        raise InputError(
            f"a side path of the plan joins {pairs:,} pairs, which is too many to hold.\n"
            "Narrow the set first, or use a shorter path."
        )
    return np.arange(len(keys)).repeat(sizes), spans(starts, sizes)


def spans(starts: Positions, sizes: Positions) -> Positions:
    """Return `range(start, start + size)` for each pair, concatenated."""
    return np.asarray((starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum()))


def distinct_pairs(first: Positions, second: Positions) -> tuple[Positions, Positions]:
    """Return the distinct pairs of two arrays of positions, sorted by the first."""
    width = int(second.max(initial=0)) + 1
    keys = np.sort(first.astype(np.int64) * width + second)
    return np.divmod(keys[np.diff(keys, prepend=-1) != 0], width)


def path_items(graph: Graph, members: Handle, path: Path) -> Pairs:
    """Return a pair of a member and an end for each last subject by which a path joins them.

    Args:
        graph: The graph that the members belong to.
        members: A listed set.
        path: With none, each member is paired with itself.
    """
    if not path:
        return Pairs(np.arange(members.size), np.arange(members.size), members)
    sources, targets, ends = graph.pairs(members, path[0])
    for number, hop in enumerate(path[1:]):
        if number:
            sources, targets = distinct_pairs(sources, targets)
        subjects, reached, ends = graph.pairs(ends, hop)
        earlier, later = join(targets, subjects)
        sources, targets = sources[earlier], reached[later]
    return Pairs(sources, targets, ends)


def date_parts(seconds: Values, unit: DateUnit) -> Values:
    """Return a part of each date as `DatePart` defines it, [dates]. NaN stays NaN."""
    known = ~np.isnan(seconds)
    whole = np.floor(np.where(known, seconds, 0)).astype(np.int64).astype("datetime64[s]")
    years, months = np.divmod(whole.astype("datetime64[M]").astype(np.int64) + 1970 * 12, 12)
    parts = {"year": years, "month": months + 1, "year and month": years * 100 + months + 1}
    return np.where(known, parts[unit], np.nan)


def group_pairs(graph: Graph, members: Handle, key: GroupKey) -> Pairs:
    """Return each distinct pair of a member and a group that it is in.

    Args:
        graph: The graph that the members belong to.
        members: A listed set. One with no key is in no group, and one with several is in each.
        key: Where it has a unit, the earliest date of each year or month stands for its group.
    """
    sources, targets, ends = path_items(graph, members, key.path)
    if key.unit:
        seconds = graph.values(ends, "date")
        parts = date_parts(seconds, key.unit)
        by_date = np.argsort(seconds, kind="stable")[: np.count_nonzero(~np.isnan(seconds))]
        units, firsts = np.unique(parts[by_date], return_index=True)
        chosen = np.sort(by_date[firsts])
        dated = ~np.isnan(parts[targets])
        earliest = by_date[firsts][units.searchsorted(parts[targets[dated]])]
        sources, targets = sources[dated], chosen.searchsorted(earliest)
        ends = graph.subset(ends, chosen)
    if key.unit or len(key.path) > 1:
        sources, targets = distinct_pairs(sources, targets)
    return Pairs(sources, targets, ends)
