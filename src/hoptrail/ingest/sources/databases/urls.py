"""Parse database URLs, and keep their passwords out of whatever is shown or stored."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from hoptrail.errors import InputError

_SECRET_NAME = r"[\w.-]*(?:pass(?!file)|pwd|secret|token|credential|(?:api|private)_?key)[\w.-]*"
_SCHEME = re.compile(r"(?:jdbc:)?([a-z][\w+.-]+):/", re.IGNORECASE)
_NOT_DATABASES = re.compile(r"https?|s?ftp|s3|gs|file|(bolt|neo4j)(\+\w+)?", re.IGNORECASE)
_FILE_URL = re.compile(r"(?:sqlite3?|duckdb)(?:\+\w+)?://(?:[^/]*@)?/?(?:file:)?([^?]*)", re.I)
# The user's part is the shortest that leaves a well-formed rest, so a password may hold @, / or ?.
_SERVER_URL = re.compile(
    r"""(?:jdbc:)?(?P<scheme>[a-z][\w+.-]+)://
    (?:(?P<user>[^:/?]*?)(?::(?P<password>.*?))?@)??
    (?P<host>\[[\w:.%]+\]|[\w.%-]*)(?::(?P<port>\d{1,5}))?
    (?:/(?P<database>[^@?;&=:]*))?
    (?:\?(?P<query>[\w.-]+=.*)?)?""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_NEXT_PARAMETER = re.compile(r"&(?=[\w.-]+=)")
# An @ in any other parameter may be the end of a password that holds a question mark.
_STRAY_AT = re.compile(rf"(?:(?!(?:{_SECRET_NAME}|user\w*|odbc_connect)=)[^@])*@", re.IGNORECASE)
_USER_PASSWORD = re.compile(r"(?<=[\w/]):(?![/\\])\S*@")
# As in ODBC's and libpq's connection strings.
_SETTING_PASSWORD = re.compile(
    rf"(?<![\w.-])({_SECRET_NAME}\s*=\s*)(\{{.*?\}}(?!\}})|'.*?'|[^;\s]*)", re.IGNORECASE
)
_FORM = (
    "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or likewise with mysql://, "
    "in single quotes. An @ in the password may be written %40."
)


@dataclass(frozen=True, repr=False)
class DatabaseUrl:
    """The address of a database on a server. Neither `str` nor `repr` shows a password.

    Attributes:
        scheme: In lower case, with the driver if one was named: "postgresql+psycopg".
        user: Decoded, like all the other parts.
        password: From before the host. One in the query string stays in `query`.
        host: Empty for the driver's default.
        port: None for the driver's default.
        database: Empty for the user's default.
        query: The driver's options.
    """

    scheme: str
    user: str = ""
    password: str = ""
    host: str = ""
    port: int | None = None
    database: str = ""
    query: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Return the URL without its secrets. It parses again, to the same text."""
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe="")
        port = "" if self.port is None else f":{self.port}"
        query = "&".join(
            f"{name}={quote(hide_passwords(value), safe='/*')}"
            for name, value in self.query.items()
            if not re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)
        )
        return (
            f"{self.scheme}://{user}{host}{port}/{quote(self.database)}{'?' * bool(query)}{query}"
        )

    def short_name(self) -> str:
        """Return a name for files that are about this database, such as "shop"."""
        return re.sub(r"[^\w-]+", "-", self.database or self.host).strip("-") or "database"

    def hide_secrets(self, message: str) -> str:
        """Return a driver's message without any secret of this URL.

        Args:
            message: It may quote a setting. A secret that the URL shows anyway, such as one that
                equals the user's name, is left, since hiding it there would give it away.
        """
        secrets = [
            value
            for name, value in self.query.items()
            if re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)
        ]
        for secret in (self.password, *secrets):
            if secret not in f"{self} password":
                message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
        return hide_passwords(message)


def parse_source(source: str | os.PathLike[str]) -> Path | DatabaseUrl:
    """Return the file, folder or database server that a user's text stands for.

    Args:
        source: A path, a `sqlite:///` or `duckdb:///` URL of a file, or a server's URL.

    Raises:
        InputError: It is empty, a malformed URL, or the URL of something else. The message never
            repeats a malformed URL, in which the password could be anywhere.
    """
    text = os.fspath(source)
    if not text.strip():
        raise InputError("The graph's path is empty.\nGive a graph file, or a folder of them.")
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (`Path`'s raises for an unknown user)
    if os.path.lexists(path):
        return path
    scheme = _SCHEME.match(text.strip())
    if scheme and _NOT_DATABASES.fullmatch(scheme[1]):
        raise InputError(
            f"{hide_passwords(text)} is a URL, and hoptrail downloads no files.\n"
            "Download or export the graph, and give the file. "
            "A SPARQL endpoint needs no import: give its http(s) URL as GRAPH."
        )
    if file := _FILE_URL.match(text.strip()):
        if file[1] in ("", ":memory:"):
            raise InputError(
                "The URL names no file.\nWrite it as sqlite:///PATH, or give the path."
            )
        return Path(file[1] if os.path.lexists(file[1]) else unquote(file[1])).expanduser()
    server = _SERVER_URL.fullmatch(text.strip())
    if server and not _STRAY_AT.match(server["query"] or ""):
        return _server_url(server)
    if scheme or hide_passwords(text) != text:
        raise InputError(
            f"The graph is neither a file nor a well-formed database URL. It is not repeated here, "
            f"as it may hold a password.\n{_FORM}"
        )
    return path


def hide_passwords(text: str) -> str:
    """Return a text with stars for the password of each URL or connection string in it.

    Args:
        text: A message, which may quote what the user typed.
    """
    return _SETTING_PASSWORD.sub(r"\1***", _USER_PASSWORD.sub(":***@", text))


def _server_url(parts: re.Match[str]) -> DatabaseUrl:
    pairs = (pair.partition("=") for pair in _NEXT_PARAMETER.split(parts["query"] or "") if pair)
    return DatabaseUrl(
        scheme=parts["scheme"].lower(),
        user=unquote(parts["user"] or ""),
        password=unquote(parts["password"] or ""),
        host=unquote(parts["host"].strip("[]")),
        port=int(parts["port"]) if parts["port"] else None,
        database=unquote(parts["database"] or ""),
        query={name: unquote(value) for name, _, value in pairs},
    )
