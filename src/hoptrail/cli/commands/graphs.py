"""The commands that need only a graph. Each imports its verb when it runs, for a quick start."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hoptrail.cli.options import AsJson, Description, Graph
from hoptrail.cli.output import answers
from hoptrail.cli.output import graphs as summaries
from hoptrail.cli.terminal import print_result, printable
from hoptrail.errors import InputError


def import_(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Graph files or folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    description: Description = None,
) -> None:
    """Read graph files into a folder that opens at once, and that keeps their description."""
    from hoptrail.api import graphs

    summary = graphs.info(graphs.import_graph(sources, out, description))
    print_result([f"Imported {answers.counts(summary)} into {printable(out)}."])
    if summary["warnings"]:
        print_result([f"See the warnings of: hoptrail info {printable(out)}"])


def info(
    graph: Graph,
    description: Description = None,
    describe: Annotated[
        bool, Option("--describe", help="Print a description file to save and edit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a graph's kinds of node and its relations, and what would make it hard to ask about."""
    from hoptrail.api import graphs

    if describe and as_json:
        raise InputError("--describe prints TOML.\nLeave out --json.")
    if describe:
        print_result([graphs.describe(graph, description).rstrip()])
        return
    summary = graphs.info(graph, description)
    print_result([json.dumps(summary)] if as_json else summaries.graph_lines(summary))


def search(
    graph: Graph,
    text: Annotated[list[str], Argument(metavar="TEXT", help="A name, or a whole question.")],
    description: Description = None,
    as_json: AsJson = False,
) -> None:
    """Show which of a graph's nodes, types and values some words link to."""
    from hoptrail.api import graphs

    words = " ".join(text)
    links = graphs.link(graph, words, description)
    print_result([json.dumps(links)] if as_json else summaries.link_lines(words, links))


def export(
    graph: Graph,
    out: Annotated[Path, Option(metavar="FILE.nt", help="The file to write.")],
    description: Description = None,
) -> None:
    """Write the RDF on which every answer's SPARQL runs."""
    from hoptrail.api import graphs

    graphs.export_graph(graph, out, description)
    print_result([f"Wrote {printable(out)}."])


def cache(
    graph: Annotated[
        str | None,
        Argument(metavar="[GRAPH]", help="Only this source, as the list names it."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Delete what is shown.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or clear what is kept of opened graphs, of compiled models and of teachers' replies."""
    from hoptrail.api import graphs
    from hoptrail.ingest.importing import cache_folder

    entries, folder = graphs.cache(graph, clear=clear), cache_folder().parent
    print_result(
        [json.dumps(entries)] if as_json else summaries.cache_lines(folder, entries, clear)
    )


COMMANDS: dict[str, Callable[..., None]] = {
    "import": import_,
    "info": info,
    "search": search,
    "export": export,
    "cache": cache,
}
