"""The flags that say how files and databases are read, for every command that reads either."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import hoptrail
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
    schema: Annotated[
        str | None, Option(metavar="NAME", help="The schema of a database whose tables are read.")
    ] = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Read GRAPH again, in place of its cached copy.")
    ] = False,
) -> None:
    """Declare the flags. Only the signature is used."""


_FLAGS = inspect.signature(_flags, eval_str=True).parameters
# The flags that only a command with one of these parameters has.
_NEEDS = {"schema": "description", "refresh": "graph"}

_given: ContextVar[Sequence[str]] = ContextVar("given", default=())


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with the flags added, if it reads graph files or question files."""
    signature = inspect.signature(command, eval_str=True)
    if not {"description", "questions"} & signature.parameters.keys():
        return command
    flags = [name for name in _FLAGS if name not in _NEEDS or _NEEDS[name] in signature.parameters]

    @functools.wraps(command)
    def flagged(**arguments: Any) -> None:
        read = {name: value for name in flags if (value := arguments.pop(name))}
        refresh = read.pop("refresh", False)
        _given.set(())
        if read:
            _apply(read, arguments)
        if refresh:
            hoptrail.open_graph(arguments["graph"], arguments["description"], refresh=True)
        command(**arguments)

    parameters = [*signature.parameters.values(), *(_FLAGS[name] for name in flags)]
    flagged.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flagged


def given_flags() -> list[str]:
    """Return the arguments that made the running command's description, if flags had a part."""
    return list(_given.get())


def _arguments(read: dict[str, Any], description: Path | None) -> list[str]:
    words = ["--description", str(description)] if description else []
    for name, value in read.items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return words


def _apply(read: dict[str, Any], arguments: dict[str, Any]) -> None:
    from hoptrail.api.graphs import is_endpoint, with_read_options
    from hoptrail.ingest.sources.databases.urls import parse_source
    from hoptrail.questions.files import QuestionFile

    of_files = {name: value for name, value in read.items() if name != "schema"}
    for name in ("questions", "dev"):
        if paths := arguments.get(name):
            listed = paths if isinstance(paths, list) else [paths]
            arguments[name] = [QuestionFile(path, **of_files) for path in listed]
    if "description" not in arguments or is_endpoint(arguments.get("graph")):
        return
    source = parse_source(arguments["graph"]) if "graph" in arguments else None
    if isinstance(source, Path) and is_stored(source):
        # It has no files left to read. Another schema than its own is refused when it is opened.
        read = {name: value for name, value in read.items() if name not in of_files}
    if read:
        _given.set(_arguments(read, arguments["description"]))
        arguments["description"] = with_read_options(arguments["description"], read)
