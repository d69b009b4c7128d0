"""The flags that say how files are read. Every command that reads a graph or questions has them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hoptrail.storage import is_stored


def _flags(
    skip_broken: Annotated[
        bool, Option("--skip-broken", help="Skip, count and show broken lines.")
    ] = False,
    dates: Annotated[
        str | None, Option(metavar="day-first|month-first", help="How to read 03/04/2020.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar="point|comma", help="The decimal mark.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The files' text encoding, such as cp1251.")
    ] = None,
) -> None:
    """Declare the flags. Only the signature is used."""


_FLAGS = inspect.signature(_flags, eval_str=True).parameters


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with the flags added, if it reads graph files or question files."""
    signature = inspect.signature(command, eval_str=True)
    if not {"description", "questions"} & signature.parameters.keys():
        return command

    @functools.wraps(command)
    def flagged(**arguments: Any) -> None:
        if read := {name: value for name in _FLAGS if (value := arguments.pop(name))}:
            _apply(read, arguments)
        command(**arguments)

    parameters = [*signature.parameters.values(), *_FLAGS.values()]
    flagged.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flagged


def _apply(read: dict[str, Any], arguments: dict[str, Any]) -> None:
    from hoptrail.api.graphs import with_read_options
    from hoptrail.questions.files import QuestionFile

    for name in ("questions", "dev"):
        if paths := arguments.get(name):
            listed = paths if isinstance(paths, list) else [paths]
            arguments[name] = [QuestionFile(path, **read) for path in listed]
    # An imported graph and an endpoint have no files left to read.
    graph = Path(arguments["graph"]) if "graph" in arguments else None
    if "sources" in arguments or (graph and graph.exists() and not is_stored(graph)):
        arguments["description"] = with_read_options(arguments["description"], read)
