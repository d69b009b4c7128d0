"""Keep a URL's password out of errors that repeat an argument, as when it is in the wrong place."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.sources.databases.urls import hide_passwords, parse_source


class PasswordHidingGroup(TyperGroup):
    """The group of commands. Its usage errors and ours show URLs without their passwords."""

    _urls: Sequence[str] = ()

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Note the arguments that are URLs, also as the value in `--option=URL`."""
        values = (arg.partition("=")[2] if arg.startswith("--") else arg for arg in args)
        self._urls = [value for value in values if "://" in value]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Run the command that the arguments name."""
        try:
            return super().invoke(ctx)
        except HoptrailError as error:
            error.args = (self._hidden(str(error)),)
            raise
        except Exception as error:
            # Typer's usage errors, whose class it does not export.
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = self._hidden(message)
            raise

    def _hidden(self, message: str) -> str:
        for url in self._urls:
            try:
                shown = str(parse_source(url))
            except InputError:
                shown = hide_passwords(url) if url.startswith("http") else "the URL"
            if "@" in url or hide_passwords(url) != url:
                # As typed, as a path with one slash, and in Python's quotes.
                for spelling in (url, str(Path(url)), repr(url)[1:-1]):
                    message = message.replace(spelling, shown)
        return message
