"""Send one query to an endpoint, and get a complete reply or an error."""

from __future__ import annotations

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import httpx

from hoptrail import transport
from hoptrail.description.endpoint_options import EndpointOptions
from hoptrail.endpoint.client.keys import Row, UnreadableError, read_csv, read_json
from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.files.formats import GRAPH_SUFFIXES, format_suffix

USER, PASSWORD, TOKEN = (f"HOPTRAIL_ENDPOINT_{part}" for part in ("USER", "PASSWORD", "TOKEN"))

# Behind a proxy that hides its name, Virtuoso is known by its reply to a first query for this
# number. Older QLever rounds it alike, but only Virtuoso does so under these two fields.
TEST_DOUBLE = "1234567.5e0"
_VIRTUOSO_JSON = re.compile(rb'(?s)"distinct":\s*false,\s*"ordered":\s*true.*"1\.23457e\+06"')

_JSON, _CSV = "application/sparql-results+json", "text/csv"
_GRAPH = "default-graph-uri"
_CREDENTIALS = f"Set {USER} and {PASSWORD}, or {TOKEN}."
_FINDING_IT = "Give the URL that takes SPARQL queries, which often ends in /sparql or /query."
_MORE_TIME = "raise `seconds` or `survey_seconds` under [endpoint] in a description file"


class EndpointError(HoptrailError):
    """The server failed. No question is to blame, so this ends a run rather than scoring zero."""


