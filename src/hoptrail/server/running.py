"""Start the HTTP or MCP server. Options are checked before the model is loaded."""

from __future__ import annotations

import errno
import logging
import os
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import closing, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hoptrail.api.graphs import GraphLike
from hoptrail.api.inputs import Config, PathLike
from hoptrail.errors import HoptrailError, InputError
from hoptrail.questions.corrections import check_corrections
from hoptrail.server.jobs import Jobs
from hoptrail.server.pool import QUEUE, SECONDS, Pool, check_limits

_EXTRAS = {"serve": ("fastapi", "uvicorn", "prometheus_client"), "mcp": ("mcp",)}
_LOOPBACK = "127.0.0.1"
_BACKLOG = 2048

_log = logging.getLogger("hoptrail")


def serve(
    graph: GraphLike,
    model: PathLike | None = None,
    *,
    host: str = _LOOPBACK,
    port: int = 8000,
    corrections: PathLike | None = None,
    no_token: bool = False,
    allow_hosts: Iterable[str] = (),
    workers: int | None = None,
    seconds: float = SECONDS,
    queue: int = QUEUE,
    on_ready: Callable[[str], None] | None = None,
    search: str | None = None,
    config: Config | None = None,
    device: str = "cpu",
    apply_corrections: bool = False,
) -> None:
    """Serve the HTTP API and the page, until SIGTERM or Ctrl+C. It forks, so call it early.

    Args:
        graph: Whatever `open_graph` takes.
        model: A trained model's folder, or None for the base.
        host: An address other than loopback needs a token in `HOPTRAIL_TOKEN`, or `no_token`.
        port: 0 takes a free one.
        corrections: The question file to add corrections to. Without one, none are taken.
        no_token: Serve other machines although no token is set.
        allow_hosts: Names besides localhost under which the server is reached, such as a proxy's.
        workers: Processes that answer; by default, one for each core.
        seconds: The time limit for each question.
        queue: How many requests may wait for a worker. Any more get 503.
        on_ready: Called with the server's URL when it listens.
        search: As for `Engine`.
        config: As for `Engine`.
        device: As for `Engine`. With CUDA there is one worker.
        apply_corrections: Each correction in `corrections` holds for its question at once, for
            every client.

    Raises:
        InputError: An option, the graph or the model cannot be used.
        HoptrailError: The port is taken, or the extra `serve` is not installed.
    """
    require_extra("serve")
    from hoptrail.server import guard, http

    check_limits(workers, seconds, queue)
    family, address = _address(host, port)
    access = guard.choose_access(address[0], no_token, allow_hosts)
    _listen(family, address).close()
    path = None if corrections is None else Path(corrections).absolute()
    if path:
        check_corrections(path)
    elif apply_corrections:
        raise InputError("there are no corrections to apply.\nGive --corrections FILE too.")
    applied = path if apply_corrections else None
    jobs = Jobs(graph, model, search=search, config=config, device=device, corrections=applied)
    # The pool forks before the socket is opened, so that no worker holds the port.
    with (
        closing(Pool(jobs.work, workers, seconds, queue)) as pool,
        _listen(family, address) as listener,
    ):
        ip, port = listener.getsockname()[:2]
        url = f"http://{f'[{ip}]' if ':' in ip else ip}:{port}"

        def ready() -> None:
            _log.info("Serving at %s", url)
            if on_ready:
                on_ready(url)

        http.run(http.application(pool, jobs.summary, access, path), listener, seconds, ready)


def serve_mcp(
    graph: GraphLike,
    model: PathLike | None = None,
    *,
    workers: int | None = None,
    seconds: float = SECONDS,
    **engine: Any,
) -> None:
    """Serve MCP on standard input and output, until the input ends.

    Args:
        graph: Whatever `open_graph` takes.
        model: A trained model's folder, or None for the base.
        workers: Processes that answer; by default, one for each core.
        seconds: The time limit for each call of a tool.
        **engine: Keywords of `Engine`.

    Raises:
        InputError: An option, the graph or the model cannot be used.
        HoptrailError: The extra `mcp` is not installed.
    """
    require_extra("mcp")
    from hoptrail.server import mcp_tools

    check_limits(workers, seconds, QUEUE)
    with redirect_stdout(sys.stderr):
        jobs = Jobs(graph, model, **engine)
    with closing(Pool(jobs.work, workers, seconds, QUEUE)) as pool:
        mcp_tools.run(pool, jobs.summary)


def require_extra(extra: str) -> None:
    """Check that an extra's packages are installed.

    Args:
        extra: "serve" or "mcp".

    Raises:
        HoptrailError: Some are missing. It says how to install them.
    """
    if missing := [name for name in _EXTRAS[extra] if find_spec(name) is None]:
        raise HoptrailError(
            f"hoptrail {extra} needs packages that are not installed: {', '.join(missing)}.\n"
            f"Install the extra, with pip install '.[{extra}]' in hoptrail's folder."
        )


def check_port(port: int) -> None:
    """Check that a server could listen on loopback, before long work that ends in serving.

    Args:
        port: 0 stands for any free one.

    Raises:
        HoptrailError: The port is taken, or is out of range.
    """
    _listen(*_address(_LOOPBACK, port)).close()


def _address(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    if not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}.\nGive one from 1 to 65535, or 0 for any.")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(
            f"the host {host!r} is not known.\nGive an address of this machine, such as 127.0.0.1."
        ) from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _listen(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        remedy = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        cause = os.strerror(error.errno or 0).lower()
        raise HoptrailError(
            f"cannot listen on {address[0]}, port {address[1]}: {cause}.\nGive another {remedy}."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
