"""One reader for each file format. All add to the same `Facts`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from hoptrail.graph.facts import Facts


def read_files(paths: Sequence[Path]) -> Facts:
    """The triples of some graph files, read with no options."""
    from hoptrail.graph.sources import read_graph

    return read_graph(paths).facts
