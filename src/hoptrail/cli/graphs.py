"""The commands that need only a graph."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hoptrail
from hoptrail.cli import display
from hoptrail.cli.options import (
    AsJson,
    Graph,
)
from hoptrail.cli.terminal import printable, say


def import_(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Graph files or folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
) -> None:
    """Read graph files into a folder that opens at once."""
    summary = hoptrail.info(hoptrail.import_graph(sources, out))
    say([f"Imported {display.counts(summary)} into {printable(out)}."])


def info(graph: Graph, as_json: AsJson = False) -> None:
    """Show a graph's size, types and relations."""
    summary = hoptrail.info(graph)
    say([json.dumps(summary)] if as_json else display.graph_lines(summary))


def export(
    graph: Graph, out: Annotated[Path, Option(metavar="FILE.nt", help="The file to write.")]
) -> None:
    """Write the RDF on which every answer's SPARQL runs."""
    hoptrail.export_graph(graph, out)
    say([f"Wrote {printable(out)}."])


COMMANDS = {"import": import_, "info": info, "export": export}
