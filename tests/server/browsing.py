"""Headless Chromium, what a user does in it, and a reverse proxy to put before the server."""

import os
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

# The browser finds this name on loopback, but unlike "localhost" does not count it as secure.
PUBLIC_NAME = "graph.test"
PREFIX = "/tools/graph"


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("HOPTRAIL_REQUIRE_SERVERS") else pytest.skip
        stop("chromium is not on PATH. .ci/install-servers installs it.")
    expect.set_options(timeout=30_000)
    names = f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--no-proxy-server", names],
        )


@contextmanager
def watched(tab, url):
    """Hold that no script fails and that nothing comes from outside `url`."""
    faults = []
    watchers = {
        "request": lambda r: r.url.startswith(f"{url}/") or faults.append(r.url),
        "console": lambda m: "Content Security Policy" in m.text and faults.append(m.text),
        "pageerror": lambda error: faults.append(error),
    }
    for event, watcher in watchers.items():
        tab.on(event, watcher)
    yield
    tab.unroute_all(behavior="ignoreErrors")
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert not faults


def give_token(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def ask(page, question):
    page.get_by_role("combobox", name="Question").fill(question)
    page.keyboard.press("Enter")


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def answers(page):
    return page.get_by_role("list", name="Answers").get_by_role("listitem")


def reply_once(page, route="ask", **reply):
    page.route(f"**/v1/{route}", lambda request: request.fulfill(**reply), times=1)


class _Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = proxy.outage if self.path.startswith(f"{PREFIX}/") else 404
        if status:
            return self.send_error(status)
        path, headers = self.path.removeprefix(PREFIX), dict(self.headers)
        reply = proxy.upstream.request(self.command, path, headers=headers, content=body)
        self.send_response_only(reply.status_code)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(reply.content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def reverse_proxy(upstream):
    """Serve `upstream` under a prefix at `.url`. Set `.outage` to a status to fail with it."""
    with (
        httpx.Client(base_url=upstream, trust_env=False, timeout=120) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), _Forwarder) as proxy,
    ):
        proxy.upstream, proxy.outage = client, None
        proxy.url = f"http://{PUBLIC_NAME}:{proxy.server_port}{PREFIX}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
