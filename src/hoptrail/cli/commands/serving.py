"""The commands that serve. docs/serving.md describes them."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Option

import hoptrail
from hoptrail.cli import options

Port = Annotated[int, Option(metavar="P", help="The port to listen on; 0 takes a free one.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Processes that answer; by default, one for each core.")
]
Seconds = Annotated[float, Option(metavar="N", help="The time limit for each question.")]


def serve(
    graph: options.Graph,
    model: options.Model = None,
    host: Annotated[
        str, Option(metavar="H", help="The address. Any but loopback needs HOPTRAIL_TOKEN.")
    ] = "127.0.0.1",
    port: Port = 8000,
    corrections: Annotated[
        Path | None, Option(metavar="FILE", help="Take corrections, into this question file.")
    ] = None,
    apply_corrections: options.ApplyCorrections = False,
    no_token: Annotated[
        bool, Option("--no-token", help="Serve other machines although no token is set.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A proxy's name; may be repeated.")
    ] = None,
    workers: Workers = None,
    seconds: Seconds = 30.0,
    queue: Annotated[int, Option(metavar="N", help="Requests that may wait.")] = 64,
    search: options.Strategy = None,
    description: options.Description = None,
    config: options.Config = None,
    device: options.Device = "cpu",
) -> None:
    """Serve an HTTP API, and a page that shows each answer's trail."""
    from hoptrail.cli.prompt import check_outside
    from hoptrail.server import running

    running.require_extra("serve")
    if corrections:
        check_outside(graph, corrections)
    running.serve(
        hoptrail.open_graph(graph, description),
        model,
        host=host,
        port=port,
        corrections=corrections,
        apply_corrections=apply_corrections,
        no_token=no_token,
        allow_hosts=allow_host or (),
        workers=workers,
        seconds=seconds,
        queue=queue,
        search=search,
        config=config,
        device=device,
    )


def mcp(
    graph: options.Graph,
    model: options.Model = None,
    workers: Workers = None,
    seconds: Seconds = 30.0,
    search: options.Strategy = None,
    description: options.Description = None,
    config: options.Config = None,
    device: options.Device = "cpu",
) -> None:
    """Give an agent tools for the graph: MCP on standard input and output."""
    from hoptrail.server import running

    running.require_extra("mcp")
    running.serve_mcp(
        hoptrail.open_graph(graph, description),
        model,
        workers=workers,
        seconds=seconds,
        search=search,
        config=config,
        device=device,
    )


def open_page(url: str) -> None:
    """Show a page in the user's browser, if there is a desktop to show it on."""
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