class Connection:
    """An endpoint's query URL, with its graph and credentials. It survives a fork.

    Attributes:
        name: The URL and graph, without anything that may be a secret.
        identity: A digest of the whole URL and the graph.
        client: Its `seconds` is the time limit of each query.
        page_size: The most rows to ask for at once. It falls to the row limit, once that is known.
        queries: How many this process has sent.
        virtuoso: The server is Virtuoso. Known once a `Pager` has been made.
    """

    def __init__(self, url: str, options: EndpointOptions) -> None:
        try:
            given = httpx.URL(url)
        except httpx.InvalidURL:
            raise InputError("the endpoint's URL cannot be used.\nCheck its spelling.") from None
        if given.userinfo:
            raise InputError(
                f"the URL of {transport.redacted_url(url)} holds credentials, which others could "
                f"read.\nTake them out. {_CREDENTIALS}"
            )
        if "query" in given.params:  # copied from a browser, after a query on the server's own page
            given = given.copy_remove_param("query").copy_remove_param("format")
        named = [options.graph] if options.graph else given.params.get_list(_GRAPH)
        self.graphs = [graph.removeprefix("<").removesuffix(">") for graph in named if graph]
        self.name = transport.redacted_url(url)
        if self.graphs:
            self.name += "?" + "&".join(f"{_GRAPH}={graph}" for graph in self.graphs)
        self.queries, self.virtuoso, self._answered = 0, False, False
        self.page_size, self._own_limit = options.page_size, given.params.get("timeout")
        address = str(given.copy_remove_param(_GRAPH))
        self.identity = hashlib.sha256(ascii((address, self.graphs)).encode()).hexdigest()
        headers, self._secrets = _credentials()
        if options.contact:
            headers["User-Agent"] = f"{transport.USER_AGENT} ({options.contact})"
        self.client = transport.Client(address, headers, options.seconds, options.retries)
        self._is_file = format_suffix(PurePosixPath(given.path)) in GRAPH_SUFFIXES

    def send(self, query: str, columns: Sequence[str]) -> list[Row]:
        """Run a SELECT query and return its rows, which the server's row limit may have cut."""
        # Virtuoso writes CSV many times as fast as JSON.
        for wanted in (_CSV if self.virtuoso else _JSON, _JSON):
            reply = self._post(query, wanted)
            framed = "Content-Length" in reply.headers or "Transfer-Encoding" in reply.headers
            if wanted == _CSV and not framed:
                continue  # nothing would show that it broke off at the end of a line
            try:
                rows = (read_csv if wanted == _CSV else read_json)(reply.content, columns)
            except UnreadableError:
                continue
            self._answered = True
            self._note_row_limit(reply, len(rows))
            return rows
        if not self._answered and "sparql" not in reply.headers.get("Content-Type", ""):
            raise InputError(
                f"{self.name} did not answer with SPARQL results.\n{self._url_remedy()}"
            )
        raise EndpointError(
            f"{self.name} sent results that break off or cannot be read, twice.\n"
            "Look in the server's log for the cause, such as its own time or memory limit."
        )

    def _post(self, query: str, wanted: str) -> httpx.Response:
        form: dict[str, object] = {"query": query, _GRAPH: self.graphs}
        if self.virtuoso:
            # Its planner can take minutes over a join that takes milliseconds as written.
            form["query"] = f'DEFINE sql:select-option "order"\n{query}'
            # Without a limit of its own, it works on after we have given up.
            form["timeout"] = self._own_limit or int(1000 * (self.client.seconds + 1))
        self.queries += 1
        try:
            reply = self.client.post(data=form, headers={"Accept": wanted})
        except transport.UnreachableError as error:
            raise EndpointError(
                f"{self.name} failed: {error}{self._server_message(error.reply)}.\n"
                f"Check that the server is running and run the command again; if it is slow, "
                f"{_MORE_TIME}."
            ) from None
        if not self._answered:
            named = reply.headers.get("Server", "").startswith("Virtuoso")
            self.virtuoso = named or _VIRTUOSO_JSON.search(reply.content) is not None
        if reply.status_code not in (200, 206) or "X-SQL-State" in reply.headers:
            raise self._error_for(reply)
        return reply

    def _note_row_limit(self, reply: httpx.Response, rows: int) -> None:
        """Lower the page size if a reply reached its row limit. Refuse one cut by anything else."""
        limit = reply.headers.get("X-SPARQL-MaxRows", "")
        if limit.isdecimal() and 0 < int(limit) <= rows:
            self.page_size = min(self.page_size, rows)
        elif reply.status_code == 206:
            raise EndpointError(
                f"{self.name} sent part of the results (206), and not because of a row limit.\n"
                "Raise the server's time limit, and let any proxy pass on its X-SPARQL headers."
            )

    def _error_for(self, reply: httpx.Response) -> HoptrailError:
        status = f"{self.name} answered {reply.status_code} {reply.reason_phrase}"
        if reply.is_success and "X-SQL-State" in reply.headers:
            return EndpointError(
                f"{self.name} cut a query short at its time limit, and sent part of the results.\n"
                "Raise MaxQueryExecutionTime in virtuoso.ini, and any `timeout` in the URL."
            )
        failure = EndpointError if self._answered else InputError
        if reply.has_redirect_location:
            target = transport.redacted_url(reply.headers["Location"])
            return failure(
                f"{status}, and points to {target}. Redirects are not followed, so that "
                "credentials go nowhere else.\nIf that is the endpoint, give its URL."
            )
        if reply.status_code in (401, 403):
            sent = "with the credentials given" if self._secrets else "without credentials"
            return failure(f"{status}, {sent}.\n{_CREDENTIALS}")
        remedy = "hoptrail needs a server that supports SPARQL 1.1 queries by POST."
        remedy = remedy if self._answered else self._url_remedy()
        return failure(f"{status}{self._server_message(reply)}.\n{remedy}")

    def _url_remedy(self) -> str:
        """Return the remedy for a URL that has never answered with results."""
        if self._is_file:
            return "A URL is taken for a SPARQL endpoint. If it is a file's, download it first."
        return _FINDING_IT + " Name a graph by its full IRI." * bool(self.graphs)

    def _server_message(self, reply: httpx.Response | None) -> str:
        """Return the first line of an error reply, without any secret that it repeats."""
        text = "" if reply is None else reply.text.strip().partition("\n")[0]
        for secret in self._secrets:
            text = text.replace(secret, "***")
        text = "".join(filter(str.isprintable, text[:200]))
        return f" ({text})" if text and not text.startswith("<") else ""


def _credentials() -> tuple[dict[str, str], list[str]]:
    """Return the Authorization header that the environment asks for, and the secrets in it."""
    user, password, token = (os.environ.get(name, "") for name in (USER, PASSWORD, TOKEN))
    if token and (user or password):
        raise InputError(f"both a token and a user or password are set.\n{_CREDENTIALS}")
    if token := token.strip():
        if not (token.isascii() and token.isprintable()):
            raise InputError(f"{TOKEN} holds a character that no token has.\nCopy it again.")
        return {"Authorization": f"Bearer {token}"}, [token]
    if password and not user:
        raise InputError(f"{PASSWORD} is set without a user.\nSet {USER} too.")
    if not user:
        return {}, []
    pair = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
    return {"Authorization": f"Basic {pair}"}, [pair, password or pair]
