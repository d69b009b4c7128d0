from pathlib import Path

import pytest

from hoptrail.errors import InputError
from hoptrail.ingest.sources.databases.urls import hide_passwords, parse_source


@pytest.mark.parametrize(
    "password", ["s3cr", "s3cr@t", "s3cr/x?y=z#", "a:s3cr@b/c", "s3cr ü", "12/s3cr", "s3cr&x"]
)
def test_a_password_needs_no_encoding(password):
    url = parse_source(f"postgresql://me:{password}@db.example:5433/shop?sslmode=require")
    assert url.password == password
    assert repr(url) == str(url) == "postgresql://me@db.example:5433/shop?sslmode=require"
    url = parse_source(f"mysql://db.example:1/shop?user=me@corp&Password={password}&a=1")
    assert url.query["Password"] == password
    assert str(url) == "mysql://db.example:1/shop?user=me%40corp&a=1"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("postgres://me%40x:s3cr%40t@[::1]/my%20shop", "postgres://me%40x@[::1]/my%20shop"),
        ("postgresql:///shop?host=/run/pg&sslpassword=s3cr", "postgresql:///shop?host=/run/pg"),
        ("jdbc:mysql://h/shop?passwd=s3cr", "mysql://h/shop"),
        (
            "mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BPWD%3D%7Bs3cr%3Bs3cr%7D",
            "mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BPWD%3D***",
        ),
    ],
)
def test_a_url_is_shown_without_secrets_and_parses_again(given, shown):
    assert str(parse_source(given)) == str(parse_source(shown)) == shown


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:s3cr/shop",
        "postgresql://me:s3cr@h:port/shop",
        "postgresql:/me:s3cr@h/shop",
        "postgresql//me:s3cr@h/shop",
        "://me:s3cr@h/shop",
        "me:s3cr@h/shop",
        "mysql://me:a@s3cr?y=z@h/shop",
        "'mysql://me:s3cr@h/shop'",
        "mysql://h/shop&password=s3cr",
        "mysql://h/shop;password=s3cr",
        "host=h password=s3cr dbname=shop",
        "bolt://neo4j:s3cr@h",
        "ftp://h/a.csv?token=s3cr",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(text):
    with pytest.raises(InputError) as caught:
        parse_source(text)
    assert "s3cr" not in str(caught.value)


def test_urls_of_files_are_paths():
    assert parse_source("sqlite:///shop.db") == Path("shop.db")
    assert parse_source("sqlite:////data/a@b/my%20shop.db?mode=ro") == Path("/data/a@b/my shop.db")
    assert parse_source("duckdb:///shop.duckdb") == Path("shop.duckdb")
    assert parse_source("absent/a@b.csv") == Path("absent/a@b.csv")
    with pytest.raises(InputError, match="names no file"):
        parse_source("sqlite://")


def test_passwords_are_hidden_in_any_text():
    assert hide_passwords("no file mysql:/me:a@b@h/x here") == "no file mysql:/me:***@h/x here"
    plain = r"mysql://me@h:3306/x, C:\a@b and mailto: a@b"
    assert hide_passwords(plain) == plain
