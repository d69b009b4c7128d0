"""Proxies and certificates that the environment names. Every address here is on loopback."""

import os
import socket
import sys

import pytest
from endpoint.mock import Mock

from hoptrail.errors import InputError
from hoptrail.transport import Client, UnreachableError

UNUSABLE = [
    ("ALL_PROXY", "socks5://ann:sesame@127.0.0.1:1"),
    ("all_proxy", "socks4://ann:sesame@127.0.0.1:1"),
    ("HTTPS_PROXY", "http://ann:sesame@127.0.0.1:port"),
]


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "socksio", None)
    with Mock("") as mock:
        yield mock


def post(server):
    return Client(server.url, {}, 30, 0).post(data={"query": "SELECT * {}"})


@pytest.mark.parametrize(("name", "value"), UNUSABLE)
def test_an_unusable_proxy_is_named_and_its_remedy_works(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=rf"(?si){name}.*NO_PROXY=127\.0\.0\.1") as failure:
        post(server)
    assert "sesame" not in str(failure.value) and not server.requests
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert post(server).status_code == 200


def test_a_proxy_that_is_down_is_named(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(UnreachableError, match="proxy that HTTP_PROXY sets"):
            post(server)


def test_a_working_proxy_is_used(server, monkeypatch):
    with Mock("") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/sparql"))
        assert post(server).status_code == 200
    assert proxy.requests and not server.requests


def test_certificates_that_cannot_be_read_are_named(server, monkeypatch, tmp_path):
    (tmp_path / "empty.pem").touch()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "empty.pem"))
    with pytest.raises(InputError, match=r"certificates of .*SSL_CERT_FILE"):
        post(server)
