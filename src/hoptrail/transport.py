"""An HTTP client for the servers that a user names, with time limits and retries."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.request import proxy_bypass

import httpx

from hoptrail.errors import HoptrailError, InputError
from hoptrail.installation import VERSION

USER_AGENT = f"hoptrail/{VERSION}"
LONGEST_WAIT = 120.0  # seconds: a server that asks for more is treated as down
LARGEST_REPLY = 1 << 29  # bytes

_FIRST_WAIT = 0.5
_PROXY_VARIABLES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class UnreachableError(HoptrailError):
    """A server gave no complete reply in any attempt.

    Args:
        cause: The whole message. The caller adds the server's name and a remedy.
        reply: The last 429 or 5xx, if there was one. It is kept as an attribute.
    """

    def __init__(self, cause: str, reply: httpx.Response | None = None) -> None:
        super().__init__(cause)
        self.reply = reply


def redacted_url(url: str) -> str:
    """Return a URL that is safe to show in messages and logs.

    Args:
        url: It must be well formed.

    Returns:
        The URL without its user, password, query and fragment, which may hold secrets.
    """
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None, fragment=None))


class Client:
    """Posts to one URL. Redirects are not followed, so credentials go nowhere else.

    Args:
        url: An http or https URL.
        headers: Sent with every request.
        seconds: The time limit of each attempt, to the end of its reply. The attribute may be
            changed.
        retries: Further attempts after a 429, a 5xx, a time-out or a reply that breaks off.

    Raises:
        InputError: The URL is malformed, or names no server.
    """

    def __init__(self, url: str, headers: Mapping[str, str], seconds: float, retries: int) -> None:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InputError(f"the URL cannot be used: {error}.\nCheck its spelling.") from None
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise InputError(
                f"{redacted_url(url)} names no server.\nGive a URL like http://host:port/path."
            )
        self._url, self.seconds, self._retries = parsed, seconds, retries
        self._headers = {"User-Agent": USER_AGENT, **headers}
        self._is_direct = proxy_bypass(parsed.netloc.decode())
        self._pools: dict[int, httpx.Client] = {}

    def post(self, **body: Any) -> httpx.Response:
        """Send a POST request, and retry it with waits that double and honour `Retry-After`.

        Args:
            **body: Keywords of `httpx.post`, such as `json`, `data` and `headers`.

        Returns:
            The first complete reply that is neither a 429 nor a 5xx.

        Raises:
            UnreachableError: No attempt gave one.
            InputError: The environment names a proxy or certificates that cannot be used.
        """
        reply = None
        for attempt in range(self._retries + 1):
            wait = _FIRST_WAIT * 2**attempt
            try:
                reply = self._once(body)
            except httpx.TimeoutException:
                cause = f"it did not answer within {self.seconds:g} s"
            except (httpx.ConnectError, httpx.ProxyError) as error:
                cause = f"it cannot be reached ({error})"
                if not self._is_direct and (names := _set_among(_PROXY_VARIABLES[:-1])):
                    cause += f" with the proxy that {names} sets"
            except httpx.RequestError as error:  # its text may quote a header, and so a secret
                cause = f"its reply broke off ({type(error).__name__})"
            else:
                if reply.status_code != 429 and reply.status_code < 500:
                    return reply
                cause = f"it answered {reply.status_code} {reply.reason_phrase}"
                wait = max(wait, _retry_after(reply.headers.get("Retry-After", "")))
            if wait > LONGEST_WAIT:
                raise UnreachableError(f"{cause}, and asks for a wait of {wait:.0f} s")
            if attempt < self._retries:
                time.sleep(wait)
        raise UnreachableError(f"{cause}, in {attempt + 1} attempt{'s' * bool(attempt)}", reply)

    def _new_pool(self) -> httpx.Client:
        try:
            # Given no transport, httpx fails on a bad proxy even if NO_PROXY exempts this host.
            direct = httpx.HTTPTransport() if self._is_direct else None
            return httpx.Client(headers=self._headers, transport=direct)
        except OSError as error:
            names = _set_among(("SSL_CERT_FILE", "SSL_CERT_DIR")) or "the certifi package"
            raise InputError(
                f"the certificates of {names} cannot be read: {error.strerror}.\n"
                "Set SSL_CERT_FILE to a PEM file, or unset it."
            ) from error
        except (ImportError, ValueError, httpx.InvalidURL):  # their texts may hold a password
            raise InputError(
                f"the proxy settings in {_set_among(_PROXY_VARIABLES) or 'the system'} cannot be "
                "used.\nGive a proxy as http://host:port, or pip install 'httpx[socks]' for "
                f"socks5://. To use none, set NO_PROXY={self._url.host}."
            ) from None

    def _once(self, body: Mapping[str, Any]) -> httpx.Response:
        if os.getpid() not in self._pools:  # a forked process must not share its parent's sockets
            self._pools[os.getpid()] = self._new_pool()
        pool = self._pools[os.getpid()]
        deadline, content = time.monotonic() + self.seconds, bytearray()
        with pool.stream("POST", self._url, timeout=self.seconds, **body) as reply:
            for chunk in reply.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply trickles")
                if len(content) > LARGEST_REPLY:
                    raise UnreachableError(f"its reply is over {LARGEST_REPLY >> 20} MB")
        headers = {k: v for k, v in reply.headers.items() if k != "content-encoding"}
        return httpx.Response(reply.status_code, headers=headers, content=bytes(content))


def _set_among(names: Collection[str]) -> str:
    """List those of some environment variables that are set, in either case, but not the values."""
    return " or ".join(sorted(n for n, value in os.environ.items() if value and n.upper() in names))


def _retry_after(header: str) -> float:
    """Return the seconds to wait. The header holds a number of them, or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        when = parsedate_to_datetime(header)
    except ValueError:
        return 0.0
    return (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
