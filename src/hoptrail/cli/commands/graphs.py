"""The commands that need only a graph. docs/reference.md describes them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hoptrail
from hoptrail.cli import options
from hoptrail.cli.output import graphs as summaries
from hoptrail.cli.terminal import print_result, printable
from hoptrail.description import shape_words
from hoptrail.errors import InputError
from hoptrail.storage import cache_folder


def import_(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Graph files, folders, or database URLs.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    description: options.Description = None,
) -> None:
    """Read graph files into a folder that opens at once, and that keeps their description."""
    from hoptrail.description.summary import counts_and_warnings

    summary = counts_and_warnings(hoptrail.import_graph(sources, out, description))
    print_result([f"Imported {shape_words.counts(summary)} into {printable(out)}."])
    if summary["warnings"]:
        print_result([f"See the warnings of: hoptrail info {printable(out)}"])


def info(
    graph: options.Graph,
    description: options.Description = None,
    describe: Annotated[
        bool, Option("--describe", help="Print a description file to save and edit.")
    ] = False,
    as_json: options.AsJson = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with a diagram of it.")
    ] = None,
) -> None:
    """Show a graph's types and how they are linked, and what would make it hard to ask about."""
    if describe and as_json:
        raise InputError("--describe prints TOML.\nLeave out --json.")
    if describe and report:
        raise InputError("--describe prints TOML, and draws nothing.\nGive --report on its own.")
    if describe:
        print_result([hoptrail.describe(graph, description).rstrip()])
        return
    summary = hoptrail.info(graph, description, report=report)
    print_result([json.dumps(summary)] if as_json else summaries.graph_lines(summary))


def search(
    graph: options.Graph,
    text: Annotated[list[str], Argument(metavar="TEXT", help="A name, or a whole question.")],
    description: options.Description = None,
    as_json: options.AsJson = False,
) -> None:
    """Show which of a graph's nodes, types and values some words link to."""
    words = " ".join(text)
    links = hoptrail.link(graph, words, description)
    print_result([json.dumps(links)] if as_json else summaries.link_lines(words, links))


def export(
    graph: options.Graph,
    out: Annotated[Path, Option(metavar="FILE.nt", help="The file to write.")],
    description: options.Description = None,
) -> None:
    """Write the RDF on which every answer's SPARQL runs."""
    hoptrail.export_graph(graph, out, description)
    print_result([f"Wrote {printable(out)}."])


def cache(
    graph: Annotated[
        str | None,
        Argument(metavar="[GRAPH]", help="Only this source, as the list names it."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Delete what is shown.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Show or clear what is kept of opened graphs, of compiled models and of teachers' replies."""
    entries, folder = hoptrail.cache(graph, clear=clear), cache_folder().parent
    print_result(
        [json.dumps(entries)] if as_json else summaries.cache_lines(folder, entries, clear)
    )
