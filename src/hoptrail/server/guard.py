"""Check each request's host, origin, token and size, before any work is done."""

from __future__ import annotations

import asyncio
import hmac
import ipaddress
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoptrail.errors import InputError
from hoptrail.server.pool import RequestError

TOKEN = "HOPTRAIL_TOKEN"
MOST_BYTES = 2 * 2**20  # of a request's body

_BODY_SECONDS = 30
_POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),  # or another site could steer a click to a correction
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]
_STATUS_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}
_OPEN_PATHS = ("/", "/healthz", "/openapi.json", "/favicon.ico")
_AUTHORITY = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[0-9a-z._-]+))(?::[0-9]{1,5})?")

_log = logging.getLogger("hoptrail")


@dataclass(frozen=True, slots=True)
class Access:
    """Who is served.

    Attributes:
        token: The bearer token that a request needs, if any.
        loopback: The server listens there, so it refuses a request that names any other host.
        hosts: Further names under which it is reached, such as a proxy's.
    """

    token: str | None = None
    loopback: bool = True
    hosts: frozenset[str] = frozenset()

    def answers_to(self, host: str) -> bool:
        """Return whether a Host is served.

        Off loopback any IP address is: health probes use one, and DNS rebinding needs a name.
        """
        if is_loopback(host) or host in self.hosts:
            return True
        return not self.loopback and (not self.hosts or _address(host) is not None)


def choose_access(ip: str, no_token: bool, allow_hosts: Iterable[str]) -> Access:
    """Return who is served at an address. Raises `InputError` if that would be unsafe."""
    token = os.environ.get(TOKEN, "").strip() or None
    if token and not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} holds a character that a header cannot.\nUse ASCII alone.")
    if not (token or is_loopback(ip)):
        if not no_token:
            raise InputError(
                f"other machines can reach {ip}, so the server needs a token.\n"
                f"Set {TOKEN} to a long random text, or give --no-token to serve everyone."
            )
        _log.warning("There is no token, so whoever can reach %s is served.", ip)
    names = [host_name(h) for h in ([allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)]
    if None in names:
        raise InputError("--allow-host takes a bare name.\nGive one such as graph.example.org.")
    return Access(token, is_loopback(ip), frozenset(filter(None, names)))


def error_response(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """Make the JSON reply for an error."""
    headers = {**_STATUS_HEADERS.get(status, {}), **(headers or {})}
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def host_name(authority: str) -> str | None:
    """Return the host in `host` or `host:port`, or None if the text is neither."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return found and (found["v6"] or found["name"])


def is_loopback(host: str) -> bool:
    """Return whether a name or address can only mean this machine."""
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    """ASGI middleware that checks each request, and adds security headers to each reply."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_site(headers)
            self._check_token(headers, scope["path"])
            unread = [await _whole_body(headers, receive)]
        except RequestError as rejected:
            response = error_response(rejected.status, rejected.detail)
            return await response(scope, receive, send_with_headers)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    def _check_site(self, headers: Headers) -> None:
        """Refuse another site's page: by its Origin, or by its Host after DNS rebinding."""
        access, authority = self._access, headers.get("host", "").lower()
        if not access.answers_to(host_name(authority) or ""):
            raise RequestError(
                403,
                "This server does not answer to that Host. Reach it as localhost, "
                "or start it with --allow-host NAME.",
            )
        if (origin := headers.get("origin")) is not None:
            scheme, _, site = origin.lower().partition("://")
            known = site == authority or host_name(site) in access.hosts
            if scheme not in ("http", "https") or not known:
                raise RequestError(
                    403,
                    "Requests from another site's pages are refused. "
                    "Call this server from a back end, or use its own page.",
                )

    def _check_token(self, headers: Headers, path: str) -> None:
        if self._access.token is None or path in _OPEN_PATHS or path.startswith("/page/"):
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        same = hmac.compare_digest(token.strip().encode("latin-1"), self._access.token.encode())
        if scheme.lower() != "bearer" or not same:
            raise RequestError(
                401, "This server needs its token. Send it as Authorization: Bearer."
            )


async def _whole_body(headers: Headers, receive: Receive) -> Message:
    declared, body = headers.get("content-length", ""), bytearray()
    size = int(declared) if declared.isdecimal() else 0
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while max(size, len(body)) <= MOST_BYTES:
                message = await receive()
                if message["type"] != "http.request":
                    raise RequestError(400, "The request broke off. Send it again.")
                body += message.get("body", b"")
                if not message.get("more_body") and len(body) <= MOST_BYTES:
                    return {"type": "http.request", "body": bytes(body)}
    except TimeoutError:
        raise RequestError(408, f"The body took over {_BODY_SECONDS} s. Send it again.") from None
    raise RequestError(
        413, f"The body is over the limit of {MOST_BYTES >> 20} MB. Send less at a time."
    )
